use annal_log_format::facts::{FieldKind, Spot};
use annal_log_format::{Id, Origin, Value};
use annal_projections::{Post, Side, Site, path};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::content::links::{self, Link};
use crate::names::{Address, resolve};
use crate::ops::{Batch, Decide, Done, Op, Outcome, Target, folder};
use crate::problem::{Problem, Result};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Move {
    /// Its new address, on this site or another
    to: Option<Address>,
    /// Its new folder. By default it stays in its own, or on another site goes to the URL's parent
    folder: Option<Address>,
    /// The child of that folder which it is to come before
    before: Option<Address>,
}

impl Op for Move {
    const NAME: &str = "post.move";
    const SUMMARY: &str =
        "Moves a draft, and rewrites links to it in other drafts. Once published, the old URL redirects.";
    const EXAMPLE: &str = r#"{"op":"post.move","address":"post:blog/hello","to":"post:blog/welcome"}"#;
}

impl Decide for Move {
    fn decide(&self, batch: &mut Batch, target: Target) -> Result<Outcome> {
        let post = target.post()?;
        let from = batch.site(post.draft.site)?;
        let (site, url) = match &self.to {
            Some(Address::Post(site, url)) => {
                (resolve::site(batch, site).map_err(|problem| problem.within("to"))?, url.clone())
            }
            Some(other) => return Err(resolve::wrong_kind(other, "post").within("to")),
            None if self.folder.is_some() || self.before.is_some() => (from.clone(), post.draft.url.parse()?),
            None => return Err(Problem::invalid("the move does not say where to", "Add `to`, `folder` or `before`.")),
        };
        let path = match &self.folder {
            Some(folder) => folder::path_in(batch, &site, folder)?,
            None if site.id == from.id => post.draft.folder.path.clone(),
            None => url.parent().to_owned(),
        };
        let (to, filing) =
            (Spot { site: site.id, url: url.to_string() }, folder::ensure(batch, site.id, &path, Origin::Direct)?);
        let mut outcome = batch.relocate(&post, to.clone(), filing.clone(), Origin::Direct)?;
        if !post.draft.is_at(&to) {
            let linking = batch.referrers(links::id(&post.draft.url))?.collect_vec();
            for id in linking {
                let linking = batch.current(id?)?;
                outcome.add(Relinking { moved: &post, from: &from, site: &site, url: &url }.apply(batch, &linking)?);
            }
            // It may link to itself.
            outcome.digest = Some(batch.current(post.id)?.draft.digest);
        }
        if let Some(next) = &self.before {
            let placed = folder::place(batch, filing.id, post.id, next).map_err(|problem| problem.within("before"))?;
            outcome.add(placed);
        }
        Ok(outcome.if_any(Done::Moved))
    }
}

struct Relinking<'a> {
    /// As it was before the move.
    moved: &'a Post,
    from: &'a Site,
    site: &'a Site,
    url: &'a str,
}

impl Relinking<'_> {
    fn apply(&self, batch: &mut Batch, post: &Post) -> Result<Outcome> {
        let post_type = batch.post_type(post.type_id)?;
        let was_on = if post.id == self.moved.id { self.from.id } else { post.draft.site };
        let mut values = Vec::new();
        for field in
            post_type.fields_in(None).filter(|field| matches!(field.kind, FieldKind::Markdown | FieldKind::Html))
        {
            let slot = post.on(Side::Draft).and_then(|draft| draft.slot(field.id));
            if let Some(Value::Text(text)) = slot.map(|slot| batch.value(slot)).transpose()? {
                let rewritten =
                    links::rewrite(&text, field.kind, |link| self.destination(link, was_on, post.draft.site));
                values.push((field.id, Some(Value::Text(rewritten.into()))));
            }
        }
        batch.update(post, values, None, Origin::Cascade(self.moved.id))
    }

    fn destination(&self, link: &Link, was_on: Id, is_on: Id) -> Option<String> {
        let is_same_site = link.site.map_or(was_on == self.from.id, |site| site == self.from.name);
        let url = links::escaped(self.url);
        (is_same_site && link.path == path::trim(&self.moved.draft.url)).then(|| match &self.site.url {
            _ if link.site.is_none() && is_on == self.site.id => url,
            Some(base) if link.site.is_none() => format!("{}{url}", base.trim_end_matches('/')),
            _ => format!("post:{}{url}", self.site.name),
        })
    }
}
