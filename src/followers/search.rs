//! Keeps the search index near the head of the log, so that a search has little to wait for.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Follower, Next, Step};
use crate::problem::{Problem, Result};
use crate::store::Store;

/// Resting lets edits to one post coalesce, and leaves the cores to writes.
const LEAST_REST: Duration = Duration::from_secs(1);
const REST_PER_WORK: u32 = 9;

#[derive(Default)]
pub struct Indexer;

impl Follower for Indexer {
    fn name(&self) -> String {
        "search".into()
    }

    async fn step(&mut self, store: &Arc<Store>) -> Result<Step> {
        let (started, head, indexed) = (Instant::now(), store.state().position(), store.clone());
        let work = tokio::task::spawn_blocking(move || indexed.search.advance(&indexed, head));
        let reached = work.await.map_err(Problem::internal)??;
        // With no writes to make room for, a long catch-up goes straight on.
        let is_alone = reached < head && store.state().position() == head;
        let rest = if is_alone { Duration::ZERO } else { LEAST_REST.max(started.elapsed() * REST_PER_WORK) };
        Ok(Step { reached, next: Next::Changed { rest } })
    }
}
