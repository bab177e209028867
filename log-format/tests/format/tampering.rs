use annal_log_format::{ChainCheck, FormatError, Head, RecordReader, codec};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::generate::{history, seeded};
use crate::golden;
use crate::log::{self, json, with_checksum, without_checksum};

fn changed(bytes: &[u8], at: usize, flip: u8) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[at] ^= flip;
    bytes
}

/// The log with one byte of a record changed, and a checksum that hides it.
fn forged(records: &[Vec<u8>], index: usize, at: usize, flip: u8) -> Vec<Vec<u8>> {
    let mut records = records.to_vec();
    records[index] = with_checksum(changed(&without_checksum(&records[index]), at, flip));
    records
}

/// A zstd frame has bits that do not affect what it holds, and hashes cover only what it holds.
fn says_the_same(records: &[Vec<u8>], other: &[Vec<u8>]) -> bool {
    json(log::read(records).unwrap()) == json(log::read(other).unwrap())
}

#[test]
fn the_checksum_catches_a_change_to_each_golden_byte() {
    for record in golden::records() {
        for at in 0..record.len() {
            assert_eq!(RecordReader::new(&changed(&record, at, 1 << (at % 8))).err(), Some(FormatError::Checksum));
        }
    }
}

#[test]
fn the_chain_catches_a_change_to_each_golden_byte() {
    let records = golden::records();
    for (index, record) in records.iter().enumerate() {
        let is_plain = golden::is_plain(record);
        // Starting at the record's own commit keeps this quick.
        let first = RecordReader::new(record).unwrap().stamp.first;
        let start = records.iter().position(|record| RecordReader::new(record).unwrap().first == first).unwrap();
        let before = records[..start].last().map(|record| RecordReader::new(record).unwrap().stamp.head());
        for at in 0..record.len() - 4 {
            let forged = forged(&records, index, at, 1 << (at % 8));
            let mut check = ChainCheck::after(before.unwrap_or_default());
            let is_caught = forged[start..].iter().any(|record| check.record(record).is_err());
            assert!(is_caught || (!is_plain && says_the_same(&records, &forged)), "record {index}, byte {at}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn a_change_to_any_byte_is_caught(history in history(), changes in vec((any::<[Index; 2]>(), 1..=255_u8), 16)) {
        let records = log::records(&log::seal(&history));
        for ([index, at], flip) in changes {
            let index = index.index(records.len());
            let record = &records[index];
            let damaged = changed(record, at.index(record.len()), flip);
            prop_assert_eq!(RecordReader::new(&damaged).err(), Some(FormatError::Checksum));
            let forged = forged(&records, index, at.index(record.len() - 4), flip);
            prop_assert!(log::verify(&forged).is_err() || says_the_same(&records, &forged));
        }
    }
}

#[test]
fn a_dropped_repeated_or_swapped_record_is_caught() {
    let records = golden::records();
    for index in 0..records.len() - 1 {
        let [mut dropped, mut repeated, mut swapped] = [records.clone(), records.clone(), records.clone()];
        dropped.remove(index);
        repeated.insert(index, records[index].clone());
        swapped.swap(index, index + 1);
        for records in [dropped, repeated, swapped] {
            assert!(matches!(log::verify(&records), Err((_, FormatError::OutOfSequence { .. }))), "record {index}");
        }
    }
}

#[test]
fn a_log_that_ends_inside_a_commit_is_caught() {
    let records = golden::records();
    let mut readers = records.iter().map(|record| RecordReader::new(record).unwrap());
    let inside = readers.position(|reader| reader.first != reader.stamp.first).unwrap();
    assert!(matches!(log::verify(&records[..inside]), Err((_, FormatError::Malformed(_)))));
}

#[test]
fn a_stamp_with_a_padded_number_is_caught() {
    let record = without_checksum(&golden::records()[0]);
    let [1, stamp_length, 1, rest @ ..] = record.as_slice() else { panic!("the first commit starts at 1") };
    let padded = [&[1, stamp_length + 2, 0xfb, 1, 0], rest].concat();
    assert!(log::verify(&[with_checksum(padded)]).is_err());
}

#[test]
fn a_record_without_events_is_caught() {
    let stamp = codec::encode(&RecordReader::new(&golden::records()[0]).unwrap().stamp);
    assert!(ChainCheck::after(Head::default()).record(&log::record_of(&[&stamp])).is_err());
}
