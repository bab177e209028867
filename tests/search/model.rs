use std::collections::BTreeMap;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{Notes, note, op};

const WORDS: [&str; 3] = ["ash", "elm", "oak"];

#[derive(Default)]
struct Post {
    draft: &'static str,
    live: &'static str,
    is_trashed: bool,
}

#[test]
fn every_search_reflects_every_write_before_it() {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut pick = |count: usize| random.next_u32() as usize % count;
    let (notes, mut posts) = (Notes::new(), BTreeMap::<String, Post>::new());
    for step in 0..200 {
        let name = format!("p{}", pick(6));
        let post = posts.entry(name.clone()).or_default();
        notes.write([match pick(6) {
            _ if post.is_trashed => {
                post.is_trashed = false;
                op("restore", &name)
            }
            0 | 1 if !post.draft.is_empty() => {
                post.live = post.draft;
                op("publish", &name)
            }
            2 if !post.live.is_empty() => {
                post.live = "";
                op("unpublish", &name)
            }
            3 if !post.draft.is_empty() => {
                (post.live, post.is_trashed) = ("", true);
                op("delete", &name)
            }
            _ => {
                post.draft = WORDS[pick(WORDS.len())];
                note(&name, "", post.draft)
            }
        }]);
        // Some passes of the index see one write, and some see several.
        for word in WORDS.into_iter().filter(|_| pick(6) == 0) {
            let expected = |has: &dyn Fn(&Post) -> bool| -> Vec<_> {
                posts.iter().filter(|(_, post)| has(post)).map(|(name, _)| name.clone()).collect()
            };
            let (mut drafts, mut live) = (notes.drafts(word), notes.live(word));
            drafts.sort();
            live.sort();
            assert_eq!(drafts, expected(&|post| post.draft == word && !post.is_trashed), "step {step}");
            assert_eq!(live, expected(&|post| post.live == word), "step {step}");
        }
    }
}
