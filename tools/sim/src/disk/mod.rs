//! A disk in memory that knows what is unsynced, and fails on command.

mod file;
mod folder;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::sync::Arc;

use annal::storage::Disk;
use fastrand::Rng;
use folder::{Directory, Folder};
use parking_lot::Mutex;

#[derive(Clone, Debug)]
pub struct Drive(Arc<Mutex<Device>>);

#[derive(Clone, Copy, Debug)]
pub enum Place {
    Log,
    Views,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The process stops, and each unsynced change is kept, dropped or torn.
    PowerCut,
    /// The process stops, and what it left unsynced stays so.
    Kill,
    FailedWrite,
    FailedSync,
    /// Writes that need space fail, until it is repaired.
    Full,
    /// Every change fails, until it is repaired.
    Broken,
}

#[derive(Debug)]
struct Device {
    rng: Rng,
    directories: [Directory; 2],
    /// Each with the number of changes that may still pass before it.
    armed: Vec<(Fault, usize)>,
    ailment: Option<Fault>,
    crash: Option<Fault>,
    failures: u64,
    trace: DefaultHasher,
}

#[derive(Clone, Copy, PartialEq, Hash)]
enum Access {
    Write { offset: usize, allocates: bool },
    Metadata,
    Sync,
}

impl Fault {
    pub const ALL: [Self; 6] =
        [Self::PowerCut, Self::Kill, Self::FailedWrite, Self::FailedSync, Self::Full, Self::Broken];
}

impl Drive {
    pub fn new(seed: u64) -> Self {
        let (rng, directories, trace) = (Rng::with_seed(seed), Default::default(), DefaultHasher::new());
        let device = Device { rng, directories, armed: Vec::new(), ailment: None, crash: None, failures: 0, trace };
        Self(Arc::new(device.into()))
    }

    pub fn folder(&self, place: Place) -> Arc<dyn Disk> {
        Arc::new(Folder { drive: self.clone(), place })
    }

    /// From now on the files there report syncs that they did not do.
    pub fn ignore_syncs(&self, place: Place) {
        self.0.lock().directories[place as usize].ignores_syncs = true;
    }

    pub fn arm(&self, fault: Fault, after_changes: usize) {
        self.0.lock().armed.push((fault, after_changes));
    }

    /// Makes room, mends the disk, and calls off the faults that are still to come.
    pub fn repair(&self) {
        let mut device = self.0.lock();
        (device.ailment, device.armed) = (None, Vec::new());
    }

    /// What has stopped the process, if anything. Until [`Self::restart`], no change reaches the disk.
    pub fn crash(&self) -> Option<Fault> {
        self.0.lock().crash
    }

    /// Stops the process between two changes.
    pub fn stop(&self, crash: Fault) {
        self.0.lock().crash = Some(crash);
    }

    /// Call it once every file is closed.
    pub fn restart(&self) {
        let device = &mut *self.0.lock();
        if device.crash.take() == Some(Fault::PowerCut) {
            device.directories.iter_mut().for_each(|directory| directory.lose_power(&mut device.rng));
        }
    }

    /// How many changes have failed. While this stands still, the store has no excuse for an error.
    pub fn failures(&self) -> u64 {
        self.0.lock().failures
    }

    /// The name of a file that has this text in it, in use or in a freed page.
    pub fn find(&self, text: &str) -> Option<String> {
        self.0.lock().directories.iter().find_map(|directory| directory.find(text))
    }

    /// A hash of the order and place of every change so far.
    pub fn trace(&self) -> u64 {
        self.0.lock().trace.finish()
    }
}

impl Device {
    /// Every change passes here first.
    fn admit(&mut self, access: Access) -> io::Result<()> {
        let struck = if self.crash.is_none() { self.strike(access) } else { None };
        let kind = match struck.or(self.crash).or(self.ailment) {
            Some(Fault::Full) if matches!(access, Access::Write { allocates: true, .. }) => ErrorKind::StorageFull,
            Some(Fault::Full) | None => return Ok(()),
            Some(_) => ErrorKind::Other,
        };
        self.failures += 1;
        Err(kind.into())
    }

    fn strike(&mut self, access: Access) -> Option<Fault> {
        access.hash(&mut self.trace);
        let due = self.armed.iter().position(|&(fault, wait)| match fault {
            Fault::FailedSync => wait == 0 && access == Access::Sync,
            Fault::FailedWrite => wait == 0 && access != Access::Sync,
            // Most is at stake just before a sync.
            _ => wait == 0 && (access == Access::Sync || self.rng.bool()),
        });
        self.armed.iter_mut().for_each(|(_, wait)| *wait = wait.saturating_sub(1));
        let (fault, _) = self.armed.remove(due?);
        match fault {
            Fault::PowerCut | Fault::Kill => self.crash = Some(fault),
            Fault::Full | Fault::Broken => self.ailment = Some(fault),
            Fault::FailedWrite | Fault::FailedSync => {}
        }
        Some(fault)
    }
}
