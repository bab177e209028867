//! Reads whole commits from a log, and gives out none that does not follow from those before it.

use std::ops::ControlFlow;

use annal_log_format::{ChainCheck, Commit, Event, Head, Position, Record, RecordReader};
use annal_projections::ReadError;

use crate::log::Log;
use crate::problem::{Code, Problem, Result};

/// Visits the commits after `from`, as far as `until` or the log's end. The check says where it stopped.
pub fn walk(
    log: &dyn Log,
    from: Head,
    until: Option<Position>,
    mut visit: impl FnMut(Commit) -> Result<ControlFlow<()>>,
) -> Result<ChainCheck> {
    let mut chain = ChainCheck::after(from);
    if until.is_some_and(|until| until <= from.position) {
        return Ok(chain);
    }
    let (mut next, mut records, mut verdict) = (from.position.next(), Vec::new(), Ok(ControlFlow::Continue(())));
    let read = log.read(next, &mut |bytes| {
        let mut reader = RecordReader::new(bytes).map_err(|error| (next, error))?;
        let stamp = reader.stamp.clone();
        records.push(Record { first: reader.first, bytes: bytes.to_vec() });
        for event in &mut reader {
            chain.event(&stamp, &event.map_err(|error| (next, error))?)?;
            next = next.next();
        }
        if next > stamp.last {
            verdict = visit(Commit { stamp: (*stamp).clone(), records: std::mem::take(&mut records) });
        }
        let goes_on = matches!(verdict, Ok(ControlFlow::Continue(()))) && until.is_none_or(|until| next <= until);
        Ok(if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    });
    read.map_err(|error| damage(next, error))?;
    if verdict?.is_continue() && until.is_some_and(|until| next <= until) {
        return Err(damage(next, ReadError::Inconsistent(next, "the log ends before it")));
    }
    Ok(chain)
}

/// Ends a walk that has come to the log's head, where every missing body must have met its erasure.
pub fn finish(chain: ChainCheck) -> Result<Head> {
    chain.finish().map_err(|(position, error)| damage(position, (position, error).into()))
}

pub fn events(commit: &Commit) -> Result<Vec<Event>, ReadError> {
    let mut events = Vec::new();
    for record in &commit.records {
        let here = |error| (record.first, error);
        for stored in RecordReader::new(&record.bytes).map_err(here)? {
            events.push(stored.and_then(|stored| stored.decode()).map_err(here)?);
        }
    }
    Ok(events)
}

/// A file that cannot be read knows no position, so the fault is put at `next`, the first event not yet checked.
pub fn damage(next: Position, error: ReadError) -> Problem {
    let (position, title) = match &error {
        ReadError::Damaged(position, _) | ReadError::Inconsistent(position, _) => (*position, error.to_string()),
        ReadError::Storage(cause) => (next, format!("the log cannot be read from event {next} on: {cause}")),
    };
    let fix = "Keep these files as evidence, and run `annal restore` from a sound backup into a new data folder.";
    Problem::new(Code::Damaged, title, fix).with("position", position)
}
