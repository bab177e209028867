//! The projections' checkpoint, in one redb file. It is derived, so a file that cannot be used is replaced.

use std::ops::Bound;
use std::sync::Arc;

use annal_log_format::{Head, Position, codec};
use annal_projections::{Checkpoint, IndexEntries, IndexKey, ReadError, Result, State, VIEWS_VERSION};
use redb::{AccessGuard, ReadOnlyTable, ReadableTable, TableDefinition};

use crate::storage::{Db, Disk, Mode, guarded};

// redb's reads do not check its checksums, so each value carries one of its own.
const INDEX: TableDefinition<&[u8], (u64, u32)> = TableDefinition::new("index");
const ROWS: TableDefinition<u64, (u32, &[u8])> = TableDefinition::new("rows");
/// The row at position 0, which no event has, holds the version and the head.
const HEAD_ROW: u64 = 0;

const FILE: &str = "views.redb";
const CACHE_BYTES: usize = 64 << 20;
/// A file up to this size is checked whole when it opens. A larger one is checked as it is read.
const CHECKED_FILE_BYTES: u64 = 64 << 20;

type IndexEntry<'a> = (AccessGuard<'a, &'static [u8]>, AccessGuard<'a, (u64, u32)>);

#[derive(Clone)]
pub struct Views {
    disk: Arc<dyn Disk>,
    db: Arc<Db>,
}

struct Snapshot {
    head: Head,
    index: ReadOnlyTable<&'static [u8], (u64, u32)>,
    rows: ReadOnlyTable<u64, (u32, &'static [u8])>,
    views: Views,
}

impl Views {
    pub fn open(disk: Arc<dyn Disk>) -> Result<Self> {
        if !disk.list().map_err(ReadError::storage)?.iter().any(|name| name == FILE) {
            return Self::empty(disk);
        }
        Self::existing(disk.clone(), Mode::Write).or_else(|cause| {
            tracing::warn!(%cause, "the views cannot be used, and will be rebuilt from the log");
            Self::empty(disk)
        })
    }

    pub fn existing(disk: Arc<dyn Disk>, mode: Mode) -> Result<Self> {
        let mut db = Db::open(&*disk, FILE, mode, CACHE_BYTES)?;
        if db.file_bytes() <= CHECKED_FILE_BYTES && !db.is_intact() {
            db.detach();
            return Err(ReadError::storage("a page does not match its checksum"));
        }
        let views = Self { disk, db: Arc::new(db) };
        views.snapshot().map(|_| views.clone())
    }

    /// Starts again from nothing. Those who read the old file can go on doing so.
    pub fn empty(disk: Arc<dyn Disk>) -> Result<Self> {
        disk.remove(FILE).map_err(ReadError::storage)?;
        let views = Self { db: Arc::new(Db::open(&*disk, FILE, Mode::Write, CACHE_BYTES)?), disk };
        views.write(Head::default(), std::iter::empty(), std::iter::empty())?;
        Ok(views)
    }

    pub fn snapshot(&self) -> Result<Box<dyn Checkpoint>> {
        let (index, rows) = self.db.read(|read| Ok((read.open_table(INDEX)?, read.open_table(ROWS)?)))?;
        let mut snapshot = Snapshot { head: Head::default(), index, rows, views: self.clone() };
        let version;
        (version, snapshot.head) = codec::decode(&snapshot.row(Position(HEAD_ROW))?).map_err(ReadError::storage)?;
        match version {
            VIEWS_VERSION => Ok(Box::new(snapshot)),
            other => Err(ReadError::storage(format!("they are of version {other}"))),
        }
    }

    /// Adds what `state` has beyond this file. `head` is where `state` is.
    pub fn save(&self, state: &State, head: Head) -> Result<()> {
        self.write(head, state.unsaved_rows(), state.unsaved_entries())
    }

    /// Every checkpoint leaves the file quick to open, so closing it needs no write.
    pub fn close(&self) {
        self.db.detach();
    }

    fn write(
        &self,
        head: Head,
        new_rows: impl Iterator<Item = (Position, Vec<u8>)>,
        new_entries: impl Iterator<Item = (IndexKey, u64)>,
    ) -> Result<()> {
        self.db.write(|transaction| {
            transaction.set_quick_repair(true);
            let mut rows = transaction.open_table(ROWS)?;
            let head = codec::encode(&(VIEWS_VERSION, head));
            rows.insert(HEAD_ROW, (checksum(&head, HEAD_ROW), &*head))?;
            let mut end = rows.upper_bound_mut(Bound::<u64>::Unbounded)?;
            for (Position(position), row) in new_rows {
                end.insert_before(position, (checksum(&row, position), &*row))?;
            }
            end.close()?;
            let mut index = transaction.open_table(INDEX)?;
            for (key, value) in new_entries {
                index.insert(&*key, (value, checksum(&key, value)))?;
            }
            Ok(())
        })
    }
}

impl Snapshot {
    fn entry(&self, found: Option<IndexEntry>) -> redb::Result<Option<(IndexKey, u64)>> {
        let Some((key, value)) = found else { return Ok(None) };
        let (key, (value, sum)) = (key.value(), value.value());
        if checksum(key, value) == sum { Ok(Some((IndexKey::from_slice(key), value))) } else { Err(self.damaged()) }
    }

    /// Removes the file, so that the next start rebuilds it.
    fn damaged(&self) -> redb::StorageError {
        let removed = self.views.disk.remove(FILE);
        tracing::error!(?removed, "the views are damaged");
        redb::StorageError::Corrupted("the views are damaged; restart Annal to rebuild them from the log".into())
    }
}

impl Checkpoint for Snapshot {
    fn head(&self) -> Head {
        self.head
    }

    fn floor(&self, key: &[u8]) -> Result<Option<(IndexKey, u64)>> {
        guarded(|| Ok(self.entry(self.index.upper_bound(Bound::Included(key))?.peek_prev()?)?))
    }

    fn entries(&self, key: &[u8]) -> Result<IndexEntries<'_>> {
        let mut range = guarded(|| Ok(self.index.range(key..)?))?;
        Ok(Box::new(std::iter::from_fn(move || guarded(|| Ok(self.entry(range.next().transpose()?)?)).transpose())))
    }

    fn row(&self, Position(position): Position) -> Result<Vec<u8>> {
        guarded(|| {
            let found = self.rows.get(position)?;
            let row = found.as_ref().map(AccessGuard::value).filter(|(sum, row)| checksum(row, position) == *sum);
            Ok(row.map(|(_, row)| row.to_vec()).ok_or_else(|| self.damaged())?)
        })
    }
}

fn checksum(bytes: &[u8], number: u64) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial((number ^ (number >> 32)) as u32);
    hasher.update(bytes);
    hasher.finalize()
}
