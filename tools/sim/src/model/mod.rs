//! What the store should do, in plain vectors and maps. A batch works on a copy, and there is no log, index or cache.

mod batch;
mod posts;
mod release;
mod structure;

use std::collections::{BTreeMap, BTreeSet};

use annal_log_format::facts::Action;
use annal_log_format::{Digest, Id, Timestamp};
pub use batch::{Confirm, Refusal, Verdict};

use crate::work::{Name, Op, Spot, Text, User};

/// Fields are numbered within their type, and these two come first.
const TITLE: usize = 0;
const BODY: usize = 1;

#[derive(Clone, Default)]
pub struct Model {
    pub posts: Vec<Post>,
    /// The time of the last commit.
    pub time: Timestamp,
    /// The name of each field that a type has ever had, or `None` once it is removed.
    types: BTreeMap<Name, Vec<Option<Name>>>,
    folders: Vec<Folder>,
    /// The folder that each path names. It may be in the trash.
    paths: BTreeMap<Spot, usize>,
    receipts: BTreeMap<(User, String), Receipt>,
    /// Counts ops, to put them in order.
    tick: u64,
}

#[derive(Clone)]
pub struct Post {
    /// The store chooses these two, and the model is told.
    pub id: Id,
    pub digest: Digest,
    pub type_name: Name,
    pub draft: Version,
    pub live: Option<Version>,
    pub plans: Vec<Plan>,
    /// The tick at which it was deleted.
    pub trashed: Option<u64>,
    pub is_erased: bool,
    /// The titles that it has had and no other post has.
    pub secrets: Vec<Text>,
    /// Who wrote each value, or `None` if several did.
    authors: BTreeMap<usize, Option<User>>,
    /// Who has changed the draft since it was live.
    editors: BTreeSet<User>,
}

#[derive(Clone, PartialEq)]
pub struct Version {
    pub spot: Spot,
    folder: usize,
    values: BTreeMap<usize, Text>,
}

#[derive(Clone)]
pub struct Plan {
    pub action: Action,
    pub when: Timestamp,
    pub pinned: Version,
    /// The tick at which its batch began.
    release: u64,
}

#[derive(Clone)]
struct Folder {
    spot: Spot,
    is_trashed: bool,
}

#[derive(Clone)]
struct Receipt {
    ops: Vec<Op>,
    time: Timestamp,
    reply: Text,
}

impl Model {
    /// An empty store that was created at this time.
    pub fn new(time: Timestamp) -> Self {
        Self { time, ..Self::default() }
    }

    /// Those that are not in the trash.
    pub fn folders(&self) -> impl Iterator<Item = &Spot> {
        self.folders.iter().filter(|folder| !folder.is_trashed).map(|folder| &folder.spot)
    }

    pub fn folder_of(&self, version: &Version) -> &Spot {
        &self.folders[version.folder].spot
    }

    /// A type's fields beside `title` and `body`.
    pub fn extra_fields(&self, type_name: Name) -> Vec<Name> {
        self.types[type_name][BODY + 1..].iter().flatten().copied().collect()
    }

    /// By name, without the values of fields that the type has lost.
    pub fn values_of(&self, post: &Post, version: &Version) -> BTreeMap<String, Text> {
        let names = &self.types[post.type_name];
        version.values.iter().filter_map(|(field, text)| Some((names[*field]?.into(), text.clone()))).collect()
    }

    pub fn erase(&mut self, index: usize, now: Timestamp) {
        let post = &mut self.posts[index];
        (post.is_erased, post.live, post.plans, self.time) = (true, None, Vec::new(), now);
    }

    fn draft_at(&self, spot: &Spot) -> Option<usize> {
        self.posts.iter().position(|post| post.is_present() && post.draft.spot == *spot)
    }

    fn live_at(&self, spot: &Spot) -> impl Iterator<Item = usize> {
        (0..self.posts.len()).filter(move |index| self.posts[*index].live.as_ref().is_some_and(|v| v.spot == *spot))
    }
}

impl Post {
    pub fn is_present(&self) -> bool {
        self.trashed.is_none() && !self.is_erased
    }

    pub fn body(&self) -> Option<&Text> {
        self.draft.values.get(&BODY)
    }

    fn is_public(&self) -> bool {
        self.live.is_some() || !self.plans.is_empty()
    }

    fn is_published(&self) -> bool {
        self.live.as_ref() == Some(&self.draft)
    }
}
