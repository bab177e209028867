//! Group commits: several decisions, one sync, and what each caller is then told.

use std::rc::Rc;

use annal::ops::release;
use annal::problem::{Code, Problem};
use annal::time::Clock;
use annal_log_format::{Actor, Head, Id, Timestamp};
use annal_projections::State;
use anyhow::{Context, Result, bail, ensure};

use super::{Process, Simulation};
use crate::history::Moment;
use crate::model::Model;
use crate::picture::Picture;
use crate::work::{Batch, Generator, pick};

impl Simulation<'_> {
    pub(super) fn write_group(&mut self, process: &mut Process) -> Result<()> {
        for _ in 0..pick(&mut self.rng, &[1, 1, 2, 3, 6]) {
            let Some(batch) = self.next_batch() else {
                self.fire(process).context("firing a plan")?;
                continue;
            };
            self.send(process, &batch).with_context(|| format!("in {}", batch.summary()))?;
        }
        self.sync(process).map(drop)
    }

    /// Says whether the staged commits were acknowledged.
    pub(super) fn sync(&mut self, process: &mut Process) -> Result<bool> {
        let (failures, group) = (self.drive.failures(), std::mem::take(&mut self.staged));
        let synced = process.engine.sync();
        self.note(format_args!("sync: {:?}", synced.as_ref().map_err(|problem| problem.code)));
        match &synced {
            Ok(0) => {}
            Ok(commits) => {
                self.tally.commits += commits;
                self.history.acknowledge(group);
            }
            Err(problem) => {
                ensure!(self.drive.failures() > failures, "a write failed on a sound disk: {problem}");
                self.tally.failed_commits += group.len();
                match problem.code {
                    Code::StorageUnavailable => self.history.lose(&group),
                    Code::OutcomeUnknown => self.history.doubt(group),
                    _ => bail!("a failed write is not explained: {problem}"),
                }
                self.check_reads(process).context("after a failed write")?;
            }
        }
        Ok(synced.is_ok())
    }

    /// Readers get all that was acknowledged and nothing else, whatever the disk is doing.
    pub(super) fn check_reads(&self, process: &Process) -> Result<()> {
        let state = process.engine.state();
        ensure!(state.head() == self.history.last().head, "readers are not at the last acknowledged commit");
        self.history.check(&state)
    }

    /// What the next decision sees.
    pub(super) fn tip(&self) -> Moment {
        self.staged.last().unwrap_or(self.history.last()).clone()
    }

    /// Time never goes back in the log, whatever the clock does.
    pub(super) fn now(&self) -> Timestamp {
        self.clock.now().max(self.tip().model.time)
    }

    pub(super) fn stage(&mut self, head: Head, model: Model) -> Result<()> {
        ensure!(head.position > self.tip().head.position, "a change was not committed");
        ensure!(head.time == model.time, "a commit has the time {:?}, not {:?}", head.time, model.time);
        self.staged.push(Moment { head, model: Rc::new(model) });
        Ok(())
    }

    /// Tells the model the ids and digests that the store chose, and holds the store to the rest.
    pub(super) fn compare(&mut self, state: &State, model: &mut Model, mut created: Vec<Id>) -> Result<Picture> {
        for post in model.posts.iter_mut().rev().filter(|post| !post.is_erased) {
            post.id = created.pop().unwrap_or(post.id);
            let stored = state.post(post.id)?.context("a post is missing")?;
            ensure!(
                stored.deleted.is_some() == post.trashed.is_some(),
                "{} is on the wrong side of the trash",
                post.id
            );
            if stored.at > self.staged.last().unwrap_or(self.history.last()).head.position {
                let is_known = self.digests.check(state, &stored, &stored.draft)?;
                self.tally.revisited_states += usize::from(is_known && post.digest != stored.draft.digest);
                stored.live().map(|live| self.digests.check(state, &stored, live)).transpose()?;
            }
            post.digest = stored.draft.digest;
        }
        let picture = Picture::of_store(state, &[].into())?;
        picture.check(&Picture::of_model(model, &[].into())).map(|()| picture)
    }

    /// `None` when it is the scheduler's turn.
    fn next_batch(&mut self) -> Option<Batch> {
        let (model, now) = (self.tip().model, self.now());
        match self.rng.u8(..20) {
            _ if model.folders().next().is_none() => Some(Batch::setup()),
            0..4 => None,
            4 if !self.keyed.is_empty() => self.rng.choice(&self.keyed[self.keyed.len().saturating_sub(8)..]).cloned(),
            _ => {
                let earlier = &self.history.any(&mut self.rng).model;
                let batch = Generator { rng: &mut self.rng, model: &model, earlier, now }.batch();
                self.keyed.extend(batch.key.is_some().then(|| batch.clone()));
                Some(batch)
            }
        }
    }

    fn fire(&mut self, process: &mut Process) -> Result<()> {
        let (before, now) = (self.tip(), self.now());
        let mut expected = before.model.fire_next(now);
        let (checked, head) = process.engine.decide(Actor::default(), |transaction| -> Result<_, Problem> {
            Ok(match (release::fire_next(transaction)?, &mut expected) {
                (true, Some(model)) => self.compare(transaction, model, Vec::new()).map(drop),
                (false, None) => Ok(()),
                (true, None) => Err(anyhow::anyhow!("a plan fired early or twice")),
                (false, Some(_)) => Err(anyhow::anyhow!("a plan that is due did not fire")),
            })
        })?;
        checked?;
        expected.map_or(Ok(()), |model| {
            self.note(format_args!("a plan fired, up to event {}", head.position));
            self.tally.releases += 1;
            self.stage(head, model)
        })
    }
}
