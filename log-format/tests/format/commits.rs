use annal_log_format::facts::{FieldChange, Label, Stored, Update};
use annal_log_format::{
    Chunk, Commit, Content, Digest, Event, Fact, FieldId, FormatError, Head, Id, Kind, Meta, Origin, Position,
    RecordReader, Salt, Timestamp, Value, codec,
};
use proptest::prelude::*;

use crate::generate::{history, seeded};
use crate::log::{self, Batch, json};
use crate::values::nested;

pub fn event(fact: Fact, chunks: Vec<Chunk>) -> Event {
    Event::new(Id::default(), None, Origin::Direct, Content { salt: Salt::default(), fact, payload: chunks.into() })
}

fn seal_one(previous: Head, event: &Event) -> Result<Commit, FormatError> {
    Commit::seal(&previous, Meta::default(), [event].into_iter())
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn commits_read_back_and_verify(history in history()) {
        let commits = log::seal(&history);
        let records = log::records(&commits);
        let read = log::read(&records)?;
        prop_assert_eq!(read.len(), history.len());
        for (((stamp, events), (meta, written)), commit) in read.iter().zip(&history).zip(&commits) {
            prop_assert_eq!((stamp, &stamp.meta), (&commit.stamp, meta));
            prop_assert_eq!(json(events), json(written));
        }
        prop_assert_eq!(log::verify(&records), Ok(commits.last().unwrap().stamp.head()));
    }

    #[test]
    fn records_number_their_events_without_a_gap(history in history()) {
        let mut next = Position::FIRST;
        for record in log::seal(&history).iter().flat_map(|commit| &commit.records) {
            prop_assert_eq!(record.first, next);
            for event in RecordReader::new(&record.bytes)? {
                prop_assert_eq!(event?.position, next);
                next = next.next();
            }
        }
    }

    #[test]
    fn an_export_seals_to_the_same_hashes(history in history()) {
        let commits = log::seal(&history);
        let read = log::read(&log::records(&commits))?;
        let export = serde_json::to_string(&Vec::from_iter(read.iter().map(|(stamp, events)| (&stamp.meta, events))))?;
        let imported = log::seal(&serde_json::from_str::<Vec<Batch>>(&export)?);
        prop_assert_eq!(&imported.last().unwrap().stamp, &commits.last().unwrap().stamp);
    }
}

#[test]
fn a_commit_that_would_not_verify_is_refused() {
    let mut event = event(Fact::KeyRevoked(()), vec![]);
    assert!(seal_one(Head::default(), &event).is_ok());
    assert!(Commit::seal(&Head::default(), Meta::default(), [].iter()).is_err());
    assert!(seal_one(Head { time: Timestamp(1), ..Head::default() }, &event).is_err());
    assert!(seal_one(Head { position: Position(u64::MAX), ..Head::default() }, &event).is_err());
    event.header.kind = Kind::CursorDeleted;
    assert!(seal_one(Head::default(), &event).is_err());
}

#[test]
fn a_value_that_would_not_read_back_is_refused() {
    let cases = [
        (nested(64), true),
        (nested(65), false),
        (Value::Integer(u64::MAX.into()), true),
        (Value::Integer(1 << 64), false),
        (Value::Integer(i64::MIN.into()), true),
        (Value::Integer(i128::from(i64::MIN) - 1), false),
        (Value::Map([(String::new(), Value::Float(f64::NAN))].into()), false),
        (Value::Group([(FieldId(1), Value::Float(f64::INFINITY))].into()), false),
    ];
    for (value, is_sealed) in cases {
        let label = Label { type_id: Id::default(), url: String::new(), digest: Digest::default() };
        let changes = vec![FieldChange { field: FieldId(1), to: Some(Stored::Short(value.clone())) }];
        let in_fact = event(Fact::PostUpdated(Update { label, links: None, changes }), vec![]);
        let in_payload = event(Fact::KeyRevoked(()), vec![Chunk::Whole(value.clone())]);
        for event in [in_fact, in_payload] {
            assert_eq!(seal_one(Head::default(), &event).is_ok(), is_sealed, "{value:?}");
        }
    }
}

#[test]
fn a_part_too_large_to_read_back_is_refused() {
    let mebibyte = Chunk::Whole("a".repeat(1 << 20).as_str().into());
    let event = event(Fact::KeyRevoked(()), vec![mebibyte; codec::MAX_DECODED_BYTES >> 20]);
    assert!(seal_one(Head::default(), &event).is_err());
}
