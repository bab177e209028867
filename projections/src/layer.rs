use std::sync::Arc;

use annal_log_format::{Event, Position, Stamp};
use crossbeam_skiplist::SkipMap;

use crate::{IndexKey, Thing};

/// What a stretch of events added to the views, in memory.
///
/// One writer appends while any number read. Readers ignore what lies beyond their position, so none of them waits.
pub(crate) struct Layer {
    pub first: Position,
    pub steps: boxcar::Vec<Step>,
    pub index: SkipMap<IndexKey, u64>,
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
        Self { first, steps: boxcar::Vec::new(), index: SkipMap::new() }
    }

    pub fn step(&self, position: Position) -> Option<&Step> {
        self.steps.get(position.0.checked_sub(self.first.0)? as usize)
    }
}
