//! Keeps connections busy, and sums up how long their calls took.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures_util::{TryStreamExt, stream::FuturesUnordered};

use crate::http::{Connection, Endpoint};

/// How long past its planned end a run may go before the server counts as stuck.
const GRACE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy)]
pub struct Speed {
    pub per_second: f64,
    pub p50: Duration,
    pub p99: Duration,
}

/// One of a run's connections.
pub struct Lane {
    pub connection: Connection,
    index: usize,
    lanes: usize,
    random: fastrand::Rng,
}

impl Speed {
    pub fn new(per_second: f64, mut latencies: Vec<Duration>) -> Result<Self> {
        ensure!(!latencies.is_empty(), "no call finished");
        latencies.sort_unstable();
        let percentile = |percent: usize| latencies[latencies.len() * percent / 100];
        Ok(Self { per_second, p50: percentile(50), p99: percentile(99) })
    }
}

impl Lane {
    /// A random number below `count` that no other lane ever draws, so that guarded edits never collide.
    pub fn draw(&mut self, count: usize) -> usize {
        self.index + self.lanes * self.random.usize(..(count - self.index).div_ceil(self.lanes))
    }
}

/// Repeats `call` on each lane, back to back, for `duration`. A call gives the units of work it did, or `None` if
/// there is no work left.
pub async fn hold(
    endpoint: &Endpoint,
    lanes: usize,
    duration: Duration,
    call: impl AsyncFn(&mut Lane) -> Result<Option<usize>>,
) -> Result<Speed> {
    let mut open = Vec::new();
    for index in 0..lanes {
        let random = fastrand::Rng::with_seed(index as u64);
        open.push(Lane { connection: endpoint.connect().await?, index, lanes, random });
    }
    let (units, latencies) = (Cell::new(0), RefCell::new(Vec::new()));
    let start = Instant::now();
    let drive = async |mut lane: Lane| {
        let mut sent = Instant::now();
        while sent - start < duration
            && let Some(done) = call(&mut lane).await?
        {
            let answered = Instant::now();
            units.set(units.get() + done);
            latencies.borrow_mut().push(answered - sent);
            sent = answered;
        }
        Ok(())
    };
    together(duration, open.into_iter().map(drive)).await?;
    Speed::new(units.get() as f64 / start.elapsed().as_secs_f64(), latencies.into_inner())
}

/// Runs `tasks`, which should take about `duration`, until all are done or one fails.
pub async fn together(duration: Duration, tasks: impl Iterator<Item = impl Future<Output = Result<()>>>) -> Result<()> {
    // They share one tokio task, whose fairness budget would have each of them polled several times per wake-up.
    let all = tokio::task::unconstrained(tasks.collect::<FuturesUnordered<_>>().try_collect());
    tokio::time::timeout(duration + GRACE, all).await.context("the server stopped answering")?
}

pub async fn timed<T>(work: impl Future<Output = Result<T>>) -> Result<(T, Duration)> {
    let start = Instant::now();
    Ok((work.await?, start.elapsed()))
}
