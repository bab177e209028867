//! Delivers the feed to webhooks: to each in order, at least once, and apart from all the others.

mod courier;
mod endpoint;
mod ledger;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use annal_log_format::Id;
use annal_projections::{State, Webhook};
use courier::Courier;
pub use ledger::{Failure, Ledger, Secret};

use super::{Follower, Next, Step, follow};
use crate::feed::Filter;
use crate::problem::Result;
use crate::store::Store;

/// Under a stream of writes, this is how long a new webhook may wait to be noticed.
const REST: Duration = Duration::from_millis(100);

/// Runs one follower for each webhook, until the store closes.
pub async fn supervise(store: Arc<Store>) {
    follow(store, Supervisor::default()).await;
}

/// The part of the feed that a webhook hears of.
pub fn filter(state: &State, webhook: &Webhook) -> Result<Filter> {
    let then = state.at(webhook.at);
    let site = webhook.site.as_ref().map(|name| crate::names::resolve::site(&then, name)).transpose()?;
    Ok(Filter { site: site.map(|site| site.id), published: webhook.published_only, ..Filter::default() })
}

#[derive(Default)]
struct Supervisor {
    running: BTreeSet<Id>,
}

impl Follower for Supervisor {
    fn name(&self) -> String {
        "webhooks".into()
    }

    async fn step(&mut self, store: &Arc<Store>) -> Result<Step> {
        let state = store.state();
        let webhooks = state.webhooks()?;
        // A courier ends by itself once its webhook is gone.
        for webhook in webhooks.iter().filter(|webhook| !self.running.contains(&webhook.id)) {
            tokio::spawn(follow(store.clone(), Courier::new(webhook.clone())));
        }
        self.running = webhooks.iter().map(|webhook| webhook.id).collect();
        Ok(Step { reached: state.position(), next: Next::Changed { rest: REST } })
    }
}
