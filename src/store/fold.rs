//! Brings the views up to the log, checking every hash on the way.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use annal_log_format::{ChainCheck, Fact, Position, RecordReader};
use annal_projections::{ReadError, Result, State, Thing, Tip};

use super::views::Views;
use crate::log::Log;

/// A layer is checkpointed once it holds this much. That bounds memory, and the work of a start after a crash.
pub(super) const LAYER_BYTES: usize = 64 << 20;

pub enum Folded {
    Whole(Tip),
    /// The log has an erasure whose bodies are still in the log or in the views.
    Erasing(BTreeSet<Position>),
}

/// Folds the commits that `views` lack, as far as the one that holds `until`.
pub fn fold(log: &Arc<dyn Log>, views: &Views, until: Position, progress: &dyn Fn(Position)) -> Result<Folded> {
    let mut tip = Tip::over(&State::new(views.snapshot()?, log.clone(), Arc::default()));
    let mut chain = ChainCheck::after(tip.head());
    let mut unfinished = None;
    if tip.position() >= until {
        return Ok(Folded::Whole(tip));
    }
    log.read(tip.position().next(), &mut |bytes| {
        let next = tip.position().next();
        let mut record = RecordReader::new(bytes).map_err(|error| (next, error))?;
        let stamp = record.stamp.clone();
        for stored in &mut record {
            let stored = stored.map_err(|error| (next, error))?;
            chain.event(&stamp, &stored)?;
            let event = stored.decode().map_err(|error| (stored.position, error))?;
            if let Some(Fact::PostErased(erasure)) = event.fact() {
                for position in erasure.positions.iter().filter(|position| **position < stored.position) {
                    if tip.row(*position)? != Thing::Gone {
                        unfinished = Some(erasure.positions.iter().copied().collect());
                        return Ok(ControlFlow::Break(()));
                    }
                }
            }
            tip.apply(&stamp, event)?;
        }
        progress(tip.position());
        if tip.position() == stamp.last && tip.weight() >= LAYER_BYTES {
            views.save(&tip, tip.head())?;
            tip = Tip::over(&tip);
            tip.rebase(views.snapshot()?);
        }
        Ok(if tip.head().position >= until { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    if let Some(positions) = unfinished {
        return Ok(Folded::Erasing(positions));
    }
    if tip.head().position < until {
        return Err(ReadError::Inconsistent(tip.position().next(), "the log ends before it"));
    }
    // Short of the head, the erasure that names a missing body may be still to come.
    if tip.head() == log.head()? {
        chain.finish()?;
    }
    Ok(Folded::Whole(tip))
}
