//! Whole logs in memory.

use annal_log_format::{ChainCheck, Commit, Event, FormatError, Head, Meta, Position, RecordReader, Stamp};

pub type Batch = (Meta, Vec<Event>);

pub fn seal(batches: &[Batch]) -> Vec<Commit> {
    let mut head = Head::default();
    let seal_next = |(meta, events): &Batch| {
        let commit = Commit::seal(&head, meta.clone(), events.iter()).unwrap();
        head = commit.stamp.head();
        commit
    };
    batches.iter().map(seal_next).collect()
}

pub fn records(commits: &[Commit]) -> Vec<Vec<u8>> {
    commits.iter().flat_map(|commit| &commit.records).map(|record| record.bytes.clone()).collect()
}

pub fn read(records: &[Vec<u8>]) -> Result<Vec<(Stamp, Vec<Event>)>, FormatError> {
    let mut commits: Vec<(Stamp, Vec<Event>)> = Vec::new();
    for record in records {
        let reader = RecordReader::new(record)?;
        let stamp = Stamp::clone(&reader.stamp);
        let events = reader.map(|event| event?.decode()).collect::<Result<Vec<_>, _>>()?;
        match commits.last_mut() {
            Some((open, earlier)) if *open == stamp => earlier.extend(events),
            _ => commits.push((stamp, events)),
        }
    }
    Ok(commits)
}

pub fn verify(records: &[Vec<u8>]) -> Result<Head, (Position, FormatError)> {
    let mut check = ChainCheck::after(Head::default());
    records.iter().try_for_each(|record| check.record(record))?;
    check.finish()
}

/// Events have no equality of their own, as a payload may still be compressed.
pub fn json(value: impl serde::Serialize) -> serde_json::Value {
    serde_json::to_value(value).unwrap()
}

pub fn without_checksum(record: &[u8]) -> Vec<u8> {
    record[..record.len() - 4].to_vec()
}

pub fn with_checksum(mut content: Vec<u8>) -> Vec<u8> {
    content.extend(crc32fast::hash(&content).to_le_bytes());
    content
}

/// Builds a record at position 1 from frames, which need not be valid.
pub fn record_of(frames: &[&[u8]]) -> Vec<u8> {
    with_checksum([vec![1], frames.iter().flat_map(|bytes| frame(bytes)).collect()].concat())
}

/// A present body with uncompressed parts, which need not be valid.
pub fn body_of(fact: &[u8], payload: &[u8]) -> Vec<u8> {
    [&[1][..], &[0; 16], &[0], &frame(fact), &[0], &frame(payload)].concat()
}

fn frame(bytes: &[u8]) -> Vec<u8> {
    assert!(bytes.len() < 0x80, "the length must fit one byte");
    [&[bytes.len() as u8], bytes].concat()
}
