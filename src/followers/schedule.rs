//! Fires plans when their time comes.

use std::sync::Arc;
use std::time::Duration;

use annal_log_format::{Actor, Timestamp};
use annal_projections::State;

use super::{Follower, Next, Step};
use crate::ops::release;
use crate::problem::Result;
use crate::store::Store;

/// The system's clock can jump, so no sleep is trusted for longer than this.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);
/// Under a stream of writes, it looks for new plans only this often.
const REST: Duration = Duration::from_millis(20);

pub struct Scheduler;

impl Follower for Scheduler {
    fn name(&self) -> String {
        "schedule".into()
    }

    async fn step(&mut self, store: &Arc<Store>) -> Result<Step> {
        let wait = |state: &State| -> Result<Duration> {
            let due_in =
                next_time(state)?.map(|when| Duration::from_millis(when.0.saturating_sub(store.clock.now().0)));
            Ok(due_in.map_or(LONGEST_SLEEP, |due_in| due_in.min(LONGEST_SLEEP)))
        };
        tokio::time::sleep(wait(&store.state())?.min(REST)).await;
        fire_due(store).await?;
        let state = store.state();
        Ok(Step { reached: state.position(), next: Next::ChangedOr(wait(&state)?) })
    }
}

/// Fires every release that is due, oldest first, each as one commit.
pub async fn fire_due(store: &Arc<Store>) -> Result<()> {
    while next_time(&store.state())?.is_some_and(|when| when <= store.clock.now()) {
        store.commit(Actor::default(), release::fire_next).await?;
    }
    Ok(())
}

fn next_time(state: &State) -> Result<Option<Timestamp>> {
    Ok(state.scheduled()?.next().transpose()?.map(|(_, plan)| plan.when))
}
