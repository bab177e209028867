//! A real edit history: whether every moment of it reads back, and what it takes on disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::annal::{Annal, Position};
use crate::load::timed;
use crate::report::{count, table, time};
use crate::usage;

/// Three times git's pack of the history that the limit was set for.
const MAX_LOG_BYTES: u64 = 10_700_000;
const LONG_POST_BYTES: usize = 100_000;
const WORD_EDITS: usize = 1000;
const MAX_EDITS_BYTES: u64 = 3_000_000;

#[derive(clap::Args)]
pub struct Options {
    /// JSON Lines, each {"changes": [{"put", "text"}, {"move", "to"} or {"delete"}]}
    file: PathBuf,
}

#[derive(Deserialize)]
struct Commit {
    changes: Vec<Change>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Change {
    Put { put: String, text: String },
    Move { r#move: String, to: String },
    Delete { delete: String },
}

#[derive(Deserialize)]
struct Items {
    items: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    address: String,
    #[serde(default)]
    data: BTreeMap<String, String>,
}

pub async fn run(binary: &Path, options: &Options) -> Result<()> {
    let lines = std::fs::read_to_string(&options.file).context("reading the history")?;
    let commits: Vec<Commit> = lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let mut annal = Annal::start(binary).await?;
    let (cursors, writing) = timed(replay(&annal, &commits)).await?;
    let log = log_bytes(&mut annal).await?;
    let ((reads, longest), reading) = timed(compare(&annal, &commits, &cursors)).await?;
    edit_words(&annal, &longest).await?;
    let added = log_bytes(&mut annal).await? - log;
    let megabytes = |bytes| format!("{:.2} MB", bytes as f64 / 1e6);
    let rows = [
        [format!("Writing {} commits, each after a dry run", count(commits.len())), time(writing)],
        [format!("Reading all {} past versions back, equal", count(reads)), time(reading)],
        ["`log/` after a clean stop".into(), megabytes(log)],
        [format!("A 100 KB post and {} one-word edits to it", count(WORD_EDITS)), megabytes(added)],
    ];
    print!("{}", table(["Work", "Measured"], rows));
    ensure!(log <= MAX_LOG_BYTES && added < MAX_EDITS_BYTES, "the log is larger than it should be");
    Ok(())
}

/// Gives the cursor after each commit.
async fn replay(annal: &Annal, commits: &[Commit]) -> Result<Vec<String>> {
    let mut cursors = Vec::new();
    for commit in commits {
        let ops = commit.changes.iter().map(|change| match change {
            Change::Put { put, text } => upsert(&address(put), text),
            Change::Move { r#move, to } => json!({"op": "post.move", "address": address(r#move), "to": address(to)}),
            Change::Delete { delete } => json!({"op": "post.delete", "address": address(delete)}),
        });
        let ops: Value = ops.collect();
        let rehearsed: Value = annal.call("write", &json!({"ops": ops, "dryRun": true})).await?;
        cursors
            .push(annal.call::<Position>("write", &json!({"ops": ops, "confirm": rehearsed["confirm"]})).await?.cursor);
    }
    Ok(cursors)
}

/// Gives the number of versions read, and the longest text at the end.
async fn compare(annal: &Annal, commits: &[Commit], cursors: &[String]) -> Result<(usize, String)> {
    let (mut files, mut reads) = (BTreeMap::new(), 0);
    for (commit, at) in commits.iter().zip(cursors) {
        for change in &commit.changes {
            match change {
                Change::Put { put, text } => files.insert(address(put), text),
                Change::Move { r#move, to } => {
                    files.remove(&address(r#move)).and_then(|text| files.insert(address(to), text))
                }
                Change::Delete { delete } => files.remove(&address(delete)),
            };
        }
        let found: Items = annal.call("find", &json!({"at": at, "limit": 1000})).await?;
        let addresses: Vec<_> = found.items.iter().map(|item| &item.address).collect();
        ensure!(
            addresses.len() == files.len(),
            "at {at} there are {} posts for {} files",
            addresses.len(),
            files.len()
        );
        if !addresses.is_empty() {
            let read: Items = annal.call("read", &json!({"address": addresses, "at": at, "fields": "body"})).await?;
            let equal = read.items.iter().filter(|item| item.data.get("body") == files.get(&item.address).copied());
            ensure!(equal.count() == files.len(), "at {at} a post differs from its file");
        }
        reads += files.len();
    }
    Ok((reads, files.into_values().max_by_key(|text| text.len()).cloned().unwrap_or_default()))
}

/// Each edit sends the whole text, so the store has to find the change itself.
async fn edit_words(annal: &Annal, prose: &str) -> Result<()> {
    ensure!(prose.len() >= LONG_POST_BYTES, "the history has no text of {LONG_POST_BYTES} bytes");
    let mut words: Vec<_> = prose[..prose.floor_char_boundary(LONG_POST_BYTES)].split(' ').map(str::to_owned).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for edit in 0..=WORD_EDITS {
        annal.call::<Position>("write", &json!({"ops": [upsert("post:bench/long", &words.join(" "))]})).await?;
        let place = random.usize(..words.len());
        words[place] = format!("word{edit}");
    }
    Ok(())
}

/// Measured while the server is stopped. It then starts with empty caches.
async fn log_bytes(annal: &mut Annal) -> Result<u64> {
    annal.stop(Signal::TERM)?;
    let bytes = usage::disk(&annal.data().join("log"));
    annal.serve(&[]).await?;
    Ok(bytes)
}

fn address(path: &str) -> String {
    format!("post:bench/{path}")
}

fn upsert(address: &str, text: &str) -> Value {
    json!({"op": "post.upsert", "address": address, "type": "Post", "data": {"title": "A file", "body": text}})
}
