//! One file of the log.

use std::ops::Bound;

use annal_log_format::{FormatError, Position, Record};
use annal_projections::{ReadError, Result};
use redb::{ReadableTable, TableDefinition};

use crate::storage::{Db, Disk, Mode};

/// From a record's first position and a piece's number, to that piece.
const RECORDS: TableDefinition<(u64, u32), &[u8]> = TableDefinition::new("records");

/// redb rounds large values up to whole pages. Four pieces of this size fill one.
const PIECE_BYTES: usize = 1000;

/// The system caches the file too, so this need only hold the tree's upper pages.
const CACHE_BYTES: usize = 2 << 20;

const UNFINISHED: &str = "unfinished";

pub(super) struct Segment(Db);

pub(super) fn file_name(first: Position) -> String {
    format!("{:020}.redb", first.0)
}

pub(super) fn first_position(file_name: &str) -> Option<Position> {
    file_name.strip_suffix(".redb")?.parse().ok().map(Position)
}

impl Segment {
    pub fn open(disk: &dyn Disk, first: Position, mode: Mode) -> Result<Self> {
        let named = |error| match error {
            ReadError::Storage(cause) => ReadError::Storage(format!("log file {}: {cause}", file_name(first))),
            other => other,
        };
        Db::open(disk, &file_name(first), mode, CACHE_BYTES).map(Self).map_err(named)
    }

    /// A damaged key or branch can misdirect reads while every record is sound.
    pub fn check(disk: &dyn Disk, first: Position) -> Result<()> {
        let fault = || FormatError::Malformed(format!("a page of {} does not match its checksum", file_name(first)));
        Self::open(disk, first, Mode::Read)?.0.is_intact().then_some(()).ok_or_else(|| (first, fault()).into())
    }

    /// Builds a segment under another name, so that the log never has half of one.
    pub fn prepare(disk: &dyn Disk, fill: impl FnOnce(&Self) -> Result<()>) -> Result<Self> {
        disk.remove(UNFINISHED).map_err(ReadError::storage)?;
        let segment = Self(Db::open(disk, UNFINISHED, Mode::Write, CACHE_BYTES)?);
        segment.append([])?;
        fill(&segment)?;
        Ok(segment)
    }

    /// Gives the prepared segment its name, in place of any that had it.
    pub fn install(disk: &dyn Disk, first: Position) -> Result<()> {
        disk.rename(UNFINISHED, &file_name(first)).map_err(ReadError::storage)
    }

    pub fn append<'a>(&self, records: impl IntoIterator<Item = &'a Record>) -> Result<()> {
        self.0.write(|transaction| {
            let mut table = transaction.open_table(RECORDS)?;
            let mut end = table.upper_bound_mut(Bound::<(u64, u32)>::Unbounded)?;
            for record in records {
                for (number, piece) in (0..).zip(record.bytes.chunks(PIECE_BYTES)) {
                    end.insert_before((record.first.0, number), piece)?;
                }
            }
            Ok(end.close()?)
        })
    }

    /// Records from the one that holds `from`, until they fill `bytes`. Also gives where the next one starts.
    pub fn read(&self, from: Position, end: Position, bytes: usize) -> Result<(Vec<Record>, Option<Position>)> {
        self.0.read(|transaction| {
            let table = transaction.open_table(RECORDS)?;
            let holder = table.range(..=(from.0, u32::MAX))?.next_back().transpose()?;
            let start = holder.map_or(from.0, |(key, _)| key.value().0);
            let (mut records, mut total) = (Vec::<Record>::new(), 0);
            for entry in table.range((start, 0)..(end.0, 0))? {
                let (key, piece) = entry?;
                let (first, piece) = (Position(key.value().0), piece.value());
                match records.last_mut() {
                    Some(record) if record.first == first => record.bytes.extend_from_slice(piece),
                    Some(_) if total >= bytes => return Ok((records, Some(first))),
                    _ => {
                        // A full piece is seldom a record's last.
                        let mut bytes = Vec::with_capacity(if piece.len() < PIECE_BYTES { 0 } else { 5 * PIECE_BYTES });
                        bytes.extend_from_slice(piece);
                        records.push(Record { first, bytes });
                    }
                }
                total += piece.len();
            }
            Ok((records, None))
        })
    }

    pub fn file_bytes(&self) -> u64 {
        self.0.file_bytes()
    }

    pub fn detach(&self) {
        self.0.detach();
    }
}
