//! Bytes that no writer made. Decoders may refuse them, but never panic.

use annal_log_format::{
    Chunk, Cursor, Event, FormatError, Hash, Id, Kind, Position, Record, RecordReader, Stamp, Value, codec,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::generate::{seeded, text};
use crate::golden;
use crate::log::{self, body_of, record_of, with_checksum, without_checksum};

/// Favours tags, short lengths and number markers, which get a decoder past its first byte.
fn bytes(max: usize) -> impl Strategy<Value = Vec<u8>> {
    vec(prop_oneof![3 => 0..11_u8, 1 => 0xfa..=0xff_u8, 1 => any::<u8>()], 0..max)
}

fn read_in_every_way(record: Vec<u8>) {
    for event in RecordReader::new(&record).into_iter().flatten().flatten() {
        if let Some(content) = event.decode().ok().as_ref().and_then(Event::content) {
            let _ = content.payload.chunks();
        }
    }
    let _ = Record::without_bodies(&record, &(1..64).map(Position).collect());
    let _ = log::verify(&[record]);
}

fn header((code, version): (u16, u8)) -> Vec<u8> {
    codec::encode(&(code, version, Id::default(), [0_u8; 2]))
}

fn record(header: &[u8], body: &[u8]) -> Vec<u8> {
    let stamp = Stamp { first: Position::FIRST, last: Position::FIRST, ..Stamp::default() };
    record_of(&[&codec::encode(&stamp), header, body])
}

fn decode(header: &[u8], body: &[u8]) -> Result<Vec<Chunk>, FormatError> {
    let event = RecordReader::new(&record(header, body))?.next().unwrap()?.decode()?;
    Ok(event.content().unwrap().payload.chunks()?.into_owned())
}

proptest! {
    #![proptest_config(seeded(2048))]

    #[test]
    fn arbitrary_bytes_never_panic(bytes in bytes(96)) {
        let _ = Value::decode(&bytes);
        let _ = codec::decode::<Stamp>(&bytes);
        read_in_every_way(record(&header(Kind::KeyRevoked.code()), &bytes));
        read_in_every_way(with_checksum(bytes.clone()));
        read_in_every_way(bytes);
    }

    #[test]
    fn arbitrary_facts_and_payloads_never_panic(kind in select(Kind::ALL), fact in bytes(64), payload in bytes(32)) {
        read_in_every_way(record(&header(kind.code()), &body_of(&fact, &payload)));
        read_in_every_way(record(&header(Kind::KeyRevoked.code()), &body_of(&[], &payload)));
    }

    #[test]
    fn damaged_records_never_panic(
        record in select(golden::records()),
        at in any::<Index>(),
        delete in 0..10_usize,
        insert in bytes(10),
        keep_length in any::<bool>(),
    ) {
        let mut content = without_checksum(&record);
        let at = at.index(content.len());
        let end = at + if keep_length { insert.len() } else { delete };
        content.splice(at..end.min(content.len()), insert);
        read_in_every_way(with_checksum(content));
    }

    #[test]
    fn arbitrary_text_never_panics(text in text()) {
        let _ = (text.parse::<Id>(), text.parse::<Hash>(), format!("1-{text}").parse::<Cursor>());
    }
}

#[test]
fn a_length_beyond_the_bytes_is_refused() {
    let most = "ffffffffffffffffff01";
    for tag in ["06", "07", "08", "0a"] {
        assert!(Value::decode(&hex::decode(format!("{tag}{most}")).unwrap()).is_err());
    }
    let most_items = codec::encode(&u64::MAX);
    assert!(decode(&header(Kind::FolderCreated.code()), &body_of(&most_items, &[0])).is_err());
    assert!(decode(&header(Kind::PostErased.code()), &body_of(&most_items, &[0])).is_err());
    let vast_payload = hex::decode(format!("01{}0000{most}00", "00".repeat(16))).unwrap();
    assert!(decode(&header(Kind::KeyRevoked.code()), &vast_payload).is_err());
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    assert!(Value::decode(&[7, 1].repeat(100_000)).is_err());
}

#[test]
fn an_unknown_kind_or_version_is_named() {
    for (kind, version) in [(999, 1), (1, 200)] {
        let refusal = decode(&header((kind, version)), &body_of(&[], &[0]));
        assert_eq!(refusal, Err(FormatError::UnknownKind { kind, version }));
    }
}

#[test]
fn a_structure_has_one_encoding() {
    let folder = header(Kind::FolderCreated.code());
    let padded_zero = [0xfb, 0, 0];
    assert!(decode(&folder, &body_of(&[0], &[0])).is_ok());
    assert!(decode(&folder, &body_of(&padded_zero, &[0])).is_err());
    assert!(decode(&folder, &body_of(&[0], &padded_zero)).is_err());
    assert!(decode(&[&[0xfb, folder[0], 0], &folder[1..]].concat(), &body_of(&[0], &[0])).is_err());

    let site_with_layouts = |first: u8, second: u8| {
        let fact = [&[0, 0, 0, 0, 0, 2][..], &[first; 16], &[second; 16]].concat();
        decode(&header(Kind::SiteCreated.code()), &body_of(&fact, &[0]))
    };
    assert!(site_with_layouts(1, 2).is_ok());
    assert!(site_with_layouts(2, 1).is_err());
    assert!(site_with_layouts(1, 1).is_err());
}
