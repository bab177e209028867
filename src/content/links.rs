//! Links from Markdown and HTML to posts: `/path` within a site, and `post:<site>/<path>` across sites.

use std::ops::Range;

use annal_log_format::Id;
use annal_log_format::facts::FieldKind;
use annal_projections::path;
use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use pulldown_cmark::{Event, Parser, Tag};

use crate::names::composed;
use crate::problem::Result;

/// What comes just before a link's destination.
const OPENERS: [&str; 5] = ["](", "](<", "]: ", "href=\"", "href='"];
/// What would end a destination, or be misread in one.
const ESCAPED: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'\'').add(b'(').add(b')').add(b'<').add(b'>').add(b'%').add(b'&');

pub struct Link<'a> {
    /// The destination, without its query or fragment.
    pub range: Range<usize>,
    pub site: Option<&'a str>,
    /// Decoded, and without the slashes at its ends.
    pub path: String,
}

/// Stands for a path in the index of references, so that a move finds the texts that link to it.
pub fn id(url: &str) -> Id {
    Id::derive(&[b"link", path::trim(url).as_bytes()])
}

/// The ids of all that a text may link to. Telling links from code costs more, and is left to [`rewrite`].
pub fn index(text: &str) -> Vec<Id> {
    candidates(text).map(|link| id(&link.path)).sorted_unstable().dedup().collect()
}

/// Replaces each destination for which `replacement` gives another. Code samples stay as they are.
pub fn rewrite(text: &str, kind: FieldKind, replacement: impl Fn(&Link) -> Result<Option<String>>) -> Result<String> {
    let is_code = |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    let markdown = if kind == FieldKind::Markdown { text } else { "" };
    let code = Parser::new(markdown).into_offset_iter().filter(|(event, _)| is_code(event));
    let mut code = code.map(|(_, range)| range).peekable();
    let (mut rewritten, mut copied) = (String::new(), 0);
    for link in candidates(text) {
        while code.next_if(|range| range.end <= link.range.start).is_some() {}
        let is_free = code.peek().is_none_or(|range| range.start > link.range.start);
        if let Some(new) = replacement(&link)?.filter(|_| is_free) {
            rewritten.push_str(&text[copied..link.range.start]);
            rewritten.push_str(&new);
            copied = link.range.end;
        }
    }
    Ok(rewritten + &text[copied..])
}

pub fn escaped(url: &str) -> String {
    utf8_percent_encode(url, ESCAPED).to_string()
}

fn candidates(text: &str) -> impl Iterator<Item = Link<'_>> {
    let mut scanned = 0;
    memchr::memchr2_iter(b'/', b':', text.as_bytes()).filter_map(move |at| {
        let start = if text[at..].starts_with(':') { text[..at].strip_suffix("post")?.len() } else { at };
        let opener = OPENERS.iter().find(|opener| start >= scanned && text[..start].ends_with(**opener))?;
        let is_bare = opener.ends_with(['(', ' ']);
        let ends = |c: char| "\"'<>?#\r\n".contains(c) || (is_bare && (c == ')' || c.is_whitespace()));
        let longest = &text[start..text.floor_char_boundary(start + 3 * crate::limits::ADDRESS_BYTES)];
        let target = longest.split(ends).next()?;
        scanned = start + target.len();
        let (site, url) = match target.strip_prefix("post:") {
            Some(rest) => rest.split_once('/').map(|(site, url)| (Some(site), url))?,
            None if target.starts_with("//") => return None,
            None => (None, target),
        };
        let path = composed(path::trim(&percent_decode_str(url).decode_utf8().ok()?)).into_owned();
        Some(Link { range: start..start + target.len(), site, path })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewrites_links_but_not_code_prose_or_longer_paths() {
        let text = |to| {
            format!(
                "[a]({to}#x) <a href=\"{to}\">/old</a> `[b](/old)` [c](/older) [d](//old)\n\n[e]: {to}\n\n    [f](/old)\n"
            )
        };
        let moved = |link: &Link| Ok((link.path == "old").then(|| "/new".to_owned()));
        assert_eq!(rewrite(&text("/old/"), FieldKind::Markdown, moved).unwrap(), text("/new"));
        assert_eq!(index("[a](/caf%C3%A9) [b](post:s/cafe\u{301}/)"), [id("/café")]);
    }
}
