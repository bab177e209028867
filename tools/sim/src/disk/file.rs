//! One file: what a reader sees, what a power cut would leave, and the changes in between.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;

const PAGE_BYTES: usize = 4096;
const SECTOR_BYTES: usize = 512;

#[derive(Debug, Default)]
pub struct File {
    pub cached: Image,
    durable: Image,
    unsynced: Vec<Change>,
}

/// Sparse, as redb's files are.
#[derive(Clone, Debug, Default)]
pub struct Image {
    pub length: usize,
    pages: BTreeMap<usize, Arc<[u8; PAGE_BYTES]>>,
}

#[derive(Debug)]
pub enum Change {
    Write(usize, Vec<u8>),
    Resize(usize),
}

impl File {
    pub fn change(&mut self, change: Change) {
        self.cached.apply(&change);
        self.unsynced.push(change);
    }

    pub fn sync(&mut self) {
        self.unsynced.drain(..).for_each(|change| self.durable.apply(&change));
    }

    /// Keeps, drops or tears each unsynced change. As on Linux, readers still see them all, and no later sync
    /// makes up for the lost ones.
    pub fn fail_sync(&mut self, rng: &mut Rng) {
        // At even odds for each write, a long commit would never survive whole or all but whole.
        let loss = [0.0, 0.05, 0.5, 1.0][rng.usize(..4)];
        for change in self.unsynced.drain(..) {
            match change {
                _ if rng.f64() >= loss => self.durable.apply(&change),
                Change::Write(offset, bytes) if rng.bool() => {
                    for (index, sector) in bytes.chunks(SECTOR_BYTES).enumerate() {
                        let kept = [0, sector.len(), rng.usize(..sector.len())][rng.usize(..3)];
                        self.durable.write(offset + index * SECTOR_BYTES, &sector[..kept]);
                    }
                }
                _ => {}
            }
        }
        // The length is kept with the file's metadata, which the next sync writes whole.
        self.unsynced.push(Change::Resize(self.cached.length));
    }

    pub fn lose_power(&mut self, rng: &mut Rng) {
        self.fail_sync(rng);
        (self.cached, self.unsynced) = (self.durable.clone(), Vec::new());
    }
}

impl Image {
    pub fn read(&self, offset: usize, out: &mut [u8]) {
        out.fill(0);
        let end = offset + out.len();
        for (number, page) in self.pages.range(offset / PAGE_BYTES..end.div_ceil(PAGE_BYTES)) {
            let start = number * PAGE_BYTES;
            let (from, to) = (start.max(offset), end.min(start + PAGE_BYTES));
            out[from - offset..to - offset].copy_from_slice(&page[from - start..to - start]);
        }
    }

    /// Whether writing there would take no new space.
    pub fn is_allocated(&self, offset: usize, length: usize) -> bool {
        (offset / PAGE_BYTES..(offset + length).div_ceil(PAGE_BYTES)).all(|number| self.pages.contains_key(&number))
    }

    pub fn holds(&self, text: &str) -> bool {
        let finder = memchr::memmem::Finder::new(text);
        self.pages.values().any(|page| finder.find(&**page).is_some())
    }

    fn apply(&mut self, change: &Change) {
        match *change {
            Change::Write(offset, ref bytes) => self.write(offset, bytes),
            Change::Resize(length) => {
                self.pages.split_off(&length.div_ceil(PAGE_BYTES));
                if let Some(last) = self.pages.get_mut(&(length / PAGE_BYTES)) {
                    Arc::make_mut(last)[length % PAGE_BYTES..].fill(0);
                }
                self.length = length;
            }
        }
    }

    fn write(&mut self, mut offset: usize, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (start, page) = (offset % PAGE_BYTES, self.pages.entry(offset / PAGE_BYTES));
            let (now, later) = bytes.split_at(bytes.len().min(PAGE_BYTES - start));
            let page = Arc::make_mut(page.or_insert_with(|| [0; PAGE_BYTES].into()));
            page[start..start + now.len()].copy_from_slice(now);
            (offset, bytes) = (offset + now.len(), later);
            self.length = self.length.max(offset);
        }
    }
}
