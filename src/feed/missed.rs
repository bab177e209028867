//! What a caller with a stale digest has missed.

use annal_log_format::{Digest, Id, Position};
use annal_projections::State;
use itertools::Itertools;

use super::{Filter, Row, Rows};
use crate::content::{diff, show};
use crate::problem::Result;

/// How far back the version that a caller expected is looked for.
const SEARCHED_VERSIONS: usize = 10_000;
/// A refusal shows the latest changes, with as many of their values as fit.
const CHANGES_SHOWN: usize = 20;
const DIFF_BYTES_SHOWN: usize = 16 << 10;

/// The last event after which the thing had this digest and was not in the trash.
pub fn version_with(state: &State, id: Id, digest: Digest) -> Result<Option<Position>> {
    for position in state.history_back(id).take(SEARCHED_VERSIONS) {
        let row = state.row(position.clone()?)?;
        if show::digest(&row) == Some(digest) && !row.is_deleted() {
            return Ok(Some(position?));
        }
    }
    Ok(None)
}

/// What happened after the version with that digest. If there is none, only the latest change says anything.
pub fn missed(state: &State, id: Id, digest: Option<Digest>) -> Result<Vec<Row>> {
    let base = digest.map(|digest| version_with(state, id, digest)).transpose()?.flatten();
    let filter = Filter { diff: true, ..Filter::default() };
    let positions: Vec<_> =
        state.history_back(id).take(if base.is_some() { CHANGES_SHOWN } else { 1 }).try_collect()?;
    let (mut rows, mut room, mut changes) = (Rows::new(state, &filter), DIFF_BYTES_SHOWN, Vec::new());
    for position in positions.into_iter().take_while(|position| Some(*position) > base) {
        let Some(mut row) = rows.at(position)? else { continue };
        if let Some(diff) = &mut row.diff {
            diff::omit_above(diff, room);
            room = room.saturating_sub(diff::weight(diff));
        }
        changes.push(row);
    }
    changes.reverse();
    Ok(changes)
}
