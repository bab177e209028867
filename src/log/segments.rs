//! The log on redb: a series of files, of which only the last is ever appended to.
//!
//! A file whose write failed is never written again, because after a failed sync nobody knows what it holds. The next
//! file starts at the last acknowledged commit, and whatever the failed one has beyond that is ignored.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use annal_log_format::{Commit, FormatError, Head, Position, Record, RecordReader};
use annal_projections::{ReadError, Records, Result};
use parking_lot::{Mutex, RwLock};
use quick_cache::sync::Cache;

use super::segment::{Segment, first_position};
use super::{AppendError, Log};
use crate::storage::{Disk, Mode};

const SEGMENT_BYTES: u64 = 64 << 20;
const OPEN_SEGMENTS: usize = 64;
/// A reader takes at most this much under the lock, so that a slow one delays nobody.
const MAX_READ_BYTES: usize = 256 << 10;
const NO_END: Position = Position(u64::MAX);

pub struct Segments {
    disk: Arc<dyn Disk>,
    files: RwLock<Files>,
    sealed: Cache<Position, Arc<Segment>>,
    /// The last acknowledged event. A failed append may have left more.
    last: AtomicU64,
    /// `None` if the log is closed, or open only for reading.
    appender: Mutex<Option<Appender>>,
    segment_bytes: u64,
}

struct Files {
    firsts: Vec<Position>,
    /// The last file, while it is open for writing.
    tail: Option<Segment>,
}

struct Appender {
    head: Head,
    /// The bytes that the last file may still take. A failed file has none.
    room: u64,
}

impl Segments {
    pub fn open(disk: Arc<dyn Disk>, mode: Mode) -> Result<Self> {
        Self::with_segment_bytes(disk, mode, SEGMENT_BYTES)
    }

    pub fn with_segment_bytes(disk: Arc<dyn Disk>, mode: Mode, segment_bytes: u64) -> Result<Self> {
        let mut firsts: Vec<_> =
            disk.list().map_err(ReadError::storage)?.iter().filter_map(|n| first_position(n)).collect();
        firsts.sort_unstable();
        if let Some(&found) = firsts.first().filter(|first| **first != Position::FIRST) {
            return Err((Position::FIRST, FormatError::OutOfSequence { expected: Position::FIRST, found }).into());
        }
        let tail = firsts.last().filter(|_| mode == Mode::Write).map(|last| Segment::open(&*disk, *last, mode));
        let tail = tail.transpose()?;
        let room = tail.as_ref().map_or(0, |tail| segment_bytes.saturating_sub(tail.file_bytes()));
        let (files, sealed) = (Files { firsts, tail }.into(), Cache::new(OPEN_SEGMENTS));
        let log = Self { disk, files, sealed, last: NO_END.previous().0.into(), appender: None.into(), segment_bytes };
        if mode == Mode::Write {
            let head = log.head()?;
            log.last.store(head.position.0, SeqCst);
            *log.appender.lock() = Some(Appender { head, room });
        }
        Ok(log)
    }

    /// Gives `read` the segment that holds `position`, and the first position that it does not.
    fn with_segment<T>(&self, position: Position, read: impl FnOnce(&Segment, Position) -> Result<T>) -> Result<T> {
        let files = self.files.read();
        let after = files.firsts.partition_point(|first| *first <= position);
        let first =
            *files.firsts[..after].last().ok_or(ReadError::Inconsistent(position, "the log has no file for it"))?;
        let end = files.firsts.get(after).copied().unwrap_or_else(|| Position(self.last.load(SeqCst)).next());
        match &files.tail {
            Some(tail) if after == files.firsts.len() => read(tail, end),
            _ => {
                let open = || Segment::open(&*self.disk, first, Mode::Read).map(Arc::new);
                read(&*self.sealed.get_or_insert_with(&first, open)?, end)
            }
        }
    }

    /// Seals the last file and starts another.
    fn roll(&self, appender: &mut Appender) -> Result<()> {
        let first = appender.head.position.next();
        appender.room = 0;
        let segment = Segment::prepare(&*self.disk, |_| Ok(()))?;
        Segment::install(&*self.disk, first)?;
        let mut files = self.files.write();
        if files.firsts.last() != Some(&first) {
            files.firsts.push(first);
        }
        self.sealed.remove(&first);
        files.tail = Some(segment);
        appender.room = self.segment_bytes;
        Ok(())
    }

