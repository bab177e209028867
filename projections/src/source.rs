//! What a [`State`](crate::State) needs from storage.

use std::ops::ControlFlow;

use annal_log_format::{Head, Position};

use crate::{IndexKey, Result};

pub type IndexEntries<'a> = Box<dyn Iterator<Item = Result<(IndexKey, u64)>> + 'a>;

/// The views as they stood after one commit. It never changes.
pub trait Checkpoint: Send + Sync {
    fn head(&self) -> Head;

    /// The last index entry at or before `key`.
    fn floor(&self, key: &[u8]) -> Result<Option<(IndexKey, u64)>>;

    /// The index entries from `key` on.
    fn entries(&self, key: &[u8]) -> Result<IndexEntries<'_>>;

    /// The encoded row of an event that the checkpoint covers.
    fn row(&self, position: Position) -> Result<Vec<u8>>;
}

/// The durable records of the log.
pub trait Records: Send + Sync {
    /// Visits records in order, starting with the one that holds event `from`.
    fn read(&self, from: Position, visit: &mut dyn FnMut(&[u8]) -> Result<ControlFlow<()>>) -> Result<()>;
}
