//! Text as words. Posts and queries both pass through here, so they cannot disagree.

use std::ops::Range;

use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer words are known by their start.
const WORD_BYTES: usize = 64;

/// Splits text that has been through [`fold`].
#[derive(Clone)]
pub struct Words;

pub struct WordStream<'a> {
    text: &'a str,
    token: Token,
}

/// The one spelling of all that differ only by case or Unicode form.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    // Most prose is ASCII but for a quotation mark here and there, and a space ends every combining sequence.
    let mut folded = String::with_capacity(text.len());
    for word in text.split_inclusive(' ') {
        match word.is_ascii() {
            true => folded.push_str(word),
            false => folded.push_str(&fold_unicode(word)),
        }
    }
    folded.make_ascii_lowercase();
    folded
}

fn fold_unicode(text: &str) -> String {
    // The way round through upper case joins ß with ss, ς with σ and ı with i.
    let cased = text.nfkd().flat_map(char::to_lowercase).flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    cased.nfc().collect::<String>().replace("i\u{307}", "i").replace(['\u{ad}', '\u{fe0e}', '\u{fe0f}'], "")
}

/// The words of a folded text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(next_word(text, 0), |word| next_word(text, word.end)).map(|word| clip(&text[word]))
}

pub fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || (!letter.is_ascii() && is_combining_mark(letter))
}

fn next_word(text: &str, from: usize) -> Option<Range<usize>> {
    let (offset, first) = text[from..].char_indices().find(|(_, letter)| is_in_word(*letter))?;
    let (start, rest) = (from + offset, &text[from + offset..]);
    let length = match is_unspaced(first) {
        true => first.len_utf8(),
        false => rest.find(|letter| !is_in_word(letter) || is_unspaced(letter)).unwrap_or(rest.len()),
    };
    Some(start..start + length)
}

fn clip(word: &str) -> &str {
    &word[..word.floor_char_boundary(WORD_BYTES)]
}

/// Scripts whose spaces do not mark every word. Each letter is a word, and a run of them is sought as a phrase.
fn is_unspaced(letter: char) -> bool {
    matches!(letter,
        '\u{0e00}'..='\u{0eff}'     // Thai, Lao
        | '\u{1000}'..='\u{109f}'   // Myanmar
        | '\u{1780}'..='\u{17ff}'     // Khmer
        | '\u{2e80}'..='\u{9fff}'   // Han, kana, Bopomofo
        | '\u{ac00}'..='\u{d7ff}'   // Hangul
        | '\u{f900}'..='\u{faff}'
        | '\u{20000}'..='\u{3ffff}' // rarer Han
    )
}

impl Tokenizer for Words {
    type TokenStream<'a> = WordStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> WordStream<'a> {
        WordStream { text, token: Token::default() }
    }
}

impl TokenStream for WordStream<'_> {
    fn advance(&mut self) -> bool {
        let token = &mut self.token;
        let Some(word) = next_word(self.text, token.offset_to) else { return false };
        (token.offset_from, token.offset_to) = (word.start, word.end);
        // A new token's position is one short of zero.
        token.position = token.position.wrapping_add(1);
        token.text.clear();
        token.text.push_str(clip(&self.text[word]));
        true
    }

    fn token(&self) -> &Token {
        &self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.token
    }
}
