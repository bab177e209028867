//! What the store counts about itself, in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use annal_log_format::Position;
use parking_lot::Mutex;

const SYNC_BUCKETS_SECONDS: [f64; 9] = [0.00025, 0.0005, 0.001, 0.0025, 0.01, 0.05, 0.25, 1.0, f64::INFINITY];

#[derive(Default)]
pub struct Metrics {
    /// By the first digit of the status.
    requests: [AtomicU64; 6],
    syncs: Mutex<Syncs>,
    /// Each open stream holds a clone.
    streams: Arc<()>,
    followers: Mutex<BTreeMap<String, Position>>,
}

#[derive(Default)]
struct Syncs {
    commits: usize,
    total: Duration,
    within: [u64; SYNC_BUCKETS_SECONDS.len()],
}

impl Metrics {
    pub fn answered(&self, status: u16) {
        self.requests[usize::from(status / 100).min(5)].fetch_add(1, Relaxed);
    }

    pub fn synced(&self, commits: usize, took: Duration) {
        let mut syncs = self.syncs.lock();
        syncs.commits += commits;
        syncs.total += took;
        for (count, bound) in syncs.within.iter_mut().zip(SYNC_BUCKETS_SECONDS) {
            *count += u64::from(took.as_secs_f64() <= bound);
        }
    }

    /// Counts a stream for as long as this is held.
    pub fn stream(&self) -> Arc<()> {
        self.streams.clone()
    }

    pub fn open_streams(&self) -> usize {
        Arc::strong_count(&self.streams) - 1
    }

    /// `None` once the follower has gone.
    pub fn followed(&self, follower: &str, position: Option<Position>) {
        match position {
            Some(position) => self.followers.lock().insert(follower.to_owned(), position),
            None => self.followers.lock().remove(follower),
        };
    }

    pub fn render(&self, head: Position) -> String {
        let mut text = String::new();
        let mut family = |name: &str, kind: &str, help: &str, samples: Vec<(String, f64)>| {
            let _ = writeln!(text, "# HELP annal_{name} {help}\n# TYPE annal_{name} {kind}");
            for (labels, value) in samples {
                let _ = writeln!(text, "annal_{name}{labels} {value}");
            }
        };
        let syncs = self.syncs.lock();
        let requests =
            (2..6).map(|class| (format!("{{status=\"{class}xx\"}}"), self.requests[class].load(Relaxed) as f64));
        family("requests_total", "counter", "HTTP requests answered.", requests.collect());
        family("commits_total", "counter", "Batches committed.", vec![(String::new(), syncs.commits as f64)]);
        family("streams", "gauge", "Open change streams.", vec![(String::new(), self.open_streams() as f64)]);
        family("events_total", "counter", "Events in the log.", vec![(String::new(), head.0 as f64)]);
        let bucket =
            |(bound, count): (&f64, u64)| (format!("_bucket{{le=\"{bound}\"}}").replace("inf", "+Inf"), count as f64);
        let mut latency: Vec<_> = SYNC_BUCKETS_SECONDS.iter().zip(syncs.within).map(bucket).collect();
        latency.push(("_sum".into(), syncs.total.as_secs_f64()));
        latency.push(("_count".into(), syncs.within.last().copied().unwrap_or(0) as f64));
        family("commit_seconds", "histogram", "Time to append and sync one group of batches.", latency);
        let lag =
            |(name, at): (&String, &Position)| (format!("{{follower=\"{name}\"}}"), head.0.saturating_sub(at.0) as f64);
        let lags = self.followers.lock().iter().map(lag).collect();
        family("follower_lag_events", "gauge", "Events that a follower has yet to handle.", lags);
        text
    }
}
