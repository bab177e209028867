//! Starting the store, and all that must be true once it has started.

use std::sync::Arc;

use annal::log::{Log, Segments};
use annal::problem::Problem;
use annal::storage::Mode;
use annal::store::{Engine, Folded, Parts, Views, fold};
use annal_log_format::Position;
use annal_projections::State;
use anyhow::{Context, Result, bail, ensure};

use super::{Process, Simulation};
use crate::disk::{Drive, Fault, Place};

/// After this many starts have met faults, the next gets a sound disk.
const FAULTY_STARTS: usize = 4;

impl Simulation<'_> {
    pub(super) fn restart_cleanly(&mut self, mut process: Process) -> Result<Process> {
        self.await_checkpoint(&mut process)?;
        let failures = process.forgotten_failures;
        let closed = { process }.engine.close();
        self.note(format_args!("closed: {:?}", closed.as_ref().map_err(|problem| &problem.title)));
        if self.drive.failures() == failures {
            closed.context("closing failed on a sound disk")?;
        }
        self.start()
    }

    pub(super) fn start(&mut self) -> Result<Process> {
        for attempt in 0..=FAULTY_STARTS {
            match self.drive.crash() {
                Some(Fault::PowerCut) => self.tally.power_cuts += 1,
                Some(_) => self.tally.kills += 1,
                None => {}
            }
            self.tally.interrupted_starts += usize::from(attempt > 0);
            self.note(format_args!("starting after {:?}", self.drive.crash()));
            self.drive.restart();
            if attempt == FAULTY_STARTS || self.rng.bool() {
                self.drive.repair();
            }
            if attempt < FAULTY_STARTS && self.rng.u8(..3) == 0 {
                self.arm_faults();
            }
            let failures = self.drive.failures();
            match self.open() {
                Ok(process) if self.drive.crash().is_none() => {
                    return self.check_recovered(&process).context("after a start").map(|()| process);
                }
                Err(problem) if self.drive.failures() == failures => bail!("the store does not start: {problem}"),
                _ => {}
            }
        }
        bail!("the store does not start on a sound disk")
    }

    fn open(&mut self) -> Result<Process, Problem> {
        let forgotten_failures = self.drive.failures();
        let log = Segments::with_segment_bytes(self.drive.folder(Place::Log), Mode::Write, self.segment_bytes)?;
        let log: Arc<dyn Log> = Arc::new(log);
        let engine = Engine::open(Parts {
            log: log.clone(),
            views: self.drive.folder(Place::Views),
            clock: self.clock.clone(),
            seed: std::array::from_fn(|_| self.rng.u8(..)),
            purge: Box::new(|| Ok(())),
        })?;
        Ok(Process { engine, log, saving: None, snapshots: Vec::new(), forgotten_failures, is_erasing: false })
    }

    fn check_recovered(&mut self, process: &Process) -> Result<()> {
        let state = process.engine.state();
        self.tally.doubts_kept += self.history.recover(state.head())?;
        self.check_reads(process)?;
        self.history.check(&state.at(self.history.any(&mut self.rng).head.position))?;
        self.history.check_cursors(&state)?;
        self.check_erased()?;
        check_replay(&process.log, &state)
    }
}

/// Folds the whole log afresh, which checks every hash, and compares each row and index entry.
fn check_replay(log: &Arc<dyn Log>, state: &State) -> Result<()> {
    let views = Views::empty(Drive::new(0).folder(Place::Views))?;
    let Folded::Whole(fresh) = fold(log, &views, state.position(), &|_| ())? else {
        bail!("an erasure was left unfinished");
    };
    let entries = |state: &State| state.all_entries()?.collect::<Result<Vec<_>, _>>();
    ensure!(entries(&fresh)? == entries(state)?, "the index differs from a replay");
    (1..=state.position().0).map(Position).try_for_each(|position| {
        let (found, replayed) = (state.row(position)?, fresh.row(position)?);
        ensure!(found == replayed, "row {position} is\n  {found:?}\nand a replay gives\n  {replayed:?}");
        Ok(())
    })
}
