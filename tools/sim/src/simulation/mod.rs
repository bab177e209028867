//! One store's life. It stands in for the writer's thread, and calls the engine in an order that the seed decides.

mod batches;
mod commits;
mod recovery;
#[cfg(test)]
mod sweep;
mod upkeep;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use annal::log::Log;
use annal::store::{Engine, Saving};
use annal::time::Clock;
use annal_log_format::Timestamp;
use annal_projections::State;
use anyhow::{Context, Result};
use fastrand::Rng;

use crate::digests::Digests;
use crate::disk::{Drive, Fault, Place};
use crate::history::{History, Moment};
use crate::reader::Reader;
use crate::work::{Batch, Text, pick};
use crate::{Options, Tally};

const START_MS: u64 = 1_800_000_000_000;
const DAY_MS: u64 = 24 * 3600 * 1000;
const READERS: usize = 4;
const SNAPSHOTS: usize = 3;

pub struct Simulation<'a> {
    options: &'a Options,
    tally: &'a mut Tally,
    rng: Rng,
    drive: Drive,
    clock: Arc<FakeClock>,
    segment_bytes: u64,
    /// Each store meets only some kinds, so that the rare pairings of those come up often.
    faults: Vec<Fault>,
    history: History,
    /// Decided, and not yet synced.
    staged: Vec<Moment>,
    digests: Digests,
    readers: Vec<Reader>,
    /// Batches with idempotency keys, whatever became of them.
    keyed: Vec<Batch>,
    /// The secrets of erased posts that the disk has not yet been searched for.
    unsearched: Vec<Text>,
}

/// All that a crash takes with it.
struct Process {
    engine: Engine,
    log: Arc<dyn Log>,
    saving: Option<Saving>,
    snapshots: Vec<State>,
    /// The disk's failures before the last checkpoint. It takes one more to find that the disk has recovered.
    forgotten_failures: u64,
    /// An erasure is in the log, and has failed so far. The next checkpoint finishes it.
    is_erasing: bool,
}

struct FakeClock(AtomicU64);

impl<'a> Simulation<'a> {
    pub fn new(seed: u64, options: &'a Options, tally: &'a mut Tally) -> Self {
        let mut rng = Rng::with_seed(seed);
        let drive = Drive::new(rng.u64(..));
        if options.ignore_log_syncs {
            drive.ignore_syncs(Place::Log);
        }
        let faults = Fault::ALL.into_iter().filter(|fault| options.faults && (*fault == Fault::PowerCut || rng.bool()));
        Self {
            faults: faults.collect(),
            options,
            tally,
            drive,
            clock: Arc::new(FakeClock(START_MS.into())),
            segment_bytes: pick(&mut rng, &[2 << 10, 16 << 10, 16 << 10, 4 << 20]),
            history: History::new(),
            staged: Vec::new(),
            digests: Digests::default(),
            readers: (0..READERS).map(|_| Reader::new(&mut rng)).collect(),
            keyed: Vec::new(),
            unsearched: Vec::new(),
            rng,
        }
    }

    pub fn run(mut self) -> Result<()> {
        let mut process = self.start().context("at the first start")?;
        for step in 0..self.options.steps {
            self.note(format_args!("step {step}"));
            process = self.step(process).with_context(|| format!("at step {step}"))?;
        }
        self.finish(process).context("at the end")
    }

    fn step(&mut self, mut process: Process) -> Result<Process> {
        self.clock.0.fetch_add(self.rng.u64(..3000), Relaxed);
        match self.rng.u8(..100) {
            0..45 => self.write_group(&mut process)?,
            45..57 => self.follow_feed(&process, false)?,
            57..63 => self.read_snapshots(&mut process)?,
            63..75 => self.tend_checkpoint(&mut process)?,
            75 => self.erase(&mut process)?,
            76 => self.jump_clock(),
            77 => return self.restart_cleanly(process),
            78..84 => self.drive.repair(),
            84..91 => self.arm_faults(),
            91..94 if self.options.faults => self.drive.stop(pick(&mut self.rng, &[Fault::PowerCut, Fault::Kill])),
            _ => self.write_group(&mut process)?,
        }
        if self.drive.crash().is_some() {
            drop(process);
            return self.start();
        }
        Ok(process)
    }

    /// Whatever happened before, a sound disk takes writes, and every reader arrives at the head.
    fn finish(mut self, mut process: Process) -> Result<()> {
        self.drive.repair();
        self.write_group(&mut process)?;
        self.follow_feed(&process, true)?;
        let process = self.restart_cleanly(process)?;
        process.log.check_files()?;
        self.tally.trace ^= self.drive.trace() ^ u64::from_le_bytes(self.history.last().head.hash.prefix());
        Ok(())
    }

    fn follow_feed(&mut self, process: &Process, to_the_end: bool) -> Result<()> {
        let (state, chosen) = (process.engine.state(), self.rng.usize(..READERS));
        if self.rng.u8(..20) == 0 {
            self.readers[chosen] = Reader::new(&mut self.rng);
        }
        for reader in if to_the_end { &mut self.readers[..] } else { &mut self.readers[chosen..=chosen] } {
            let pages = if to_the_end || self.rng.bool() { usize::MAX } else { self.rng.usize(1..4) };
            let rows = reader.follow(&state, &self.history, pages, pick(&mut self.rng, &[1, 2, 3, 10, 1000]));
            self.tally.rows += rows.with_context(|| format!("following {:?}", reader.interest))?;
        }
        Ok(())
    }

    /// A snapshot never changes, and the past reads as it did.
    fn read_snapshots(&mut self, process: &mut Process) -> Result<()> {
        let state = process.engine.state();
        process.snapshots.push(state.at(self.history.any(&mut self.rng).head.position));
        process.snapshots.push(state);
        process.snapshots.iter().try_for_each(|held| self.history.check(held)).context("in a held snapshot")?;
        self.rng.shuffle(&mut process.snapshots);
        process.snapshots.truncate(SNAPSHOTS);
        Ok(())
    }

    fn jump_clock(&mut self) {
        let now = self.clock.now().0;
        self.clock.0.store(if self.rng.bool() { now - 100_000 } else { now + 4 * DAY_MS }, Relaxed);
    }

    /// One fault, or a few close together, so that the later ones strike while the first is being handled.
    fn arm_faults(&mut self) {
        // A commit makes a few changes, a checkpoint dozens, and an erasure hundreds.
        let horizon = pick(&mut self.rng, &[8, 40, 200]);
        let mut changes = self.rng.usize(..horizon);
        for _ in 0..self.rng.usize(1..=3) {
            let Some(fault) = self.rng.choice(&self.faults) else { return };
            self.note(format_args!("{fault:?} after {changes} changes"));
            self.drive.arm(*fault, changes);
            changes += self.rng.usize(..12);
        }
    }

    fn note(&self, note: std::fmt::Arguments) {
        if self.options.verbose {
            eprintln!("{note}");
        }
    }
}

impl Clock for FakeClock {
    fn now(&self) -> Timestamp {
        Timestamp(self.0.load(Relaxed))
    }
}
