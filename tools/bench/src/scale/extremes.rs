//! Single things that are very large: one post's history, and one folder.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::queries::{Probe, SAMPLES, median};
use super::sheet::Sheet;
use super::store::{BATCH_OPS, Store};
use crate::annal::{Position, batch, edit_op, parse};
use crate::http::require;
use crate::load::{hold, timed};
use crate::report::{count, rate, time};

const MAX_EDITING_TIME: Duration = Duration::from_secs(600);

/// Each version is a commit of its own, since edits within one batch might be folded together.
pub async fn versions(store: &Store, versions: usize, sheet: &Sheet) -> Result<()> {
    let (annal, address) = (&store.annal, "post:bench/much-edited");
    store.write(&[store.create_op(address, 0)], "created").await?;
    let (made, history) = (Cell::new(1), RefCell::new(Vec::new()));
    let speed = hold(&annal.agent, 1, MAX_EDITING_TIME, async |lane| {
        if made.get() == versions {
            return Ok(None);
        }
        let title = store.new_title();
        let reply = lane.connection.send(&annal.request("write", &batch(&[edit_op(address, &title, "any")]))).await?;
        require(reply, "\"updated\"")?;
        if made.replace(made.get() + 1) % versions.div_ceil(SAMPLES) == 0 {
            history.borrow_mut().push((parse::<Position>(reply)?.cursor, format!("\"{title}\"")));
        }
        Ok(Some(1))
    })
    .await?;
    let what = |call: &str| format!("A post with {} versions: {call}", count(made.get()));
    sheet.note(&what("writing them, 1 connection"), format!("{} (p99 {})", rate(speed.per_second), time(speed.p99)));

    let history = history.into_inner();
    let reads = history.iter().map(|_| Probe::new(annal, "read", &json!({"address": address}), address));
    median(annal, &what("read"), reads, sheet).await?;
    let past =
        history.iter().map(|(at, title)| Probe::new(annal, "read", &json!({"address": address, "at": at}), title));
    median(annal, &what("read with `at`"), past, sheet).await?;
    // Nothing may follow the last point.
    let pages = history.iter().rev().skip(1).map(|(since, _)| {
        Probe::new(annal, "changes", &json!({"address": address, "since": since, "limit": 100}), "post.updated")
    });
    median(annal, &what("100 rows of history"), pages, sheet).await
}

pub async fn folder(store: &Store, posts: usize, sheet: &Sheet) -> Result<()> {
    let (annal, from, to) = (&store.annal, "folder:bench/large", "folder:bench/moved");
    let ops: Vec<_> =
        (0..posts).map(|number| store.create_op(&format!("post:bench/large/p{number}"), number)).collect();
    for ops in ops.chunks(BATCH_OPS) {
        store.write(ops, "created").await?;
    }
    annal.search_lag().await?;
    let what = |done: &str| format!("A folder of {} posts: {done}", count(posts));

    let (_, took) =
        store.write(&[json!({"op": "folder.move", "address": from, "to": to}).to_string()], "moved").await?;
    sheet.note(&what("moved"), time(took));
    let found: Value = annal.call("find", &json!({"folder": to, "limit": 1})).await?;
    ensure!(found["items"][0].is_object(), "the moved folder is empty: {found}");

    let ops = json!([{"op": "folder.delete", "address": to}]);
    let (dry_run, took) = timed(annal.call::<Value>("write", &json!({"ops": ops, "dryRun": true}))).await?;
    sheet.note(&what("dry run of its deletion"), time(took));
    let confirm = dry_run["confirm"].as_str().context("the dry run gave no `confirm`")?;
    let (deleted, took) = timed(annal.call::<Value>("write", &json!({"ops": ops, "confirm": confirm}))).await?;
    ensure!(deleted["results"][0]["outcome"] == "deleted", "the folder was not deleted: {}", deleted["results"][0]);
    sheet.note(&what("deleted"), time(took));
    Ok(())
}
