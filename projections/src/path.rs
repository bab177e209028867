//! URLs and folder paths. A folder path is empty for the root and otherwise has `/` before each name.

/// A URL without the slashes at its ends, which do not distinguish posts.
pub fn trim(url: &str) -> &str {
    url.trim_matches('/')
}

/// The folder above, or `None` for the root.
pub fn parent(path: &str) -> Option<&str> {
    path.rsplit_once('/').map(|(parent, _)| parent)
}

/// The path itself, then each folder above it, ending with the root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| parent(path))
}

pub fn depth(path: &str) -> usize {
    path.matches('/').count()
}

/// What follows `folder` in `path`, if the path is that folder or beneath it.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}
