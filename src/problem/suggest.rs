//! What a caller probably meant.

/// Names that content models use for one thing.
const SYNONYMS: &[&[&str]] = &[
    &["title", "headline", "heading", "name", "subject"],
    &["body", "text", "content", "markdown", "html", "copy"],
    &["abstract", "summary", "description", "excerpt", "teaser", "intro"],
    &["hero", "image", "cover", "picture", "photo", "thumbnail", "banner"],
    &["tags", "keywords", "labels", "topics", "categories"],
    &["author", "authors", "byline", "writer"],
    &["date", "published", "pubdate", "publishedat", "created"],
    &["q", "query", "search"],
    &["since", "cursor", "from"],
];

/// Comparing longer texts takes quadratic time and finds nothing useful.
const MAX_COMPARED_BYTES: usize = 256;

/// The candidate that is nearest by spelling or else a synonym, if any is near.
pub fn nearest<'a, T: AsRef<str>>(given: &str, candidates: &'a [T]) -> Option<&'a T> {
    if given.len() > MAX_COMPARED_BYTES {
        return None;
    }
    let (typed, given) = (given, plain(given));
    let tolerance = given.chars().count().div_ceil(3).min(4);
    let spelled = candidates
        .iter()
        .map(|candidate| (plain(candidate.as_ref()), candidate))
        .filter(|(name, _)| name.len().abs_diff(given.len()) <= 4 * tolerance)
        .map(|(name, candidate)| (strsim::osa_distance(&given, &name), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, candidate)| (*distance, strsim::osa_distance(typed, candidate.as_ref())));
    let synonyms = SYNONYMS.iter().find(|names| names.contains(&&*given)).copied().unwrap_or_default();
    let synonym = synonyms.iter().find_map(|name| candidates.iter().find(|found| plain(found.as_ref()) == *name));
    match spelled {
        Some((0 | 1, candidate)) => Some(candidate),
        _ => synonym.or(spelled.map(|(_, candidate)| candidate)),
    }
}

fn plain(name: &str) -> String {
    name.to_lowercase().replace(['_', '-', ' '], "")
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn finds_typos_and_synonyms_and_nothing_else() {
        let fields = ["TITLE", "TEXT", "ABSTRACT", "dryRun"];
        for (given, meant) in [("titel", "TITLE"), ("HEADLINE", "TITLE"), ("body", "TEXT"), ("dry_run", "dryRun")] {
            assert_eq!(nearest(given, &fields), Some(&meant));
        }
        assert_eq!(nearest("colour", &fields), None);
    }
}
