use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;

/// What the simulations went through, which shows that the checks had something to check.
#[derive(Debug, Default, PartialEq)]
pub struct Tally {
    pub batches: usize,
    /// By problem code.
    pub refusals: BTreeMap<String, usize>,
    /// Batches that an idempotency key kept from being done twice.
    pub repeats: usize,
    pub commits: usize,
    pub failed_commits: usize,
    /// Commits with an unknown outcome that a restart found.
    pub doubts_kept: usize,
    /// Plans that fell due.
    pub releases: usize,
    /// Edits that led to content which had been seen before.
    pub revisited_states: usize,
    pub rows: usize,
    pub checkpoints: usize,
    pub erasures: usize,
    pub power_cuts: usize,
    pub kills: usize,
    pub interrupted_starts: usize,
    /// A hash of every change to the disk and every commit. Equal seeds give equal traces.
    pub trace: u64,
}

impl Tally {
    pub fn crashes(&self) -> usize {
        self.power_cuts + self.kills
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { batches, repeats, commits, failed_commits, doubts_kept, releases, revisited_states, .. } = self;
        let Self { rows, checkpoints, erasures, power_cuts, kills, interrupted_starts, trace, .. } = self;
        let refusals = self.refusals.iter().map(|(code, count)| format!("{count} {code}")).join(", ");
        writeln!(f, "crashes   {power_cuts} power cuts, {kills} kills; {interrupted_starts} starts interrupted")?;
        writeln!(f, "commits   {commits} acknowledged, {failed_commits} failed, {doubts_kept} of those found later")?;
        writeln!(f, "batches   {batches} sent, {repeats} repeats, {revisited_states} returns to an earlier state")?;
        writeln!(f, "refusals  {refusals}")?;
        writeln!(f, "also      {releases} releases, {checkpoints} checkpoints, {erasures} erasures, {rows} feed rows")?;
        write!(f, "trace     {trace:016x}")
    }
}
