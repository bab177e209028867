//! What an import did.

use serde::{Deserialize, Serialize};

use super::batches::Plan;
use super::page::Page;
use crate::names::{Name, SiteName};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub site: SiteName,
    #[serde(rename = "type")]
    pub type_name: Name,
    /// False for a dry run.
    pub committed: bool,
    pub batches: usize,
    pub files: usize,
    pub created: usize,
    pub updated: usize,
    pub unchanged: usize,
    /// Posts that went live, or whose live version changed.
    pub published: usize,
    /// Files that are marked as drafts.
    pub drafts: usize,
    pub cursor: String,
    /// None if nothing was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    pub notes: Vec<Note>,
}

/// Something about a file that its author may not expect.
#[derive(Serialize)]
pub struct Note {
    pub file: String,
    pub note: String,
}

/// The reply to a `write`.
#[derive(Deserialize)]
pub struct Written {
    cursor: String,
    run: Option<String>,
    results: Vec<OpResult>,
}

#[derive(Deserialize)]
struct OpResult {
    op: String,
    outcome: String,
    #[serde(default)]
    ignored: Vec<String>,
}

impl Report {
    pub(super) fn new(plan: &Plan, batches: usize, notes: Vec<Note>) -> Self {
        Self {
            site: plan.options.site.clone(),
            type_name: plan.type_name.clone(),
            committed: !plan.options.dry_run,
            batches,
            files: plan.pages.len(),
            created: 0,
            updated: 0,
            unchanged: 0,
            published: 0,
            drafts: plan.pages.iter().filter(|page| page.is_draft).count(),
            cursor: String::new(),
            run: None,
            notes,
        }
    }

    /// `owners` has the page of each op.
    pub(super) fn add(&mut self, written: Written, owners: &[Option<&Page>]) {
        self.cursor = written.cursor;
        if self.committed && written.results.iter().any(|result| result.outcome != "unchanged") {
            self.run = written.run;
        }
        for (result, owner) in written.results.iter().zip(owners) {
            match (result.op.as_str(), result.outcome.as_str()) {
                ("post.upsert", "created") => self.created += 1,
                ("post.upsert", "unchanged") => self.unchanged += 1,
                ("post.upsert", _) => self.updated += 1,
                ("post.publish", "published") => self.published += 1,
                _ => {}
            }
            if let Some(page) = owner.filter(|_| !result.ignored.is_empty()) {
                let kept = result.ignored.join(" and ");
                self.notes.push(Note::new(&page.file, format!("its post exists, and keeps the {kept} that it has")));
            }
        }
    }
}

impl Note {
    pub(super) fn new(file: &str, note: impl Into<String>) -> Self {
        Self { file: file.to_owned(), note: note.into() }
    }
}
