//! Where two texts differ.

use std::ops::Range;
use std::time::{Duration, Instant};

use annal_log_format::Splice;
use itertools::Itertools;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};
use unicode_normalization::UnicodeNormalization;

/// Only megabytes of rewritten text take this long. What is left then counts as changed whole, which is still true.
pub const PATIENCE: Duration = Duration::from_millis(300);
/// Changes that lie closer than this within a line are one rewrite, whatever words happen to match between them.
const REWRITE_GAP_BYTES: usize = 16;
/// Scripts from here on are written without spaces, so each character stands alone.
const FIRST_UNSPACED: char = '\u{2e80}';

/// The bytes `old` of one text became the bytes `new` of the other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub fn by_line(old: &str, new: &str) -> Vec<Hunk> {
    // Most edits are small, and comparing bytes is far quicker than splitting lines.
    let (prefix, suffix) = shared_ends(old, new);
    let start = old[..prefix].rfind('\n').map_or(0, |at| at + 1);
    let tail = old[old.len() - suffix..].find('\n').map_or(0, |at| suffix - at - 1);
    let middle = Hunk { old: start..old.len() - tail, new: start..new.len() - tail };
    middle.refine(old, new, |text| text.split_inclusive('\n').collect(), Instant::now() + PATIENCE)
}

pub fn by_word(old: &str, new: &str) -> Vec<Hunk> {
    let rewrite = |first: Hunk, second: Hunk| match second.old.start - first.old.end < REWRITE_GAP_BYTES {
        true => Ok(Hunk { old: first.old.start..second.old.end, new: first.new.start..second.new.end }),
        false => Err((first, second)),
    };
    let deadline = Instant::now() + 2 * PATIENCE;
    let refine = |lines: Hunk| lines.refine(old, new, words, deadline).into_iter().coalesce(rewrite);
    by_line(old, new).into_iter().flat_map(refine).collect()
}

/// What turns `old` into `new`.
pub fn splices(old: &str, new: &str) -> Vec<Splice> {
    let splice = |hunk: Hunk| {
        let (removed, added) = (&old[hunk.old.clone()], &new[hunk.new]);
        let (prefix, suffix) = shared_ends(removed, added);
        let insert = added[prefix..added.len() - suffix].to_owned();
        Splice { offset: hunk.old.start + prefix, delete: removed.len() - prefix - suffix, insert }
    };
    by_line(old, new).into_iter().map(splice).collect()
}

/// The phrase with its accents composed or decomposed, if only that form occurs in the text.
pub fn spelled_as_in(text: &str, phrase: &str) -> String {
    let forms = [phrase.to_owned(), phrase.nfc().collect(), phrase.nfd().collect()];
    forms.into_iter().dedup().find(|form| text.contains(form)).unwrap_or_else(|| phrase.to_owned())
}

impl Hunk {
    /// The differences inside this one, in the units that `split` gives.
    fn refine(&self, old: &str, new: &str, split: fn(&str) -> Vec<&str>, deadline: Instant) -> Vec<Self> {
        let (old_tokens, new_tokens) = (split(&old[self.old.clone()]), split(&new[self.new.clone()]));
        let length = |tokens: &[&str]| tokens.iter().map(|token| token.len()).sum::<usize>();
        let (mut old_at, mut new_at, mut hunks) = (self.old.start, self.new.start, Vec::<Self>::new());
        for op in capture_diff_slices_deadline(Algorithm::Myers, &old_tokens, &new_tokens, Some(deadline)) {
            let old_end = old_at + length(&old_tokens[op.old_range()]);
            let new_end = new_at + length(&new_tokens[op.new_range()]);
            match hunks.last_mut() {
                _ if op.tag() == DiffTag::Equal => {}
                Some(last) if last.old.end == old_at => (last.old.end, last.new.end) = (old_end, new_end),
                _ => hunks.push(Self { old: old_at..old_end, new: new_at..new_end }),
            }
            (old_at, new_at) = (old_end, new_end);
        }
        hunks
    }
}

/// Words, with each space and each unspaced character on its own.
fn words(text: &str) -> Vec<&str> {
    let stands_alone = |c: char| c.is_whitespace() || c >= FIRST_UNSPACED;
    let mut words = Vec::new();
    for piece in text.split_inclusive(stands_alone) {
        let last = piece.chars().next_back().filter(|c| stands_alone(*c)).map_or(0, char::len_utf8);
        let (word, alone) = piece.split_at(piece.len() - last);
        words.extend([word, alone].into_iter().filter(|token| !token.is_empty()));
    }
    words
}

/// How many bytes two texts share at their start, and then at their end.
fn shared_ends(a: &str, b: &str) -> (usize, usize) {
    let same = |(x, y): &(u8, u8)| x == y;
    let prefix = a.floor_char_boundary(a.bytes().zip(b.bytes()).take_while(same).count());
    let suffix = a[prefix..].bytes().rev().zip(b[prefix..].bytes().rev()).take_while(same).count();
    (prefix, a.len() - a.ceil_char_boundary(a.len() - suffix))
}
