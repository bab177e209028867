use annal_log_format::Splice;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::generate::{seeded, text};

fn splice(offset: usize, delete: usize, insert: &str) -> Splice {
    Splice { offset, delete, insert: insert.into() }
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn splices_give_the_edited_text(edits in vec((text(), text(), text()), 0..5), tail in text()) {
        let (mut base, mut edited, mut splices) = (String::new(), String::new(), Vec::new());
        for (kept, deleted, inserted) in &edits {
            splices.push(splice(base.len() + kept.len(), deleted.len(), inserted));
            base.extend([kept.as_str(), deleted]);
            edited.extend([kept.as_str(), inserted]);
        }
        prop_assert_eq!(Splice::apply(&(base + &tail), &splices)?, edited + &tail);
    }

    #[test]
    fn only_splices_that_fit_apply(base in text(), ranges in vec((0..12_usize, 0..5_usize), 0..3)) {
        let edges: Vec<_> = ranges.iter().flat_map(|(offset, delete)| [*offset, offset + delete]).collect();
        let fits = edges.is_sorted() && edges.iter().all(|edge| base.is_char_boundary(*edge));
        let splices: Vec<_> = ranges.iter().map(|(offset, delete)| splice(*offset, *delete, "x")).collect();
        prop_assert_eq!(Splice::apply(&base, &splices).is_ok(), fits);
    }
}

#[test]
fn offsets_count_bytes_of_the_unedited_base() {
    assert_eq!(Splice::apply("héllo world", &[splice(1, 2, "e"), splice(7, 5, "there")]).unwrap(), "hello there");
}

#[test]
fn an_end_that_overflows_is_refused() {
    assert!(Splice::apply("ab", &[splice(1, usize::MAX, "")]).is_err());
}
