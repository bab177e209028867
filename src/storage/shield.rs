//! Stands between redb and a file.
//!
//! redb refuses even reads after one failed write, and must write to open a file that was not closed. So a shield that
//! may not write, or no longer can, keeps redb's writes in memory and tells its owner instead.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use annal_projections::{ReadError, Result};
use parking_lot::RwLock;
use redb::{BackendError, StorageBackend};

use super::Mode;

const PAGE_BYTES: u64 = 4096;

#[derive(Debug)]
pub(super) struct Shield {
    file: Box<dyn StorageBackend>,
    length: AtomicU64,
    overlay: RwLock<Option<Overlay>>,
}

#[derive(Debug)]
pub(super) struct Handle(pub Arc<Shield>);

#[derive(Debug, Default)]
struct Overlay {
    /// Why the file is no longer written, unless it never was.
    failure: Option<String>,
    /// Nothing more is read either.
    is_abandoned: bool,
    /// The bytes after these are zeros, unless `pages` has them.
    file_bytes: u64,
    pages: BTreeMap<u64, Vec<u8>>,
}

impl Shield {
    pub fn new(file: Box<dyn StorageBackend>, mode: Mode) -> Result<Self> {
        let length = file.len().map_err(ReadError::storage)?;
        let overlay = (mode == Mode::Read).then(|| Overlay { file_bytes: length, ..Overlay::default() });
        Ok(Self { file, length: length.into(), overlay: overlay.into() })
    }

    pub fn length(&self) -> u64 {
        self.length.load(Relaxed)
    }

    /// Fails if a write was meant for the file and did not reach it.
    pub fn check(&self) -> Result<()> {
        let failure = self.overlay.read().as_ref().and_then(|overlay| overlay.failure.clone());
        failure.map_or(Ok(()), |failure| Err(ReadError::Storage(failure)))
    }

    pub fn detach(&self, why: impl ToString) {
        let overlay = Overlay { failure: Some(why.to_string()), file_bytes: self.length(), ..Overlay::default() };
        self.overlay.write().get_or_insert(overlay);
    }

    /// Cuts redb's closing commit short if it would not reach the file. On a damaged page, that commit can abort.
    pub fn abandon_overlay(&self) {
        self.overlay.write().iter_mut().for_each(|overlay| overlay.is_abandoned = true);
    }

    /// Writes the file over itself and syncs it, before a repair builds on what it reads.
    ///
    /// After a failed sync, Linux serves the pages that it could not write, and never tries them again.
    pub fn rewrite(&self) {
        self.reaches_file(|file| {
            let mut page = [0; PAGE_BYTES as usize];
            for offset in (0..self.length() / PAGE_BYTES).map(|number| number * PAGE_BYTES) {
                file.read(offset, &mut page)?;
                // Filling a hole would take space, which may be what the disk lacks.
                if page != [0; PAGE_BYTES as usize] {
                    file.write(offset, &page)?;
                }
            }
            file.sync_data()
        });
    }

    /// Whether the change was made to the file. If not, there is now an overlay to take it.
    fn reaches_file(&self, change: impl FnOnce(&dyn StorageBackend) -> Result<(), BackendError>) -> bool {
        let attached = self.overlay.read().is_none();
        attached && change(&*self.file).inspect_err(|error| self.detach(error)).is_ok()
    }

    fn page(&self, overlay: &Overlay, number: u64) -> Result<Vec<u8>, BackendError> {
        if let Some(page) = overlay.pages.get(&number) {
            return Ok(page.clone());
        }
        let (start, mut page) = (number * PAGE_BYTES, vec![0; PAGE_BYTES as usize]);
        let stored = overlay.file_bytes.saturating_sub(start).min(PAGE_BYTES) as usize;
        if stored > 0 {
            self.file.read(start, &mut page[..stored])?;
        }
        Ok(page)
    }
}

impl StorageBackend for Handle {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.0.length())
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let overlay = self.0.overlay.read();
        let Some(overlay) = &*overlay else { return self.0.file.read(offset, out) };
        if overlay.is_abandoned || offset + out.len() as u64 > self.0.length() {
            return Err(std::io::Error::from(std::io::ErrorKind::UnexpectedEof).into());
        }
        for (number, in_page, in_buffer) in spans(offset, out.len()) {
            out[in_buffer].copy_from_slice(&self.0.page(overlay, number)?[in_page]);
        }
        Ok(())
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        if !self.0.reaches_file(|file| file.set_len(length))
            && let Some(overlay) = &mut *self.0.overlay.write()
        {
            overlay.file_bytes = overlay.file_bytes.min(length);
            overlay.pages.split_off(&length.div_ceil(PAGE_BYTES));
        }
        self.0.length.store(length, Relaxed);
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        self.0.reaches_file(|file| file.sync_data());
        Ok(())
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        if !self.0.reaches_file(|file| file.write(offset, data))
            && let Some(overlay) = &mut *self.0.overlay.write()
        {
            for (number, in_page, in_buffer) in spans(offset, data.len()) {
                let mut page = self.0.page(overlay, number)?;
                page[in_page].copy_from_slice(&data[in_buffer]);
                overlay.pages.insert(number, page);
            }
        }
        Ok(())
    }
}

type Span = std::ops::Range<usize>;

/// The pages that a buffer at `offset` touches, with the shared bytes' place in each and in the buffer.
fn spans(offset: u64, length: usize) -> impl Iterator<Item = (u64, Span, Span)> {
    let end = offset + length as u64;
    (offset / PAGE_BYTES..end.div_ceil(PAGE_BYTES)).map(move |number| {
        let page = number * PAGE_BYTES;
        let from = |origin| (page.max(offset) - origin) as usize..((page + PAGE_BYTES).min(end) - origin) as usize;
        (number, from(page), from(offset))
    })
}
