//! Fills the large store through REST, and knows what is in it.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::sheet::Sheet;
use crate::annal::{Annal, Position, batch, create_op, edit_op, parse};
use crate::http::{excerpt, strings_at};
use crate::load::{Speed, timed};
use crate::report::{count, rate, time};
use crate::usage::{self, Memory};

pub const BATCH_OPS: usize = 10_000;
const FOLDER_POSTS: usize = 1000;
/// Prime, so that a topic's posts are spread over all the folders.
const TOPICS: usize = 997;
const PROGRESS_BATCHES: usize = 25;

pub struct Store {
    pub annal: Annal,
    pub posts: usize,
    /// Points spread over history, at each of which every post exists.
    pub cursors: Vec<String>,
    /// The kernel keeps no peak of this, so it is sampled.
    pub peak_anonymous_bytes: Cell<u64>,
    titles: Cell<usize>,
    random: RefCell<fastrand::Rng>,
}

impl Store {
    pub async fn fill(binary: &Path, posts: usize, events: usize, sheet: &Sheet) -> Result<Self> {
        let mut store = Self {
            annal: Annal::start(binary).await?,
            posts,
            cursors: Vec::new(),
            peak_anonymous_bytes: Cell::new(0),
            titles: Cell::new(0),
            random: RefCell::new(fastrand::Rng::with_seed(0)),
        };
        let create =
            |first, size| (first..first + size).map(|number| store.create_op(&address(number), number)).collect();
        let mut cursors = store.write_all(posts, BATCH_OPS, "created", create, sheet).await?;
        cursors.drain(..cursors.len() - 1);
        if events > posts {
            let edit = |_, size| store.edit_ops(&store.random_posts(size));
            cursors.extend(store.write_all(events - posts, BATCH_OPS.min(posts), "updated", edit, sheet).await?);
        }
        store.cursors = cursors;
        sheet.note("Search catch-up after the fill", time(store.annal.search_lag().await?));
        Ok(store)
    }

    /// Sends one batch, checks that every op had `outcome`, and gives the cursor after it and the time it took.
    pub async fn write(&self, ops: &[String], outcome: &str) -> Result<(String, Duration)> {
        let request = self.annal.request("write", &batch(ops));
        let (reply, took) = timed(self.annal.agent.once(&request)).await?;
        let done = strings_at(&reply, "outcome").iter().filter(|actual| *actual == outcome).count();
        ensure!(done == ops.len(), "{done} of {} ops were {outcome}: {}", ops.len(), excerpt(&reply));
        self.sample_memory()?;
        Ok((parse::<Position>(&reply)?.cursor, took))
    }

    pub fn sample_memory(&self) -> Result<Memory> {
        let memory = usage::memory(self.annal.pid()?)?;
        self.peak_anonymous_bytes.set(self.peak_anonymous_bytes.get().max(memory.anonymous));
        Ok(memory)
    }

    /// Without repeats, so that each op of a batch makes an event of its own.
    pub fn random_posts(&self, wanted: usize) -> Vec<usize> {
        let (mut random, mut seen) = (self.random.borrow_mut(), HashSet::new());
        let draws = std::iter::repeat_with(|| random.usize(..self.posts));
        draws.filter(|number| seen.insert(*number)).take(wanted.min(self.posts)).collect()
    }

    /// One that no post has had, so that no edit is `unchanged`.
    pub fn new_title(&self) -> String {
        format!("Post title {}", self.titles.replace(self.titles.get() + 1))
    }

    pub fn create_op(&self, address: &str, number: usize) -> String {
        create_op(address, &self.new_title(), &format!("\"A short note on {}.\"", topic(number)))
    }

    pub fn edit_ops(&self, posts: &[usize]) -> Vec<String> {
        posts.iter().map(|&number| edit_op(&address(number), &self.new_title(), "any")).collect()
    }

    /// `ops` makes a batch from its first op's index and its size. Gives the cursor after each batch.
    async fn write_all(
        &self,
        total: usize,
        size: usize,
        outcome: &str,
        ops: impl Fn(usize, usize) -> Vec<String>,
        sheet: &Sheet,
    ) -> Result<Vec<String>> {
        let (mut cursors, mut latencies, start) = (Vec::new(), Vec::new(), Instant::now());
        for first in (0..total).step_by(size) {
            let ops = ops(first, size.min(total - first));
            let (cursor, took) = self.write(&ops, outcome).await?;
            cursors.push(cursor);
            latencies.push(took);
            if cursors.len() % PROGRESS_BATCHES == 0 {
                eprintln!("{} of {} {outcome}, last batch {}", count(first + ops.len()), count(total), time(took));
            }
        }
        let Speed { per_second, p50, p99 } = Speed::new(total as f64 / start.elapsed().as_secs_f64(), latencies)?;
        let what = format!("{} {outcome}, in batches of {}", count(total), count(size.min(total)));
        sheet.note(&what, format!("{}; {} a batch (p99 {})", rate(per_second), time(p50), time(p99)));
        Ok(cursors)
    }
}

pub fn address(number: usize) -> String {
    format!("post:bench/f{}/p{number}", number / FOLDER_POSTS)
}

pub fn folder(number: usize) -> String {
    format!("folder:bench/f{}", number / FOLDER_POSTS)
}

/// A word in the post's body.
pub fn topic(number: usize) -> String {
    format!("topic{}", number % TOPICS)
}
