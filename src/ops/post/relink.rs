//! Rewriting the links to posts that have moved.
//!
//! Consecutive moves share one pass, so that an index which links to them all is rewritten once.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use annal_log_format::facts::FieldKind;
use annal_log_format::{Id, Origin, Value};
use annal_projections::{Post, path};

use crate::content::links::{self, Link};
use crate::ops::{Batch, Outcome};
use crate::problem::Result;

#[derive(Default)]
pub struct Moves {
    /// By the site and path that links still use.
    posts: HashMap<(Id, String), Id>,
    /// The site that each moved post came from, which its own links are relative to.
    homes: HashMap<Id, Id>,
}

impl Moves {
    /// `post` is as it was before its move.
    pub fn add(&mut self, post: &Post) {
        if let Entry::Vacant(first_move) = self.homes.entry(post.id) {
            first_move.insert(post.draft.site);
            self.posts.insert((post.draft.site, path::trim(&post.draft.url).to_owned()), post.id);
        }
    }

    /// Adds the posts that it changes to `outcome`.
    pub fn relink(&self, batch: &mut Batch, outcome: &mut Outcome) -> Result<()> {
        let mut linking = BTreeMap::new();
        for ((_, url), moved) in &self.posts {
            for id in batch.referrers(links::id(url))? {
                linking.entry(id?).and_modify(|cause: &mut Id| *cause = *moved.min(cause)).or_insert(*moved);
            }
        }
        for (id, cause) in linking {
            let post = batch.current(id)?;
            let (post_type, mut values) = (batch.post_type(post.type_id)?, Vec::new());
            for field in
                post_type.fields_in(None).filter(|field| matches!(field.kind, FieldKind::Markdown | FieldKind::Html))
            {
                if let Some(Value::Text(text)) = post.draft.slot(field.id).map(|slot| batch.value(slot)).transpose()? {
                    let rewritten = links::rewrite(&text, field.kind, |link| self.destination(batch, &post, link))?;
                    values.push((field.id, Some(Value::Text(rewritten.into()))));
                }
            }
            outcome.add(batch.update(&post, values, None, Origin::Cascade(cause))?);
        }
        Ok(())
    }

    fn destination(&self, batch: &Batch, linking: &Post, link: &Link) -> Result<Option<String>> {
        let site = match link.site {
            Some(name) => batch.site_named(name)?.map(|site| site.id),
            None => Some(self.homes.get(&linking.id).copied().unwrap_or(linking.draft.site)),
        };
        let Some(moved) = site.and_then(|site| self.posts.get(&(site, link.path.clone()))) else { return Ok(None) };
        let target = batch.current(*moved)?;
        let (site, url) = (batch.site(target.draft.site)?, links::escaped(&target.draft.url));
        Ok(Some(match &site.url {
            _ if link.site.is_none() && linking.draft.site == site.id => url,
            Some(base) if link.site.is_none() => format!("{}{url}", base.trim_end_matches('/')),
            _ => format!("post:{}{url}", site.name),
        }))
    }
}
