use annal_log_format::{Cursor, Hash, Head, Position};
use proptest::prelude::*;

use crate::generate::{history, number, seeded};
use crate::log;

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn a_cursor_survives_text_and_json(position in number(), hash in any::<[u8; 32]>()) {
        let cursor = Cursor::new(Position(position), &Hash(hash));
        let text = format!("{position}-{}", hex::encode(&hash[..8]));
        prop_assert_eq!(&cursor.to_string(), &text);
        prop_assert_eq!(text.parse(), Ok(cursor));
        prop_assert_eq!(serde_json::from_value::<Cursor>(log::json(cursor))?, cursor);
    }

    #[test]
    fn another_past_changes_every_later_cursor(mut history in history()) {
        let ours = log::seal(&history);
        history[0].0.actor.name.push('x');
        for (ours, theirs) in ours.iter().zip(log::seal(&history)) {
            let position = ours.stamp.first;
            prop_assert_ne!(ours.stamp.cursor(position), theirs.stamp.cursor(position));
        }
    }
}

#[test]
fn every_log_starts_at_the_same_cursor() {
    assert_eq!(Head::default().cursor(), Cursor::default());
    assert_eq!(Cursor::default().to_string(), "0-0000000000000000");
}

#[test]
fn other_text_is_not_a_cursor() {
    let cases = ["", "1", "1-", "-0000000000000000", "1-00", "1-000000000000000g", "1-000000000000000000"];
    for text in cases.into_iter().chain(["18446744073709551616-0000000000000000"]) {
        assert!(text.parse::<Cursor>().is_err(), "{text}");
    }
}
