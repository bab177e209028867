//! A copy of the posts that is kept from the feed's rows alone.

use std::collections::{BTreeMap, BTreeSet};

use annal::content::diff::Change;
use annal::feed::Row;
use annal_log_format::Id;
use anyhow::{Context, Result, bail, ensure};

use crate::picture::{Shown, check_same};
use crate::work::Text;

/// The other fields can be renamed, which a row of the post does not tell.
const FIELDS: [&str; 2] = ["title", "body"];

#[derive(Default)]
pub struct Mirror(BTreeMap<Id, Shown>);

impl Mirror {
    /// `is_live` if it mirrors what visitors get, and not the drafts.
    pub fn apply(&mut self, row: &Row, is_live: bool, erased: &BTreeSet<Id>) -> Result<()> {
        let Some(kind) = row.kind.strip_prefix("post.") else { return Ok(()) };
        if row.erased.or(row.left).is_some() || kind == "deleted" || is_live && kind == "unpublished" {
            self.0.remove(&row.id);
            return Ok(());
        }
        // What is left of an erased post's history may have gaps.
        if erased.contains(&row.id) || !is_live && !["created", "updated", "moved", "restored"].contains(&kind) {
            return Ok(());
        }
        let post = self.0.entry(row.id).or_default();
        (post.address, post.type_name) = (row.address.clone(), row.type_name.clone().context("a row has no type")?);
        post.folder = row.folder.clone().unwrap_or_else(|| post.folder.clone());
        for (name, change) in row.diff.iter().flatten().filter(|(name, _)| FIELDS.contains(&name.as_str())) {
            let old = post.values.remove(name);
            let new = match change {
                Change::Values { from, to } => {
                    ensure!(from.as_str() == old.as_deref(), "{name} changes from {from}, but was {old:?}");
                    to.as_str().map(Text::from)
                }
                Change::Patch { patch } => Some(patched(&old.context("a patch has nothing to apply to")?, patch)?),
                Change::Omitted { .. } => bail!("a small change was left out"),
            };
            post.values.extend(new.map(|text| (name.clone(), text)));
        }
        Ok(())
    }

    /// `excused` are erased posts that it may not have heard of yet.
    pub fn check(&self, mut expected: BTreeMap<Id, Shown>, excused: &BTreeSet<Id>) -> Result<()> {
        expected.values_mut().for_each(|post| post.values.retain(|name, _| FIELDS.contains(&name.as_str())));
        let mut posts = self.0.clone();
        posts.retain(|id, _| !excused.contains(id));
        check_same("mirror", &posts, &expected)
    }
}

/// Applies a unified diff to a text of whole lines.
fn patched(text: &str, patch: &str) -> Result<Text> {
    let (mut old, mut new) = (text.split_inclusive('\n').enumerate().peekable(), String::new());
    for line in patch.split_inclusive('\n') {
        match line.split_at(1) {
            ("@", header) => {
                let start: usize = header.split(['-', ',', ' ']).nth(2).context("a hunk has no start")?.parse()?;
                new.extend(std::iter::from_fn(|| old.next_if(|(index, _)| index + 1 < start).map(|(_, line)| line)));
            }
            ("+", added) => new += added,
            (sign, line) => {
                ensure!(old.next().is_some_and(|(_, found)| found == line), "a patch does not fit at {line:?}");
                new += if sign == "-" { "" } else { line };
            }
        }
    }
    new.extend(old.map(|(_, line)| line));
    Ok(new.into())
}
