//! What callers have been told: each acknowledged commit, and the model as it left it.

use std::collections::BTreeSet;
use std::rc::Rc;

use annal::names::Point;
use annal::problem::Code;
use annal_log_format::{Head, Id, Position};
use annal_projections::State;
use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;

use crate::model::Model;
use crate::picture::Picture;

#[derive(Clone, Default)]
pub struct Moment {
    pub head: Head,
    pub model: Rc<Model>,
}

pub struct History {
    /// Never empty: it starts before the first event.
    moments: Vec<Moment>,
    /// Groups of commits that were answered with `outcome-unknown`. A restart may find the start of one.
    doubtful: Vec<Vec<Moment>>,
    /// Commits that were decided and must never be seen.
    lost: Vec<Head>,
    pub erased: BTreeSet<Id>,
}

impl History {
    pub fn new() -> Self {
        Self { moments: vec![Moment::default()], doubtful: Vec::new(), lost: Vec::new(), erased: BTreeSet::new() }
    }

    pub fn last(&self) -> &Moment {
        &self.moments[self.moments.len() - 1]
    }

    pub fn any(&self, rng: &mut Rng) -> &Moment {
        &self.moments[rng.usize(..self.moments.len())]
    }

    /// `None` in the middle of a commit.
    pub fn at(&self, position: Position) -> Option<&Moment> {
        self.moments.iter().find(|moment| moment.head.position == position)
    }

    pub fn acknowledge(&mut self, group: Vec<Moment>) {
        self.moments.extend(group);
        self.erased = self.last().model.posts.iter().filter(|post| post.is_erased).map(|post| post.id).collect();
        std::mem::take(&mut self.doubtful).into_iter().for_each(|group| self.lose(&group));
    }

    pub fn doubt(&mut self, group: Vec<Moment>) {
        self.doubtful.push(group);
    }

    pub fn lose(&mut self, group: &[Moment]) {
        self.lost.extend(group.iter().map(|moment| moment.head));
    }

    /// Settles the doubts by where a restart found the log to end, and says how many doubtful commits it kept.
    pub fn recover(&mut self, head: Head) -> Result<usize> {
        let found = self.doubtful.iter_mut().find_map(|group| {
            let last = group.iter().position(|moment| moment.head == head)?;
            Some(group.drain(..=last).collect::<Vec<_>>())
        });
        let acknowledged = self.last().head;
        let kept = match found {
            Some(kept) => kept,
            None if head == acknowledged => Vec::new(),
            None if (acknowledged.position, head.position) == (Position::START, Position::FIRST) => {
                self.acknowledge(vec![Moment { head, model: Model::new(head.time).into() }]);
                Vec::new()
            }
            None => {
                ensure!(
                    head.position > acknowledged.position,
                    "an acknowledged commit is lost: {}",
                    acknowledged.cursor()
                );
                bail!("the log ends at {}, in part of a batch or in one that was not written", head.cursor());
            }
        };
        let count = kept.len();
        self.acknowledge(kept);
        Ok(count)
    }

    /// Holds a state to the model of its moment.
    pub fn check(&self, state: &State) -> Result<()> {
        let moment = self.at(state.position()).context("a reader sees what was never acknowledged")?;
        let check = Picture::of_store(state, &self.erased)?.check(&Picture::of_model(&moment.model, &self.erased));
        check.with_context(|| format!("at event {}", state.position()))
    }

    /// Every cursor that was handed out still works, and those of lost commits are refused.
    pub fn check_cursors(&self, state: &State) -> Result<()> {
        let resolve = |head: &Head| Point::Cursor(head.cursor()).position(state, Id::default());
        for Moment { head, .. } in &self.moments[1..] {
            ensure!(resolve(head)? == head.position, "the cursor {} has moved", head.cursor());
        }
        self.lost.iter().try_for_each(|head| {
            let is_refused = resolve(head).is_err_and(|problem| problem.code == Code::CursorDiverged);
            ensure!(is_refused, "the cursor {} of a lost commit is not refused", head.cursor());
            Ok(())
        })
    }
}
