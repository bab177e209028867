//! The figures of a scale run, shown as they arrive and tabled at the end.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::load::Speed;
use crate::report::{rate, size, table, time, verdict};

#[derive(Default)]
pub struct Sheet {
    rows: RefCell<Vec<[String; 4]>>,
    failures: Cell<usize>,
}

impl Sheet {
    /// A figure with no target.
    pub fn note(&self, what: &str, measured: String) {
        self.push([what.to_owned(), measured, String::new(), String::new()]);
    }

    pub fn time(&self, what: &str, took: Duration, limit: Duration) {
        self.judge(what, time(took), format!("under {}", time(limit)), took < limit);
    }

    pub fn median(&self, what: &str, Speed { p50, p99, .. }: Speed, limit: Duration) {
        let measured = format!("{} (p99 {})", time(p50), time(p99));
        self.judge(what, measured, format!("median under {}", time(limit)), p50 < limit);
    }

    pub fn rate(&self, what: &str, events: usize, took: Duration, minimum: f64) {
        let per_second = events as f64 / took.as_secs_f64();
        self.judge(what, format!("{} ({})", rate(per_second), time(took)), rate(minimum), per_second >= minimum);
    }

    pub fn memory(&self, what: &str, total: u64, anonymous: u64, limit: u64) {
        let measured = format!("{} ({} anonymous)", size(total), size(anonymous));
        self.judge(what, measured, format!("under {}", size(limit)), total < limit);
    }

    /// Records a step's failure and lets the run go on, since the store took minutes to fill.
    pub fn attempt(&self, what: &str, outcome: Result<()>) {
        if let Err(error) = outcome {
            self.push([what.to_owned(), String::new(), String::new(), "**failed**".to_owned()]);
            eprintln!("{error:#}");
            self.failures.set(self.failures.get() + 1);
        }
    }

    pub fn print(&self) -> Result<()> {
        print!("{}", table(["Work", "Measured", "Target", "Result"], self.rows.take()));
        ensure!(self.failures.get() == 0, "{} steps failed", self.failures.get());
        Ok(())
    }

    fn judge(&self, what: &str, measured: String, target: String, met: bool) {
        self.push([what.to_owned(), measured, target, verdict(met)]);
    }

    fn push(&self, row: [String; 4]) {
        eprintln!("{}", row.join(" | "));
        self.rows.borrow_mut().push(row);
    }
}
