//! A digest depends on state alone: equal versions have one digest, and different ones never share it.

use std::collections::BTreeMap;

use annal_log_format::{Digest, FieldId, Id};
use annal_projections::{Post, State, Version};
use anyhow::{Result, ensure};

use crate::work::Text;

/// Every version seen so far.
#[derive(Default)]
pub struct Digests {
    by_content: BTreeMap<Content, Digest>,
    by_digest: BTreeMap<Digest, Content>,
}

/// The type, site and folder; the URL; the values.
type Content = ([Id; 3], String, Vec<(FieldId, Option<Text>)>);

impl Digests {
    /// Says whether this content has been seen before.
    pub fn check(&mut self, state: &State, post: &Post, version: &Version) -> Result<bool> {
        let values = version.slots.iter().map(|slot| Ok((slot.field, state.value(slot)?.as_text().map(Text::from))));
        let ids = [post.type_id, version.site, version.folder.id];
        let (content, digest) = ((ids, version.url.clone(), values.collect::<Result<_>>()?), version.digest);
        let earlier = self.by_content.insert(content.clone(), digest);
        ensure!(earlier.is_none_or(|earlier| earlier == digest), "{content:?} has had two digests");
        let holder = self.by_digest.entry(digest).or_insert_with(|| content.clone());
        ensure!(*holder == content, "{holder:?} and {content:?} share a digest");
        Ok(earlier.is_some())
    }
}
