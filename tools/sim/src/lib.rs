//! Runs the real store on a fake disk and clock, and checks all that it does against a plain model.
//!
//! A seed decides everything, so a failure can be replayed. `docs/simulator.md` lists the faults and the checks.

mod digests;
mod disk;
mod history;
mod mirror;
mod model;
mod picture;
mod reader;
mod simulation;
mod tally;
#[cfg(test)]
mod tests;
mod work;

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, anyhow};
use simulation::Simulation;
pub use tally::Tally;

const STEPS: usize = 200;

#[derive(Clone, clap::Args)]
pub struct Options {
    /// The steps in the life of each store
    #[arg(long, default_value_t = STEPS)]
    pub steps: usize,
    /// Keep the disk sound and the power on
    #[arg(long = "no-faults", action = clap::ArgAction::SetFalse)]
    pub faults: bool,
    /// Have the disk ignore the log's syncs, which the simulator must notice
    #[arg(long)]
    pub ignore_log_syncs: bool,
    /// Print each step
    #[arg(long)]
    pub verbose: bool,
}

/// Takes one new store through random work and faults. An error says how to see it again.
pub fn simulate(seed: u64, options: &Options, tally: &mut Tally) -> Result<()> {
    let result = catch_unwind(AssertUnwindSafe(|| Simulation::new(seed, options, tally).run()));
    result.unwrap_or_else(|_| Err(anyhow!("a panic"))).with_context(|| {
        let faults = if options.faults { "" } else { " --no-faults" };
        let syncs = if options.ignore_log_syncs { " --ignore-log-syncs" } else { "" };
        let flags = format!("--seed {seed} --steps {}{faults}{syncs} --verbose", options.steps);
        format!("seed {seed} failed. To replay it: cargo simulate {flags}")
    })
}

impl Default for Options {
    fn default() -> Self {
        Self { steps: STEPS, faults: true, ignore_log_syncs: false, verbose: false }
    }
}
