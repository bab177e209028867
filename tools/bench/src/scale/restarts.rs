//! Everything that begins with starting a process. Each step leaves the server running for the next.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::process::Signal;
use serde::Deserialize;
use serde_json::{Value, json};

use super::sheet::Sheet;
use super::store::{BATCH_OPS, Store, address};
use crate::load::{Speed, timed};
use crate::report::{count, time};

const CLEAN_START_TARGET: Duration = Duration::from_secs(1);
const CRASH_START_TARGET: Duration = Duration::from_secs(5);
const CLI_TARGET: Duration = Duration::from_millis(30);
const VERIFY_EVENTS_PER_SECOND: f64 = 500_000.0;
const REBUILD_EVENTS_PER_SECOND: f64 = 50_000.0;
const CLI_SAMPLES: usize = 21;
const BATCHES_BEFORE_KILL: usize = 5;

pub async fn clean(store: &mut Store, sheet: &Sheet) -> Result<()> {
    store.annal.stop(Signal::TERM)?;
    sheet.time("Ready after a clean stop", store.annal.serve(&[]).await?, CLEAN_START_TARGET);
    Ok(())
}

/// Kills the server straight after heavy writing, so that it has a tail of the log to recover.
pub async fn killed(store: &mut Store, sheet: &Sheet) -> Result<()> {
    for _ in 0..BATCHES_BEFORE_KILL {
        store.write(&store.edit_ops(&store.random_posts(BATCH_OPS)), "updated").await?;
    }
    store.write(&store.edit_ops(&[0]), "updated").await?;
    let before = first_post(store).await?;
    store.annal.stop(Signal::KILL)?;
    sheet.time("Ready after `kill -9`", store.annal.serve(&[]).await?, CRASH_START_TARGET);
    ensure!(first_post(store).await? == before, "the last acknowledged edit was lost");
    Ok(())
}

pub async fn cli(store: &mut Store, sheet: &Sheet) -> Result<()> {
    // The index would otherwise be catching up while the calls are timed.
    store.annal.search_lag().await?;
    sheet.median("CLI read, start to exit, with a server", cli_reads(store)?, CLI_TARGET);
    store.annal.stop(Signal::TERM)?;
    let alone = cli_reads(store);
    store.annal.serve(&[]).await?;
    sheet.median("CLI read, start to exit, with no server", alone?, CLI_TARGET);
    Ok(())
}

pub async fn verify_and_rebuild(store: &mut Store, sheet: &Sheet) -> Result<()> {
    #[derive(Deserialize)]
    struct Verified {
        events: usize,
    }
    let before = first_post(store).await?;
    store.annal.stop(Signal::TERM)?;
    let verified = timed(async { store.annal.cli(&["log", "verify"]) }).await;
    std::fs::remove_dir_all(store.annal.data().join("views"))?;
    let start = Instant::now();
    store.annal.serve(&[]).await?;
    // The read is timed too, in case the server says that it is ready before its views are.
    ensure!(first_post(store).await? == before, "the rebuilt views differ");
    let rebuild = start.elapsed();

    let (Verified { events }, verify) = verified?;
    sheet.rate(&format!("`log verify`, {} events", count(events)), events, verify, VERIFY_EVENTS_PER_SECOND);
    sheet.rate("Rebuilding the projections", events, rebuild, REBUILD_EVENTS_PER_SECOND);
    sheet.note("Search catch-up after the rebuild", time(store.annal.search_lag().await?));
    Ok(())
}

async fn first_post(store: &Store) -> Result<Value> {
    Ok(store.annal.call::<Value>("read", &json!({"address": address(0)})).await?["items"].take())
}

fn cli_reads(store: &Store) -> Result<Speed> {
    let (mut latencies, start) = (Vec::new(), Instant::now());
    for address in store.random_posts(CLI_SAMPLES).into_iter().map(address) {
        let launched = Instant::now();
        let read: Value = store.annal.cli(&["call", "read", &json!({"address": address}).to_string()])?;
        latencies.push(launched.elapsed());
        ensure!(read["items"][0]["address"] == address, "expected {address} in {read}");
    }
    Speed::new(CLI_SAMPLES as f64 / start.elapsed().as_secs_f64(), latencies)
}
