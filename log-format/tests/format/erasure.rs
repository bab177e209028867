use std::collections::BTreeSet;

use annal_log_format::facts::Erasure;
use annal_log_format::{Fact, FormatError, Meta, Position, Record, Timestamp};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::commits::event;
use crate::generate::{history, seeded};
use crate::log::{self, Batch, json};

fn erasure(positions: impl IntoIterator<Item = Position>) -> Batch {
    let fact = Fact::PostErased(Erasure { positions: positions.into_iter().collect() });
    (Meta { time: Timestamp(u64::MAX), ..Meta::default() }, vec![event(fact, vec![])])
}

fn erased(history: &[Batch], positions: &BTreeSet<Position>) -> Vec<Vec<u8>> {
    let records = log::records(&log::seal(history));
    records.iter().map(|record| Record::without_bodies(record, positions).unwrap().bytes).collect()
}

fn history_and_positions() -> impl Strategy<Value = (Vec<Batch>, BTreeSet<Position>)> {
    (history(), vec(any::<Index>(), 1..4)).prop_map(|(history, picks)| {
        let count = history.iter().map(|(_, events)| events.len()).sum();
        (history, picks.iter().map(|pick| Position(pick.index(count) as u64 + 1)).collect())
    })
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn erasing_removes_the_named_bodies_and_changes_no_hash((mut history, positions) in history_and_positions()) {
        history.push(erasure(positions.clone()));
        let head = log::verify(&log::records(&log::seal(&history))).unwrap();
        let records = erased(&history, &positions);
        prop_assert_eq!(log::verify(&records), Ok(head));

        let read: Vec<Batch> = log::read(&records)?.into_iter().map(|(stamp, events)| (stamp.meta, events)).collect();
        let pairs = history.iter().flat_map(|batch| &batch.1).zip(read.iter().flat_map(|batch| &batch.1));
        for (position, (before, after)) in (1..).map(Position).zip(pairs) {
            prop_assert_eq!(before.header, after.header);
            if positions.contains(&position) {
                let salt = before.content().unwrap().salt.0;
                prop_assert!(after.content().is_none());
                prop_assert!(!records.concat().windows(salt.len()).any(|bytes| bytes == salt));
            } else {
                prop_assert_eq!(json(before), json(after));
            }
        }
        prop_assert_eq!(log::seal(&read).last().unwrap().stamp.head(), head);
        for record in &records {
            prop_assert_eq!(&Record::without_bodies(record, &positions)?.bytes, record);
        }
    }

    #[test]
    fn a_missing_body_needs_an_erasure_that_names_it((mut history, positions) in history_and_positions()) {
        let missing = |position: Option<&Position>| Err((*position.unwrap(), FormatError::MissingBody));
        prop_assert_eq!(log::verify(&erased(&history, &positions)), missing(positions.first()));
        history.push(erasure(positions.iter().copied().take(positions.len() - 1)));
        prop_assert_eq!(log::verify(&erased(&history, &positions)), missing(positions.last()));
    }
}

#[test]
fn an_erasure_excuses_neither_a_later_body_nor_its_own() {
    let history = [erasure([Position(1), Position(2)]), erasure([])];
    for position in [Position(1), Position(2)] {
        assert_eq!(log::verify(&erased(&history, &[position].into())), Err((position, FormatError::MissingBody)));
    }
}
