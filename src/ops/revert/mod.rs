//! Undoing a run: its steps in reverse, each merged with what others have done since.

mod posts;
mod structure;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::ControlFlow;

use annal_log_format::facts::RunName;
use annal_log_format::{Fact, Id, Kind, Origin, Position};
use annal_projections::{Scope, Side, Thing};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Batch, Decide, Done, Op, Outcome, Target};
use crate::names::{Address, resolve};
use crate::problem::{Code, Problem, Result};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Revert {
    #[serde(default)]
    data: Data,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Data {
    /// Undoes the run only for these things, or the posts beneath them, and leaves it open
    #[serde(default)]
    only: Vec<Address>,
    /// Becomes the commit's message, unless the batch has one
    reason: Option<String>,
}

/// One event of the run, or several edits of one draft with nothing between them.
struct Step {
    subject: Id,
    kind: Kind,
    origin: Origin,
    first: Position,
    last: Position,
}

struct Undoing<'a, 'b, 't> {
    batch: &'a mut Batch<'b, 't>,
    origin: Origin,
    /// What is left as it is, with why and the fields concerned.
    overlaps: BTreeMap<Id, (String, BTreeSet<String>)>,
}

impl Op for Revert {
    const NAME: &str = "run.revert";
    const SUMMARY: &str = "Undoes a run as a new commit. Later edits by others stay, and the result lists the \
                           `overlaps` that it left. Deleting what the run created needs `confirm`.";
    const EXAMPLE: &str = r#"{"op":"run.revert","address":"run:spring-cleaning"}"#;
}

impl Revert {
    pub fn reason(&self) -> Option<String> {
        self.data.reason.clone()
    }

    fn steps(&self, batch: &Batch, run: Id) -> Result<Vec<Step>> {
        let mut only = HashSet::new();
        for (index, address) in self.data.only.iter().enumerate() {
            let named = resolve::thing_or_trashed(batch, batch.caller.id(), address);
            only.extend(named.map_err(|problem| problem.within(index).within("only").within("data"))?.id());
            only.extend(resolve::posts(batch, Side::Draft, address).into_iter().flatten().map(|post| post.id));
        }
        let (mut steps, mut latest) = (Vec::<Step>::new(), HashMap::<Id, usize>::new());
        batch.before().visit::<Problem>(Scope::Run(run), Position::START, &mut |position, _, event| {
            let (subject, kind, origin) = (event.header.subject, event.header.kind, event.header.origin);
            if event.fact().is_none() || !(only.is_empty() || only.contains(&subject)) {
                return Ok(ControlFlow::Continue(()));
            }
            // A type's fields must be back before their values are, so no edit is joined across its change.
            if kind == Kind::TypeUpdated {
                latest.clear();
            }
            let previous = batch.at(position.previous()).last_event_of(subject)?;
            match latest.get(&subject).map(|index| &mut steps[*index]) {
                Some(step) if [step.kind, kind] == [Kind::PostUpdated; 2] && previous == Some(step.last) => {
                    step.last = position
                }
                _ => {
                    latest.insert(subject, steps.len());
                    steps.push(Step { subject, kind, origin, first: position, last: position });
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(steps)
    }
}

impl Decide for Revert {
    fn decide(&self, batch: &mut Batch, target: Target) -> Result<Outcome> {
        let run = target.present("run", Thing::run)?;
        let mut outcome = batch.report_other(Done::Unchanged, run.id, None)?;
        if run.closed {
            return Ok(outcome);
        }
        let (steps, start) = (self.steps(batch, run.id)?, batch.at(batch.position()));
        let mut undoing = Undoing { batch, origin: Origin::Revert(run.id), overlaps: BTreeMap::new() };
        for step in steps.iter().rev() {
            let undone = if step.kind.is_post() { undoing.undo_post(step) } else { undoing.undo_structure(step) };
            undoing.settle(step.subject, undone)?;
        }
        undoing.remove_posts(&steps, run.id)?;
        for step in steps.iter().rev() {
            let removed = undoing.remove_structure(step);
            undoing.settle(step.subject, removed)?;
        }
        let overlaps = undoing.overlaps;
        for id in steps.iter().map(|step| step.subject).unique() {
            outcome.add(net_outcome(batch, id, start.thing(id)?)?);
        }
        for (id, (reason, fields)) in overlaps {
            let fields = fields.into_iter().collect();
            outcome.overlaps.push(Outcome {
                reason: Some(reason),
                fields,
                ..batch.report_other(Done::Unchanged, id, None)?
            });
        }
        if self.data.only.is_empty() {
            batch.emit(
                run.id,
                None,
                Origin::Direct,
                Fact::RunReverted(RunName { name: run.name.clone() }),
                Vec::new(),
            )?;
            outcome.outcome = Done::Reverted;
        }
        Ok(outcome.if_any(Done::Reverted))
    }

    fn as_revert(&self) -> Option<&Revert> {
        Some(self)
    }
}

impl Undoing<'_, '_, '_> {
    /// The subject before and after a step.
    fn around(&self, step: &Step) -> Result<(Thing, Thing)> {
        Ok((
            self.batch.at(step.first.previous()).thing(step.subject)?.unwrap_or(Thing::Gone),
            self.batch.row(step.last)?,
        ))
    }

    /// Notes an overlap. The first reason for each thing stands.
    fn leave(&mut self, id: Id, reason: &str, field: Option<&str>) -> Result<()> {
        let (_, fields) = self.overlaps.entry(id).or_insert_with(|| (reason.to_owned(), BTreeSet::new()));
        fields.extend(field.map(str::to_owned));
        Ok(())
    }

    /// A step that later work stands in the way of is an overlap. Any other failure refuses the revert.
    fn settle(&mut self, id: Id, undone: Result<()>) -> Result<()> {
        match undone {
            Err(problem)
                if matches!(problem.code, Code::Occupied | Code::Referenced | Code::NotFound | Code::UnknownType) =>
            {
                self.leave(id, &problem.title, None)
            }
            other => other,
        }
    }
}

fn net_outcome(batch: &mut Batch, id: Id, before: Option<Thing>) -> Result<Outcome> {
    let (Some(before), Some(after)) = (before, batch.thing(id)?) else { return Ok(Outcome::default()) };
    let outcome = match (before.is_deleted(), after.is_deleted()) {
        _ if before == after || matches!(&after, Thing::Folder(folder) if folder.path.is_empty()) => {
            return Ok(Outcome::default());
        }
        (false, true) => Done::Deleted,
        (true, false) => Done::Restored,
        _ => Done::Reverted,
    };
    if outcome == Done::Deleted {
        batch.ask_confirmation(format!("deletes {}", resolve::address_of_thing(batch, id, &after)?));
    }
    match (before.post(), after.post()) {
        (Some(before), Some(after)) => batch.report(outcome, &after, before.on(Side::Draft), after.on(Side::Draft)),
        _ => batch.report_other(outcome, id, None),
    }
}
