//! Finding and reading the Markdown files of a folder.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use annal_projections::path::trim;
use walkdir::{DirEntry, WalkDir};

use super::page::Page;
use super::{Note, Progress, in_file};
use crate::limits;
use crate::problem::{Code, Problem, Result, quote};

const EXTENSIONS: [&str; 4] = ["md", "markdown", "mdown", "mkd"];
const DRAFTS_FOLDER: &str = "_drafts";

/// Reads every file, in order of name, and refuses with the faults of them all.
pub fn read(root: &Path, notes: &mut Vec<Note>, progress: Progress) -> Result<Vec<Page>> {
    let metadata = fs::metadata(root).map_err(|error| unreadable(root, &error))?;
    let base = if metadata.is_dir() { root } else { root.parent().unwrap_or(root) };
    let (mut pages, mut problems) = (Vec::new(), Vec::new());
    let files = find(root, base, notes, &mut problems);
    for (done, path) in files.iter().enumerate() {
        progress(done, files.len());
        match read_page(base, path, notes) {
            Ok(page) => pages.push(page),
            Err(problem) => problems.push(problem),
        }
    }
    problems.extend(shared_urls(&pages));
    Problem::all(problems)?;
    if pages.is_empty() {
        let title = format!("there is no Markdown at {}", quote(&root.to_string_lossy()));
        return Err(Problem::invalid(title, "Name a file that ends in .md or .markdown, or a folder that has some."));
    }
    Ok(pages)
}

fn find(root: &Path, base: &Path, notes: &mut Vec<Note>, problems: &mut Vec<Problem>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_content) {
        match entry {
            Err(error) => {
                let path = error.path().unwrap_or(root).to_owned();
                problems.push(unreadable(&path, &error.into()));
            }
            // A link could lead anywhere on this machine.
            Ok(link) if link.depth() > 0 && link.path_is_symlink() => {
                if is_markdown(link.path()) || link.path().is_dir() {
                    notes.push(Note::new(&name(base, link.path()), "it is a link, and was left out"));
                }
            }
            Ok(file) if is_markdown(file.path()) && file.path().is_file() => files.push(file.into_path()),
            Ok(_) => {}
        }
    }
    files
}

fn is_content(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    entry.depth() == 0 || !(name.as_encoded_bytes().starts_with(b".") || name == "node_modules")
}

fn is_markdown(path: &Path) -> bool {
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// A file's path from the folder, with `/` between its parts.
fn name(base: &Path, path: &Path) -> String {
    path.strip_prefix(base).unwrap_or(path).iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

fn read_page(base: &Path, path: &Path, notes: &mut Vec<Note>) -> Result<Page> {
    let (file, mut bytes) = (name(base, path), Vec::new());
    if path.strip_prefix(base).unwrap_or(path).to_str().is_none() {
        return Err(in_file(Problem::invalid("its name is not UTF-8", "Rename it."), &file, None));
    }
    let read = File::open(path).and_then(|opened| opened.take(limits::POST_BYTES as u64 + 1).read_to_end(&mut bytes));
    let length = read.map_err(|error| unreadable(path, &error))?;
    Problem::check_limit("the file", length, limits::POST_BYTES, "bytes").map_err(|too| in_file(too, &file, None))?;
    let mut page = Page::parse(file, &bytes, notes)?;
    page.is_draft |= base.ends_with(DRAFTS_FOLDER) || page.file.split('/').any(|part| part == DRAFTS_FOLDER);
    Ok(page)
}

fn shared_urls(pages: &[Page]) -> impl Iterator<Item = Problem> {
    let mut holders = HashMap::new();
    pages.iter().filter_map(move |page| {
        let first = *holders.entry(trim(&page.url)).or_insert(&page.file);
        (*first != page.file).then(|| {
            let title = format!("its URL {} is also that of {}", quote(&page.url), quote(first));
            let fix = "Rename one of the two, or give it a `url` of its own.";
            in_file(Problem::new(Code::Occupied, title, fix), &page.file, None)
        })
    })
}

fn unreadable(path: &Path, error: &io::Error) -> Problem {
    let problem = Problem::invalid(format!("it cannot be read: {error}"), "Check the path and its permissions.");
    in_file(problem, &path.to_string_lossy(), None)
}
