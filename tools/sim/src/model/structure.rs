//! The ops on folders and types.

use annal::ops::Done;
use annal::problem::Code;

use super::batch::Attempt;
use super::{BODY, Folder, Model, Post, Version};
use crate::work::{Name, Spot};

impl Model {
    /// Makes it, or brings it back from the trash, with those above it.
    pub(super) fn ensure_folder(&mut self, spot: &Spot) -> usize {
        self.ensure_parent(spot);
        let index = *self.paths.entry(spot.clone()).or_insert_with(|| {
            self.folders.push(Folder { spot: spot.clone(), is_trashed: false });
            self.folders.len() - 1
        });
        self.folders[index].is_trashed = false;
        index
    }

    fn ensure_parent(&mut self, spot: &Spot) {
        if let Some((parent, _)) = spot.path.rsplit_once('/') {
            self.ensure_folder(&spot.beside(parent));
        }
    }

    fn has_folder(&self, spot: &Spot) -> bool {
        self.folders().any(|folder| folder == spot)
    }

    fn any_within<'a>(&self, folder: &Spot, mut versions: impl Iterator<Item = &'a Version>) -> bool {
        versions.any(|version| self.folder_of(version).is_within(folder))
    }
}

impl Attempt {
    pub(super) fn move_folder(&mut self, from: &Spot, to: &Spot) -> Option<Done> {
        if from == to && self.model.has_folder(from) {
            return Some(Done::Unchanged);
        }
        self.alter_folder(from)?;
        self.refuse_if(to.is_within(from), Code::InvalidArguments);
        self.refuse_if(self.model.has_folder(to), Code::Occupied);
        self.model.ensure_parent(to);
        let tree: Vec<_> = self.model.paths.extract_if(.., |spot, _| spot.is_within(from)).collect();
        for (old, index) in tree {
            let new = to.beside(&old.path.replacen(&from.path, &to.path, 1));
            self.model.folders[index].spot = new.clone();
            self.model.paths.insert(new, index);
        }
        Some(Done::Moved)
    }

    pub(super) fn delete_folder(&mut self, folder: &Spot) -> Option<Done> {
        self.alter_folder(folder)?;
        for index in 0..self.model.posts.len() {
            let post = &self.model.posts[index];
            if post.is_present() && self.model.folder_of(&post.draft).is_within(folder) {
                self.trash(index);
            }
        }
        let live = self.model.posts.iter().flat_map(|post| &post.live);
        self.refuse_if(self.model.any_within(folder, live), Code::Referenced);
        self.model.folders.iter_mut().for_each(|inner| inner.is_trashed |= inner.spot.is_within(folder));
        self.needs_confirm = true;
        Some(Done::Deleted)
    }

    pub(super) fn upsert_type(&mut self, name: Name, extras: &[(Name, Option<Name>)]) -> Option<Done> {
        let old = self.model.types.get(name).cloned().unwrap_or_default();
        let mut new = vec![Some("title"), Some("body")];
        new.resize(old.len().max(BODY + 1), None);
        let number = |name| old.iter().position(|field| *field == Some(name));
        for &(name, was) in extras {
            match (number(name), was) {
                (Some(kept), _) => new[kept] = Some(name),
                (None, Some(was)) => new[self.require(number(was), Code::UnknownField)?] = Some(name),
                (None, None) => new.push(Some(name)),
            }
        }
        self.model.types.insert(name, new.clone());
        let only_adds = old.iter().zip(&new).all(|(was, is)| was == is);
        self.affects_visitors(!only_adds && self.model.posts.iter().any(|p| p.type_name == name && p.is_public()));
        let loses = |version: &Version| version.values.keys().any(|&f| old[f].is_some() && new[f].is_none());
        let is_stripped = |post: &Post| {
            post.type_name == name && post.is_present() && post.live.iter().chain([&post.draft]).any(loses)
        };
        for index in 0..self.model.posts.len() {
            if is_stripped(&self.model.posts[index]) {
                let was_published = self.model.posts[index].is_published();
                self.strip(index);
                self.needs_confirm = true;
                let post = &mut self.model.posts[index];
                if was_published {
                    post.go_live(post.draft.clone());
                }
            }
        }
        Some(match old {
            _ if old.is_empty() => Done::Created,
            _ if old == new => Done::Unchanged,
            _ => Done::Updated,
        })
    }

    fn alter_folder(&mut self, folder: &Spot) -> Option<()> {
        let public = self.model.posts.iter().flat_map(|post| post.plans.iter().map(|p| &p.pinned).chain(&post.live));
        self.affects_visitors(self.model.any_within(folder, public));
        self.require(self.model.has_folder(folder).then_some(()), Code::NotFound)
    }
}
