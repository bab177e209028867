//! All the content at one moment, in a form that both the model and the store can give.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use annal::names::{post_address, resolve};
use annal_log_format::facts::Action;
use annal_log_format::{Id, Timestamp};
use annal_projections::{Listing, Post, Side, State, Version};
use anyhow::{Context, Result, ensure};

use crate::model::{self, Model};
use crate::work::Text;

#[derive(Default)]
pub struct Picture {
    pub drafts: BTreeMap<Id, Shown>,
    pub live: BTreeMap<Id, Shown>,
    /// By post, and by whether the plan publishes. If it does, with what.
    pub plans: BTreeMap<(Id, bool), (Timestamp, Option<Shown>)>,
    folders: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shown {
    pub address: String,
    pub folder: String,
    pub type_name: String,
    pub values: BTreeMap<String, Text>,
}

impl Picture {
    /// Both kinds leave out the `erased` posts, which a snapshot from before the erasure may or may not still show.
    pub fn of_model(model: &Model, erased: &BTreeSet<Id>) -> Self {
        let mut picture = Self { folders: model.folders().map(|f| f.folder(&f.path)).collect(), ..Self::default() };
        for post in model.posts.iter().filter(|post| !erased.contains(&post.id)) {
            let show = |version| Shown::of_model(model, post, version);
            picture.drafts.extend(post.is_present().then(|| (post.id, show(&post.draft))));
            picture.live.extend(post.live.as_ref().map(|live| (post.id, show(live))));
            for plan in &post.plans {
                let publishes = plan.action == Action::Publish;
                picture.plans.insert((post.id, publishes), (plan.when, publishes.then(|| show(&plan.pinned))));
            }
        }
        picture
    }

    pub fn of_store(state: &State, erased: &BTreeSet<Id>) -> Result<Self> {
        let mut picture = Self::default();
        for (side, shown) in [(Side::Draft, &mut picture.drafts), (Side::Live, &mut picture.live)] {
            for post in state.all_posts(side, Listing::All)?.iter().filter(|post| !erased.contains(&post.id)) {
                let version = post.on(side).context("a listing has a post from another side")?;
                let found = state.post_at(side, version.site, &version.url)?;
                ensure!(found.is_some_and(|found| found.id == post.id), "{} is not found at its URL", post.id);
                shown.insert(post.id, Shown::of_store(state, post, version, &version.folder.path)?);
            }
        }
        for planned in state.scheduled()? {
            let (post, plan) = planned?;
            if !erased.contains(&post.id) {
                let publishes = plan.action == Action::Publish;
                let pinned = &state.row(plan.version)?.post().context("a plan pins no post")?.draft;
                let shown = Shown::of_store(state, &post, pinned, &state.folder(pinned.folder.id)?.path)?;
                picture.plans.insert((post.id, publishes), (plan.when, publishes.then_some(shown)));
            }
        }
        for site in state.sites()? {
            let present = state.folder_tree(site.id, "")?.into_iter().filter(|folder| folder.deleted.is_none());
            picture.folders.extend(present.map(|folder| resolve::folder_address(&site.name, &folder.path)));
        }
        Ok(picture)
    }

    pub fn check(&self, expected: &Self) -> Result<()> {
        ensure!(self.folders == expected.folders, "folders are {:?}, not {:?}", self.folders, expected.folders);
        check_same("draft", &self.drafts, &expected.drafts)?;
        self.check_public(expected)
    }

    /// Compares only what visitors get, now and by plan.
    pub fn check_public(&self, expected: &Self) -> Result<()> {
        check_same("live version", &self.live, &expected.live)?;
        check_same("plan", &self.plans, &expected.plans)
    }
}

impl Shown {
    pub fn of_model(model: &Model, post: &model::Post, version: &model::Version) -> Self {
        Self {
            address: format!("post:{}", version.spot),
            folder: version.spot.folder(&model.folder_of(version).path),
            type_name: post.type_name.into(),
            values: model.values_of(post, version),
        }
    }

    fn of_store(state: &State, post: &Post, version: &Version, folder: &str) -> Result<Self> {
        let (site, post_type) = (state.site(version.site)?, state.post_type(post.type_id)?);
        let mut values = BTreeMap::new();
        for (slot, field) in version.slots.iter().filter_map(|slot| Some((slot, post_type.field(slot.field)?))) {
            values.insert(field.name.clone(), state.value(slot)?.as_text().context("a value is not text")?.into());
        }
        let (address, folder) = (post_address(&site.name, &version.url), resolve::folder_address(&site.name, folder));
        Ok(Self { address, folder, type_name: post_type.name.clone(), values })
    }
}

/// Names the first entry that differs.
pub fn check_same<K: Debug + Ord, V: Debug + PartialEq>(
    what: &str,
    found: &BTreeMap<K, V>,
    expected: &BTreeMap<K, V>,
) -> Result<()> {
    found.keys().chain(expected.keys()).try_for_each(|key| {
        let (found, expected) = (found.get(key), expected.get(key));
        ensure!(found == expected, "the {what} of {key:?} is\n  {found:?}\nand should be\n  {expected:?}");
        Ok(())
    })
}
