//! A progress bar on standard error.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const TEMPLATE: &str = "{msg} {wide_bar} {human_pos}/{human_len} {eta}";

/// It is drawn only on a terminal, from its first [`Self::show`] until it is dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(label: &'static str) -> Self {
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
        Self(ProgressBar::no_length().with_style(style).with_message(label).with_finish(ProgressFinish::AndClear))
    }

    pub fn show(&self, done: u64, total: u64) {
        if self.0.length() != Some(total) {
            self.0.set_length(total);
        }
        self.0.set_position(done);
    }
}
