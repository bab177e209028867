//! Sends one batch to the store and to the model, and compares their answers.

use annal::ops::{Decided, Done, Outcome, Request};
use annal::problem::{Code, Problem};
use annal::store::Transaction;
use annal::{Json, to_json};
use anyhow::{Context, Result, bail, ensure};

use super::{Process, Simulation};
use crate::model::{Confirm, Model, Refusal, Verdict};
use crate::picture::Picture;
use crate::work::{Batch, Op, PostOp, pick};

type Answer = Result<Decided, Problem>;

impl Simulation<'_> {
    pub(super) fn send(&mut self, process: &mut Process, batch: &Batch) -> Result<()> {
        let (before, now, caller) = (self.tip(), self.now(), batch.user.caller());
        let key = batch.key.as_deref().map(str::parse).transpose()?;
        let mut request = Request::parse(batch.ops.iter().map(Op::to_json).collect(), key)?;

        let confirm =
            pick(&mut self.rng, &[Confirm::Right, Confirm::Right, Confirm::Right, Confirm::Missing, Confirm::Wrong]);
        request.dry_run = true;
        let rehearsal = process.engine.decide(caller.actor.clone(), |transaction| request.decide(transaction, &caller));
        ensure!(rehearsal.as_ref().map_or(true, |(_, head)| *head == before.head), "a dry run was committed");
        let rehearsal = rehearsal.map(|(decided, _)| decided);
        (request.dry_run, request.confirm) = match confirm {
            Confirm::Right => (false, rehearsal.as_ref().ok().and_then(|decided| decided.confirm.clone())),
            Confirm::Wrong => (false, Some("0".repeat(20))),
            Confirm::Missing => (false, None),
        };

        let mut verdict = before.model.judge(batch, confirm, now);
        let mut compared = Ok(());
        let answer = process.engine.decide(caller.actor.clone(), |transaction| {
            let decided = request.decide(transaction, &caller)?;
            if let Verdict::Done(outcomes, model) = &mut verdict {
                compared = self.check_done(transaction, batch, &decided, outcomes, model);
            }
            Ok(decided)
        });
        let head = answer.as_ref().map_or(before.head, |(_, head)| *head);
        let answer = answer.map(|(decided, _)| decided);
        self.note(format_args!("{}\n  up to event {}: {}", batch.summary(), head.position, gist(&answer)));
        compared?;
        if !answer.as_ref().is_err_and(|problem| problem.pointer == "/confirm") {
            let (rehearsed, real) = (gist(&rehearsal), gist(&answer));
            ensure!(rehearsed == real, "the dry run gave\n  {rehearsed}\nand the real run\n  {real}");
        }

        self.tally.batches += 1;
        match (verdict, &answer) {
            (Verdict::Done(outcomes, mut model), Ok(_)) if batch.commits(&outcomes) => {
                model.keep_receipt(batch, gist(&answer).into());
                return self.stage(head, *model);
            }
            (Verdict::Done(..), Ok(_)) => {}
            (Verdict::Repeated(first), Ok(decided)) => {
                ensure!(decided.repeats.is_some() && *first == gist(&answer), "a repeat did not get {first}");
                self.tally.repeats += 1;
            }
            (Verdict::Erased(first), Ok(_)) => {
                ensure!(process.is_erasing && *first == gist(&answer), "a receipt outlived the erasure of its post");
            }
            (Verdict::Erased(_), Err(problem)) if problem.code == Code::IdempotencyMismatch => {}
            (Verdict::Refused(refusal), Err(problem)) => {
                check_refusal(&refusal, problem)?;
                *self.tally.refusals.entry(to_json(&problem.code).replace('"', "")).or_default() += 1;
            }
            (Verdict::Refused(refusal), Ok(_)) => bail!("it was accepted, and the model has {refusal:?}"),
            (_, Err(problem)) => bail!("the model accepts it, and the store says {}", to_json(problem)),
        }
        ensure!(head == before.head, "a batch that changes nothing was committed");
        Ok(())
    }

    fn check_done(
        &mut self,
        transaction: &Transaction,
        batch: &Batch,
        decided: &Decided,
        expected: &[Done],
        model: &mut Model,
    ) -> Result<()> {
        let outcomes: Vec<_> = decided.results.iter().map(|result| result.outcome).collect();
        ensure!(outcomes == expected, "the outcomes are {outcomes:?}, not {expected:?}");
        let results = batch.ops.iter().zip(&decided.results);
        let created = results.filter(|(op, result)| matches!(op, Op::Post(..)) && result.outcome == Done::Created);
        let after = self.compare(transaction, model, created.map(|(_, result)| result.id).collect())?;
        if let Some((Op::Post(.., PostOp::Upsert { .. } | PostOp::Replace { .. } | PostOp::Move { .. }), result)) =
            batch.ops.last().zip(decided.results.last())
        {
            let stored = transaction.post(result.id)?.map(|post| post.draft.digest);
            ensure!(result.digest == stored, "the reply's digest is not the draft's");
        }
        // This does not rest on the model's idea of what is forbidden.
        if !batch.user.may_publish() {
            let before = Picture::of_store(transaction.before(), &[].into())?;
            after.check_public(&before).context("a caller who may not publish changed what visitors get")?;
        }
        Ok(())
    }
}

impl Batch {
    /// With long values cut short.
    pub(super) fn summary(&self) -> String {
        let mut ops: Vec<_> = self.ops.iter().map(Op::to_json).collect();
        for body in ops.iter_mut().filter_map(|op| op.get_mut("data")?.get_mut("body")) {
            *body = body.as_str().map_or(Json::Null, |text| format!("{} bytes", text.len()).into());
        }
        format!("{:?}'s batch, key {:?}: {}", self.user, self.key, to_json(&ops))
    }
}

fn check_refusal(expected: &Refusal, problem: &Problem) -> Result<()> {
    let first = problem.errors.first().unwrap_or(problem);
    let fits = expected.codes.contains(&first.code) && expected.op.is_none_or(|op| first.op == Some(op));
    ensure!(fits, "the model has {expected:?}, and the store says {}", to_json(problem));
    Ok(())
}

/// An answer without what only a dry run adds.
fn gist(answer: &Answer) -> String {
    fn without_diff(mut outcome: Outcome) -> Outcome {
        outcome.diff = None;
        for list in outcome.lists_mut() {
            *list = list.drain(..).map(without_diff).collect();
        }
        outcome
    }
    match answer {
        Ok(decided) => to_json(&decided.results.iter().cloned().map(without_diff).collect::<Vec<_>>()),
        Err(problem) => {
            to_json(&[problem].into_iter().chain(&problem.errors).map(|p| (p.code, p.op, &p.title)).collect::<Vec<_>>())
        }
    }
}
