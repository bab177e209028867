//! Adds, lists and removes webhooks. [`crate::followers::webhook`] delivers to them.

use annal_log_format::{Actor, Fact, Id, facts};
use annal_projections::{State, Webhook};
use itertools::Itertools;
use reqwest::Url;
use serde::{Deserialize, Serialize};

use crate::feed;
use crate::followers::webhook::{Ledger, Secret, filter};
use crate::names::{SiteName, resolve};
use crate::problem::{Code, Problem, Result, quote};
use crate::store::Store;
use crate::time::Time;

const MAX_WEBHOOKS: usize = 100;
const URL_BYTES: usize = 2048;
const NO_SECRET: &str = "this store lacks its secret, so nothing is sent: remove it and add it again";

#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub id: Id,
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site: Option<String>,
    pub published: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Added {
    #[serde(flatten)]
    pub webhook: Summary,
    pub secret: String,
}

#[derive(Serialize, Deserialize)]
pub struct List {
    pub webhooks: Vec<Status>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    #[serde(flatten)]
    pub webhook: Summary,
    /// The events from the first undelivered change to the head.
    pub lag: u64,
    pub attempts: u32,
    pub next_attempt: Option<Time>,
    pub last_error: Option<String>,
    pub last_error_time: Option<Time>,
}

pub(super) fn add(store: &Store, actor: Actor, url: &str, site: Option<SiteName>, published: bool) -> Result<Added> {
    let site = site.map(|site| site.to_string());
    let definition = facts::Webhook { url: checked(url)?.into(), site, published_only: published };
    // The secret is saved first, so that no follower or backup meets the webhook without it.
    let (id, secret) = (Id::derive(&[b"webhook", &crate::random::<16>()?]), Secret::new()?);
    secret.save(&store.mutable, id)?;
    let committed = store.blocking_commit(actor, move |transaction| {
        Problem::check_limit("one more webhook", transaction.webhooks()?.len() + 1, MAX_WEBHOOKS, "webhooks")?;
        definition.site.as_ref().map(|site| resolve::site(transaction, site)).transpose()?;
        let summary = summarise(id, &definition);
        transaction.record(id, Fact::WebhookAdded(definition)).map(|()| summary)
    });
    if committed.as_ref().is_err_and(|problem| problem.code != Code::OutcomeUnknown) {
        Ledger::remove(&store.mutable, id)?;
    }
    Ok(Added { webhook: committed?.0, secret: secret.to_string() })
}

/// Oldest first.
pub(super) fn list(store: &Store) -> Result<List> {
    let webhooks = store.state().webhooks()?.into_iter().sorted_by_key(|webhook| webhook.at);
    Ok(List { webhooks: webhooks.map(|webhook| status(store, &webhook)).try_collect()? })
}

/// By id, or by a URL that only one has.
pub(super) fn remove(store: &Store, actor: Actor, name: String) -> Result<Summary> {
    let (removed, _) = store.blocking_commit(actor, move |transaction| {
        let removed = named(transaction, &name)?;
        transaction.record(removed.id, Fact::WebhookRemoved(())).map(|()| removed)
    })?;
    Ledger::remove(&store.mutable, removed.id)?;
    Ok(removed)
}

fn status(store: &Store, webhook: &Webhook) -> Result<Status> {
    // The ledger first, so that it cannot be ahead of the state.
    let (ledger, state) = (Ledger::load(&store.mutable, webhook.id)?, store.state());
    let page = feed::page(&state, &filter(&state, webhook)?, ledger.position(&state, webhook)?, 1)?;
    let done = page.changes.first().map_or(page.position(), |row| row.cursor.position.previous());
    let unsigned = Secret::load(&store.mutable, webhook.id)?.is_none().then(|| NO_SECRET.to_owned());
    let (error, last_error_time) = ledger.last_failure.map(|failure| (failure.error, failure.time)).unzip();
    Ok(Status {
        webhook: summarise(webhook.id, webhook),
        lag: state.position().0 - done.0,
        attempts: ledger.attempts,
        next_attempt: ledger.retry_at,
        last_error: unsigned.or(error),
        last_error_time,
    })
}

fn named(state: &State, name: &str) -> Result<Summary> {
    let (webhooks, url) = (state.webhooks()?, Url::parse(name).ok().map(String::from));
    let ids = || webhooks.iter().map(|webhook| webhook.id.to_string());
    let fix = "Give an id from `annal webhook list`.";
    let found = webhooks.iter().filter(|webhook| name.parse() == Ok(webhook.id) || url.as_ref() == Some(&webhook.url));
    match found.at_most_one() {
        Ok(Some(webhook)) => Ok(summarise(webhook.id, webhook)),
        Ok(None) => {
            Err(Problem::new(Code::NotFound, format!("there is no webhook {}", quote(name)), fix)
                .choose_from(name, ids()))
        }
        Err(_) => Err(Problem::invalid(format!("several webhooks go to {}", quote(name)), fix)),
    }
}

fn checked(text: &str) -> Result<Url> {
    Problem::check_limit("a webhook's URL", text.len(), URL_BYTES, "bytes")?;
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        Problem::invalid(format!("{} is not an HTTP URL", quote(text)), "Write it as https://host/path.")
    })?;
    if url.password().is_some() || !url.username().is_empty() {
        let fix = "Leave them out, and have the endpoint check each request's signature.";
        return Err(Problem::invalid("the URL holds credentials, which would stay in the log for good", fix));
    }
    Ok(url)
}

fn summarise(id: Id, webhook: &facts::Webhook) -> Summary {
    Summary { id, url: webhook.url.clone(), site: webhook.site.clone(), published: webhook.published_only }
}
