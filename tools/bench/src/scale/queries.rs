//! The everyday calls, each on posts chosen at random so that caches help no more than they would.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::sheet::Sheet;
use super::store::{Store, address, folder, topic};
use crate::annal::{Annal, batch, edit_op};
use crate::http::{Request, require, strings_at};
use crate::load::{Speed, hold, timed};
use crate::report::rate;

pub const SAMPLES: usize = 200;
const MEDIAN_TARGET: Duration = Duration::from_millis(10);
/// A slow query gets fewer samples rather than holding up the run.
const MAX_QUERY_TIME: Duration = Duration::from_secs(10);
const FIND_PAGE: usize = 100;
const FEED_PAGE: usize = 1000;

/// A call, and text that its reply must hold.
pub struct Probe(Request, String);

impl Probe {
    pub fn new(annal: &Annal, operation: &str, arguments: &Value, expected: &str) -> Self {
        Self(annal.request(operation, &arguments.to_string()), expected.to_owned())
    }
}

pub async fn measure(store: &Store, sheet: &Sheet) {
    let annal = &store.annal;
    let query = async |what: &str, operation: &str, expected: &str, arguments: &dyn Fn(usize) -> Value| {
        let probe = |number| Probe::new(annal, operation, &arguments(number), expected);
        sheet.attempt(what, median(annal, what, store.random_posts(SAMPLES).into_iter().map(probe), sheet).await);
    };
    let point = |number: usize| &store.cursors[number % store.cursors.len()];
    // Nothing follows the last point.
    let earlier = |number: usize| store.cursors.split_last().and_then(|(_, rest)| rest.get(number % rest.len().max(1)));
    let (body, title) = ("A short note", "Post title");

    query("Read", "read", body, &|n| json!({"address": address(n)})).await;
    query("Read with `at`", "read", body, &|n| json!({"address": address(n), "at": point(n)})).await;
    query("One post's history", "changes", "post.created", &|n| json!({"address": address(n), "since": "start"})).await;
    let page = |n| json!({"since": earlier(n).map_or("start", String::as_str), "limit": FEED_PAGE});
    query("A feed page of 1,000", "changes", "post:bench/", &page).await;
    query("`find` 100 by site", "find", title, &|_| json!({"site": "bench", "limit": FIND_PAGE})).await;
    query("`find` 100 by type", "find", title, &|_| json!({"type": "Post", "limit": FIND_PAGE})).await;
    query("`find` 100 by folder", "find", title, &|n| json!({"folder": folder(n), "limit": FIND_PAGE})).await;
    query("`find` 100 by `q`", "find", title, &|n| json!({"q": topic(n), "limit": FIND_PAGE})).await;
    query("`context`", "context", "bench", &|_| json!({"site": "bench"})).await;
    sheet.attempt("Guarded edit", guarded_edits(store, sheet).await);
}

/// Sends the probes one at a time, and judges their median.
pub async fn median(annal: &Annal, what: &str, probes: impl Iterator<Item = Probe>, sheet: &Sheet) -> Result<()> {
    let mut connection = annal.agent.connect().await?;
    let (mut latencies, start) = (Vec::new(), Instant::now());
    for Probe(request, expected) in probes.take_while(|_| start.elapsed() < MAX_QUERY_TIME) {
        let (reply, took) = timed(connection.send(&request)).await?;
        require(reply, &expected)?;
        latencies.push(took);
    }
    sheet.median(what, Speed::new(latencies.len() as f64 / start.elapsed().as_secs_f64(), latencies)?, MEDIAN_TARGET);
    Ok(())
}

/// Reads all over the store, which fills the server's caches.
pub async fn crowd(store: &Store, sheet: &Sheet) -> Result<()> {
    let speed = hold(&store.annal.agent, 16, MAX_QUERY_TIME, async |lane| {
        let address = address(lane.draw(store.posts));
        let request = store.annal.request("read", &format!(r#"{{"address":"{address}"}}"#));
        require(lane.connection.send(&request).await?, &address)?;
        Ok(Some(1))
    });
    sheet.note("Random reads, 16 connections", rate(speed.await?.per_second));
    Ok(())
}

async fn guarded_edits(store: &Store, sheet: &Sheet) -> Result<()> {
    let (annal, mut probes) = (&store.annal, Vec::new());
    for address in store.random_posts(SAMPLES).into_iter().map(address) {
        let post = annal.agent.once(&annal.request("read", &json!({"address": address}).to_string())).await?;
        let digest = strings_at(&post, "digest").pop().context("a read gave no digest")?;
        let edit = batch(&[edit_op(&address, &store.new_title(), &digest)]);
        probes.push(Probe(annal.request("write", &edit), "\"updated\"".to_owned()));
    }
    median(annal, "Guarded edit", probes.into_iter(), sheet).await
}
