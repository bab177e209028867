//! Collects the figures, and holds them against the targets.

use std::path::Path;
use std::time::Duration;

use super::streams::COMMITS_PER_SECOND;
use super::work::{STREAMS_P99_TARGET, System, TARGETS, Target, Work};
use crate::load::Speed;
use crate::report::{rate, size, table, time, verdict};
use crate::usage;

#[derive(Default)]
pub struct Results(Vec<Row>);

pub struct Footprint {
    memory_bytes: u64,
    disk_bytes: u64,
}

/// Annal's rate over a peer's.
pub struct Ratio {
    pub target: &'static Target,
    pub times: f64,
}

impl Footprint {
    pub fn of(pid: u32, data: &Path) -> Self {
        Self { memory_bytes: usage::family_memory(pid), disk_bytes: usage::disk(data) }
    }
}

impl Ratio {
    pub fn met(&self) -> bool {
        self.times >= self.target.times
    }
}

impl Results {
    pub fn loaded(&mut self, system: System, footprint: Footprint) {
        self.push(Row { system, work: None, speed: None, footprint, search_lag: None });
    }

    pub fn measured(&mut self, system: System, work: Work, speed: Speed, footprint: Footprint, lag: Option<Duration>) {
        self.push(Row { system, work: Some(work), speed: Some(speed), footprint, search_lag: lag });
    }

    /// One for each target of which both sides were measured.
    pub fn ratios(&self) -> Vec<Ratio> {
        let ratio = |target: &'static Target| {
            let (ours, theirs) =
                (self.speed(System::Annal, target.work)?, self.speed(target.peer, target.work.on_peers())?);
            Some(Ratio { target, times: ours.per_second / theirs.per_second })
        };
        TARGETS.iter().filter_map(ratio).collect()
    }

    pub fn measurements_table(&self) -> String {
        let mut rows: Vec<_> = self.0.iter().collect();
        rows.sort_by_key(|row| row.work);
        let header = ["Work", "System", "Rate", "p50", "p99", "Memory after", "Disk after", "Search catch-up"];
        table(header, rows.into_iter().map(Row::cells))
    }

    /// Empty if no target can be judged.
    pub fn targets_table(&self) -> String {
        let row = |ratio: &Ratio| {
            let Target { work, times, peer } = ratio.target;
            let target = format!("{times}× {}", peer.label());
            [work.label().to_owned(), target, format!("{:.2}×", ratio.times), verdict(ratio.met())]
        };
        let mut rows: Vec<_> = self.ratios().iter().map(row).collect();
        if let Some(Speed { per_second, p99, .. }) = self.speed(System::Annal, Work::Streams) {
            // A writer that fell behind has lightened the work.
            let kept_pace = per_second >= f64::from(COMMITS_PER_SECOND) * 0.98;
            rows.push([
                Work::Streams.label().to_owned(),
                format!("p99 under {} at {COMMITS_PER_SECOND}/s", time(STREAMS_P99_TARGET)),
                format!("{} at {}", time(p99), rate(per_second)),
                verdict(kept_pace && p99 < STREAMS_P99_TARGET),
            ]);
        }
        if rows.is_empty() { String::new() } else { table(["Work", "Target", "Measured", "Result"], rows) }
    }

    fn speed(&self, system: System, work: Work) -> Option<Speed> {
        self.0.iter().find(|row| row.system == system && row.work == Some(work))?.speed
    }

    fn push(&mut self, row: Row) {
        eprintln!("{}", row.cells().join(" | "));
        self.0.push(row);
    }
}

/// Without `work` and `speed`, a system as it stands after loading.
struct Row {
    system: System,
    work: Option<Work>,
    speed: Option<Speed>,
    footprint: Footprint,
    search_lag: Option<Duration>,
}

impl Row {
    fn cells(&self) -> [String; 8] {
        let speed = self.speed.map(|speed| [rate(speed.per_second), time(speed.p50), time(speed.p99)]);
        let [rate, p50, p99] = speed.unwrap_or_default();
        let (work, system) = (self.work.map_or("20,000 posts loaded", Work::label), self.system.label());
        let (memory, disk) = (size(self.footprint.memory_bytes), size(self.footprint.disk_bytes));
        [work.into(), system.into(), rate, p50, p99, memory, disk, self.search_lag.map(time).unwrap_or_default()]
    }
}
