use std::ops::Bound;
use std::sync::{Arc, OnceLock};

use annal_log_format::{Event, Position, Stamp};
use crossbeam_skiplist::SkipMap;
use foldhash::fast::RandomState;

use crate::keys::{Key, unstamp};
use crate::{IndexKey, Thing};

/// Below this, searching the sorted entries costs less than keeping a hash table does.
const HASHED_ENTRIES: usize = 4096;

/// What a stretch of events added to the views, in memory.
///
/// One writer appends while any number read. Readers ignore what lies beyond their position, so none of them waits.
pub(crate) struct Layer {
    pub first: Position,
    pub steps: boxcar::Vec<Step>,
    pub index: SkipMap<IndexKey, u64>,
    /// Each key's last version, which is what nearly every lookup wants. A small layer does without.
    latest: OnceLock<papaya::HashMap<IndexKey, (Position, u64), RandomState>>,
}

/// An event and the row that it made.
#[derive(Clone)]
pub(crate) struct Step {
    pub stamp: Arc<Stamp>,
    pub event: Arc<Event>,
    pub thing: Thing,
}

impl Layer {
    pub fn new(first: Position) -> Self {
        Self { first, steps: boxcar::Vec::new(), index: SkipMap::new(), latest: OnceLock::new() }
    }

    /// The versions of one key must come in order.
    pub fn put(&self, stamped: IndexKey, value: u64) {
        let note = |latest: &papaya::HashMap<_, _, _>, stamped: &[u8], value| {
            let (key, position) = unstamp(stamped);
            latest.pin().insert(IndexKey::from_slice(key), (position, value));
        };
        if self.latest.get().is_none() && self.index.len() >= HASHED_ENTRIES {
            let latest = papaya::HashMap::default();
            self.index.iter().for_each(|entry| note(&latest, entry.key(), *entry.value()));
            self.latest.get_or_init(|| latest);
        }
        self.latest.get().into_iter().for_each(|latest| note(latest, &stamped, value));
        self.index.insert(stamped, value);
    }

    /// The last version of a key at or before `position`.
    pub fn version(&self, key: &Key, position: Position) -> Option<(Position, u64)> {
        match self.latest.get().map(|latest| latest.pin().get(&key.0).copied()) {
            Some(found) if found.is_none_or(|(at, _)| at <= position) => found,
            _ if self.index.is_empty() => None,
            _ => self
                .index
                .upper_bound(Bound::Included(&key.at(position)))
                .and_then(|entry| key.version(entry.key(), *entry.value())),
        }
    }

    pub fn step(&self, position: Position) -> Option<&Step> {
        self.steps.get(position.0.checked_sub(self.first.0)? as usize)
    }
}