    /// Copies a sealed segment to a new file, because redb leaves old bytes in the pages that it frees.
    fn rewrite(&self, first: Position, positions: &BTreeSet<Position>) -> Result<()> {
        let blank = |record: &Record| Record::without_bodies(&record.bytes, positions).map_err(|e| (record.first, e));
        drop(Segment::prepare(&*self.disk, |copy| {
            let mut next = Some(first);
            while let Some(from) = next {
                let records;
                (records, next) = self.with_segment(from, |old, end| old.read(from, end, 16 * MAX_READ_BYTES))?;
                copy.append(&records.iter().map(blank).collect::<Result<Vec<_>, _>>()?)?;
            }
            Ok(())
        })?);
        let _readers_wait = self.files.write();
        self.sealed.remove(&first);
        Segment::install(&*self.disk, first)
    }
}

impl Records for Segments {
    fn read(&self, from: Position, visit: &mut dyn FnMut(&[u8]) -> Result<ControlFlow<()>>) -> Result<()> {
        // Most reads want one record, and the rest want a great many.
        let (mut next, mut bytes) = (from, 1);
        while next.0 <= self.last.load(SeqCst) && !self.files.read().firsts.is_empty() {
            let ((records, following), end) =
                self.with_segment(next, |segment, end| Ok((segment.read(next, end, bytes)?, end)))?;
            for record in records {
                if visit(&record.bytes)?.is_break() {
                    return Ok(());
                }
            }
            let following = following.unwrap_or(end);
            if following <= next {
                return Err((next, FormatError::OutOfSequence { expected: next, found: following }).into());
            }
            (next, bytes) = (following, (bytes * 4).clamp(8 << 10, MAX_READ_BYTES));
        }
        Ok(())
    }
}

impl Log for Segments {
    fn head(&self) -> Result<Head> {
        let Some(tail) = self.files.read().firsts.last().copied() else { return Ok(Head::default()) };
        let last_record = |at| self.with_segment(at, |segment, end| Ok(segment.read(end.previous(), end, 1)?.0.pop()));
        let (record, expected) = match last_record(tail)? {
            None if tail == Position::FIRST => return Ok(Head::default()),
            None => (last_record(tail.previous())?, Some(tail.previous())),
            found => (found, None),
        };
        let cut_short = |position| ReadError::Inconsistent(position, "the log ends before it");
        let record = record.ok_or(cut_short(tail.previous()))?;
        let reader = RecordReader::new(&record.bytes).map_err(|error| (record.first, error))?;
        let (head, last) = (reader.stamp.head(), Position(record.first.0 + reader.count() as u64).previous());
        if last == head.position && expected.is_none_or(|end| end == last) {
            Ok(head)
        } else {
            Err(cut_short(last.next()))
        }
    }

    fn append(&self, head: &Head, commits: &[Commit]) -> Result<(), AppendError> {
        let mut appender = self.appender.lock();
        let appender = appender.as_mut().ok_or_else(closed).map_err(AppendError::NotWritten)?;
        if appender.head != *head {
            return Err(AppendError::HeadMoved);
        }
        if appender.room == 0 {
            self.roll(appender).map_err(AppendError::NotWritten)?;
        }
        let records = commits.iter().flat_map(|commit| &commit.records);
        let written = self
            .files
            .read()
            .tail
            .as_ref()
            .ok_or_else(closed)
            .and_then(|tail| tail.append(records.clone()).inspect_err(|_| tail.detach()));
        if let Err(cause) = written {
            let is_disowned = self.roll(appender).is_ok();
            return Err(if is_disowned { AppendError::NotWritten(cause) } else { AppendError::Unknown(cause) });
        }
        appender.room = appender.room.saturating_sub(records.map(|record| record.bytes.len() as u64).sum());
        appender.head = commits.last().map_or(*head, |commit| commit.stamp.head());
        self.last.store(appender.head.position.0, SeqCst);
        Ok(())
    }

    fn erase(&self, positions: &BTreeSet<Position>) -> Result<()> {
        let mut appender = self.appender.lock();
        self.roll(appender.as_mut().ok_or_else(closed)?)?;
        let firsts = self.files.read().firsts.clone();
        // Newest first: what a crash leaves of a post is then the start of its history, which still folds.
        for &[first, end] in firsts.array_windows().rev() {
            let has_leftovers = || self.with_segment(first, |segment, _| segment.read(NO_END, NO_END, 1));
            let leftovers = has_leftovers()?.0.last().is_some_and(|record| record.first >= end);
            if leftovers || positions.range(first..end).next().is_some() {
                self.rewrite(first, positions)?;
            }
        }
        Ok(())
    }

    fn check_files(&self) -> Result<()> {
        let sealed = {
            let files = self.files.read();
            files.firsts[..files.firsts.len() - usize::from(files.tail.is_some())].to_vec()
        };
        sealed.into_iter().try_for_each(|first| Segment::check(&*self.disk, first))
    }

    fn close(&self) {
        *self.appender.lock() = None;
        self.files.write().tail = None;
    }
}

fn closed() -> ReadError {
    ReadError::storage("the log is not open for writing")
}
