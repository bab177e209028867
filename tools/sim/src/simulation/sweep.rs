//! Strikes at each point of a few commits in turn, for sequences of faults that chance seldom lines up.

use anyhow::Result;

use super::{Process, Simulation};
use crate::disk::Fault;
use crate::{Options, Tally};

/// Enough for the start of a new log file and a commit to it.
const CHANGES: usize = 30;

#[test]
fn a_log_file_that_a_killed_process_named_survives_a_power_cut() {
    sweep(Fault::Kill, 1, |simulation, process| simulation.write_group(process));
}

#[test]
fn a_commit_that_is_found_after_its_sync_failed_survives_a_power_cut() {
    assert!(sweep(Fault::Broken, u64::MAX, |_, _| Ok(())).doubts_kept > 0);
}

/// The process that follows the fault sees more than the disk holds. It does its `work`, and then the power goes.
fn sweep(fault: Fault, segment_bytes: u64, work: fn(&mut Simulation, &mut Process) -> Result<()>) -> Tally {
    let (options, mut tally) = (Options { faults: false, ..Options::default() }, Tally::default());
    for changes in 0..CHANGES {
        let run = |mut simulation: Simulation| -> Result<()> {
            simulation.segment_bytes = segment_bytes;
            let mut process = simulation.start()?;
            simulation.drive.arm(fault, changes);
            while simulation.drive.failures() == 0 {
                simulation.write_group(&mut process)?;
            }
            simulation.drive.stop(Fault::Kill);
            drop(process);
            simulation.drive.repair();
            // The next commit goes to the file that is there.
            simulation.segment_bytes = u64::MAX;
            let mut process = simulation.start()?;
            work(&mut simulation, &mut process)?;
            simulation.drive.stop(Fault::PowerCut);
            drop(process);
            simulation.start().map(drop)
        };
        let result = run(Simulation::new(changes as u64, &options, &mut tally));
        result.unwrap_or_else(|error| panic!("{fault:?} after {changes} changes: {error:#}"));
    }
    tally
}
