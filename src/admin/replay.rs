//! Folds the log afresh, and compares the result with the views in use.

use std::sync::Arc;

use annal_log_format::{Cursor, Hash, Id, Position};
use annal_projections::State;
use itertools::{EitherOrBoth, Itertools};
use serde::{Deserialize, Serialize};

use super::{Meter, Progress};
use crate::names::Point;
use crate::problem::{Code, Problem, Result};
use crate::store::{Folded, Scratch, Store, Views, fold};

#[derive(Serialize, Deserialize)]
pub struct Replayed {
    pub events: Position,
    pub cursor: Cursor,
    pub root: Hash,
    /// Whether the views in use agree. Only at the head.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matches: Option<bool>,
}

pub(super) fn replay(store: &Store, reader: Id, to: Option<Point>, progress: &dyn Fn(Progress)) -> Result<Replayed> {
    let _no_erasure = store.maintenance.lock();
    let live = store.state();
    let end = to.map_or(Ok(live.position()), |to| to.state(&live, reader).map(|state| state.position()))?;
    let is_head = end == live.position();
    // The comparison is a second pass over the events.
    let meter = Meter::new(if is_head { 2 * end.0 } else { end.0 }, progress);
    let scratch = Scratch::replay(&store.data)?;
    let views = Views::empty(Arc::new(scratch.folder("")?))?;
    let Folded::Whole(fresh) = fold(&store.log, &views, end, &|position| meter.reach(position.0))? else {
        let fix = "Make room on the data folder's disk, or repair it. The erasure then finishes by itself.";
        return Err(Problem::new(Code::StorageUnavailable, "an erasure has not finished", fix));
    };
    let matches = is_head.then(|| agree(&fresh, &live, &meter)).transpose()?;
    Ok(Replayed { events: end, cursor: fresh.head().cursor(), root: fresh.root()?, matches })
}

/// The root follows from the index and the rows, so it needs no comparison of its own.
fn agree(fresh: &State, live: &State, meter: &Meter) -> Result<bool> {
    for pair in fresh.all_entries()?.zip_longest(live.all_entries()?) {
        let EitherOrBoth::Both(fresh, live) = pair else { return Ok(false) };
        if fresh? != live? {
            return Ok(false);
        }
    }
    let end = live.position().0;
    for position in (1..=end).map(Position) {
        if fresh.row(position)? != live.row(position)? {
            return Ok(false);
        }
        meter.reach(end + position.0);
    }
    Ok(fresh.head() == live.head())
}
