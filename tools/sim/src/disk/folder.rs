//! The fake disk as the store sees it: folders of named files.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use annal::storage::{Disk, Mode};
use fastrand::Rng;
use parking_lot::Mutex;
use redb::{BackendError, StorageBackend};

use super::file::{Change, File};
use super::{Access, Drive, Place};

pub struct Folder {
    pub drive: Drive,
    pub place: Place,
}

#[derive(Debug, Default)]
pub struct Directory {
    pub ignores_syncs: bool,
    names: Names,
    /// What it held before each change since its last sync. A power cut may go back to any of them.
    unsynced: Vec<Names>,
}

type Names = BTreeMap<String, Arc<Mutex<File>>>;

/// An open file. As on Unix, it outlives its name.
#[derive(Debug)]
struct Handle {
    drive: Drive,
    file: Arc<Mutex<File>>,
    ignores_syncs: bool,
}

impl Directory {
    pub fn lose_power(&mut self, rng: &mut Rng) {
        let survivor = rng.usize(..=self.unsynced.len());
        if let Some(names) = self.unsynced.drain(..).nth(survivor) {
            self.names = names;
        }
        self.names.values().for_each(|file| file.lock().lose_power(rng));
    }

    pub fn find(&self, text: &str) -> Option<String> {
        self.names.iter().find(|(_, file)| file.lock().cached.holds(text)).map(|(name, _)| name.clone())
    }
}

impl Folder {
    fn file(&self, name: &str) -> io::Result<Arc<Mutex<File>>> {
        let device = self.drive.0.lock();
        device.directories[self.place as usize].names.get(name).cloned().ok_or(ErrorKind::NotFound.into())
    }

    fn change(&self, change: impl FnOnce(&mut Names)) -> io::Result<()> {
        let mut device = self.drive.0.lock();
        device.admit(Access::Metadata)?;
        let directory = &mut device.directories[self.place as usize];
        directory.unsynced.push(directory.names.clone());
        change(&mut directory.names);
        Ok(())
    }
}

impl Disk for Folder {
    fn open(&self, name: &str, mode: Mode) -> io::Result<Box<dyn StorageBackend>> {
        if mode == Mode::Write && self.file(name).is_err() {
            self.change(|names| drop(names.insert(name.into(), Arc::default())))?;
        }
        let ignores_syncs = self.drive.0.lock().directories[self.place as usize].ignores_syncs;
        Ok(Box::new(Handle { drive: self.drive.clone(), file: self.file(name)?, ignores_syncs }))
    }

    fn list(&self) -> io::Result<Vec<String>> {
        Ok(self.drive.0.lock().directories[self.place as usize].names.keys().cloned().collect())
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        let file = self.file(from)?;
        self.change(|names| {
            names.remove(from);
            names.insert(to.into(), file);
        })?;
        self.sync()
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.file(name).map_or(Ok(()), |_| self.change(|names| drop(names.remove(name))).and_then(|()| self.sync()))
    }

    fn sync(&self) -> io::Result<()> {
        let mut device = self.drive.0.lock();
        device.admit(Access::Sync).map(|()| device.directories[self.place as usize].unsynced.clear())
    }
}

impl StorageBackend for Handle {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.file.lock().cached.length as u64)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let image = &self.file.lock().cached;
        if offset as usize + out.len() > image.length {
            return Err(io::Error::from(ErrorKind::UnexpectedEof).into());
        }
        image.read(offset as usize, out);
        Ok(())
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        self.drive.0.lock().admit(Access::Metadata)?;
        self.file.lock().change(Change::Resize(length as usize));
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        let (mut device, mut file) = (self.drive.0.lock(), self.file.lock());
        let admitted = device.admit(Access::Sync);
        match admitted {
            Ok(()) if !self.ignores_syncs => file.sync(),
            Err(_) if device.crash.is_none() => file.fail_sync(&mut device.rng),
            _ => {}
        }
        Ok(admitted?)
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), BackendError> {
        let (mut device, mut file, offset) = (self.drive.0.lock(), self.file.lock(), offset as usize);
        let allocates = !file.cached.is_allocated(offset, bytes.len());
        let admitted = device.admit(Access::Write { offset, allocates });
        // A write that fails may have been a short one.
        let written = match admitted {
            Ok(()) => bytes.len(),
            Err(_) if device.crash.is_none() && !allocates => device.rng.usize(..=bytes.len()),
            Err(_) => 0,
        };
        file.change(Change::Write(offset, bytes[..written].to_vec()));
        Ok(admitted?)
    }
}
