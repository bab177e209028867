//! Tells how far a long command has come, seldom enough to cost nothing.

use std::cell::Cell;

use serde::{Deserialize, Serialize};

const MAX_REPORTS: u64 = 200;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub done: u64,
    /// It keeps pace with `done` if it is not known.
    pub total: u64,
}

pub(super) struct Meter<'a> {
    total: u64,
    due: Cell<u64>,
    report: &'a dyn Fn(Progress),
}

impl<'a> Meter<'a> {
    pub fn new(total: u64, report: &'a dyn Fn(Progress)) -> Self {
        Self { total, due: Cell::new(0), report }
    }

    pub fn reach(&self, done: u64) {
        if done >= self.due.get() {
            self.due.set(done + self.total.max(done) / MAX_REPORTS + 1);
            (self.report)(Progress { done, total: self.total.max(done) });
        }
    }
}
