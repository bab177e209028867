//! Appends checked commits to another log, many to a sync.

use std::ops::ControlFlow;

use annal_log_format::{Commit, Head, Position};
use annal_projections::ReadError;

use super::Meter;
use super::walk::{finish, walk};
use crate::log::Log;
use crate::problem::Result;

const SYNC_BYTES: usize = 4 << 20;

pub struct Copier<'a> {
    to: &'a dyn Log,
    synced: Head,
    waiting: Vec<Commit>,
    waiting_bytes: usize,
}

/// Gives `to` the commits of `from` that it lacks, as far as `until`. One log must be the start of the other.
pub fn copy(from: &dyn Log, to: &dyn Log, until: Position, meter: &Meter) -> Result<()> {
    let mut copier = Copier::new(to)?;
    let start = copier.synced;
    finish(walk(from, start, Some(until), |commit| {
        meter.reach(commit.stamp.last.0 - start.position.0);
        copier.add(commit).map(ControlFlow::Continue)
    })?)?;
    copier.sync()
}

impl<'a> Copier<'a> {
    pub fn new(to: &'a dyn Log) -> Result<Self> {
        Ok(Self { to, synced: to.head()?, waiting: Vec::new(), waiting_bytes: 0 })
    }

    /// The last commit that it has taken.
    pub fn head(&self) -> Head {
        self.waiting.last().map_or(self.synced, |commit| commit.stamp.head())
    }

    pub fn add(&mut self, commit: Commit) -> Result<()> {
        self.waiting_bytes += commit.records.iter().map(|record| record.bytes.len()).sum::<usize>();
        self.waiting.push(commit);
        if self.waiting_bytes >= SYNC_BYTES { self.sync() } else { Ok(()) }
    }

    pub fn sync(&mut self) -> Result<()> {
        if !self.waiting.is_empty() {
            self.to.append(&self.synced, &self.waiting).map_err(ReadError::storage)?;
            (self.synced, self.waiting, self.waiting_bytes) = (self.head(), Vec::new(), 0);
        }
        Ok(())
    }
}
