//! A batch: all of its ops or none, behind its idempotency key and its confirmation.

use annal::ops::Done;
use annal::problem::Code;
use annal_log_format::Timestamp;

use super::{Model, Post, Receipt};
use crate::work::{Batch, Op, Spot, Text, User};

const RECEIPT_MS: u64 = 7 * 24 * 3600 * 1000;

pub enum Verdict {
    /// The outcome of each op, and the model afterwards.
    Done(Vec<Done>, Box<Model>),
    /// The reply that the batch got the first time.
    Repeated(Text),
    /// The same, but it names an erased post. Once that erasure has finished, the repeat is refused.
    Erased(Text),
    Refused(Refusal),
}

#[derive(Debug)]
pub struct Refusal {
    /// The first op at fault, unless it is the batch as a whole.
    pub op: Option<usize>,
    /// All that is wrong with it. The store may name any one.
    pub codes: Vec<Code>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Confirm {
    Missing,
    Wrong,
    Right,
}

/// A batch under way.
pub(super) struct Attempt {
    pub model: Model,
    /// The posts as the batch found them.
    pub found: Vec<Post>,
    pub user: User,
    pub now: Timestamp,
    pub release: u64,
    pub needs_confirm: bool,
    /// Posts that must have left a URL by the end, because another was published there.
    pub displaced: Vec<(usize, Spot)>,
    faults: Vec<Code>,
}

impl Model {
    pub fn judge(&self, batch: &Batch, confirm: Confirm, now: Timestamp) -> Verdict {
        let refused = |op, codes| Verdict::Refused(Refusal { op, codes });
        let receipt = batch.key.clone().and_then(|key| self.receipts.get(&(batch.user, key)));
        if let Some(receipt) = receipt.filter(|receipt| now.0 - receipt.time.0 <= RECEIPT_MS) {
            let is_erased =
                self.posts.iter().any(|post| post.is_erased && receipt.reply.contains(&post.id.to_string()));
            return match receipt.reply.clone() {
                _ if receipt.ops != batch.ops => refused(None, vec![Code::IdempotencyMismatch]),
                reply if is_erased => Verdict::Erased(reply),
                reply => Verdict::Repeated(reply),
            };
        }
        let (model, user, release) = (self.clone(), batch.user, self.tick);
        let mut attempt = Attempt {
            model,
            found: self.posts.clone(),
            user,
            now,
            release,
            needs_confirm: false,
            displaced: Vec::new(),
            faults: Vec::new(),
        };
        let mut outcomes = Vec::new();
        for (index, op) in batch.ops.iter().enumerate() {
            match attempt.apply(op) {
                Some(outcome) if attempt.faults.is_empty() => outcomes.push(outcome),
                _ => return refused(Some(index), attempt.faults),
            }
        }
        let Attempt { mut model, needs_confirm, displaced, .. } = attempt;
        if displaced.iter().any(|(post, spot)| model.live_at(spot).any(|holder| holder == *post)) {
            return refused(None, vec![Code::Occupied]);
        }
        if batch.commits(&outcomes) {
            model.time = now;
        }
        match confirm {
            Confirm::Missing if needs_confirm => refused(None, vec![Code::ConfirmRequired]),
            Confirm::Wrong if needs_confirm => refused(None, vec![Code::ConfirmMismatch]),
            _ => Verdict::Done(outcomes, model.into()),
        }
    }

    /// Keeps the reply to a batch that was done, if it has a key.
    pub fn keep_receipt(&mut self, batch: &Batch, reply: Text) {
        if let Some(key) = batch.key.clone() {
            let receipt = Receipt { ops: batch.ops.clone(), time: self.time, reply };
            self.receipts.insert((batch.user, key), receipt);
        }
    }
}

impl Batch {
    /// A batch that changes nothing appends nothing, unless it needs a receipt.
    pub fn commits(&self, outcomes: &[Done]) -> bool {
        self.key.is_some() || outcomes.iter().any(|outcome| *outcome != Done::Unchanged)
    }
}

impl Attempt {
    /// Notes a fault and goes on, so that the op's other faults are noted too.
    pub fn refuse_if(&mut self, is_wrong: bool, code: Code) {
        self.faults.extend(is_wrong.then_some(code));
    }

    /// For what the op cannot go on without.
    pub fn require<T>(&mut self, found: Option<T>, code: Code) -> Option<T> {
        self.refuse_if(found.is_none(), code);
        found
    }

    pub fn affects_visitors(&mut self, does: bool) {
        self.refuse_if(does && !self.user.may_publish(), Code::Forbidden);
    }

    fn apply(&mut self, op: &Op) -> Option<Done> {
        self.model.tick += 1;
        match op {
            Op::Site(site) => {
                self.model.ensure_folder(&Spot { site, path: String::new() });
                Some(Done::Created)
            }
            Op::Type(name, extras) => self.upsert_type(name, extras),
            Op::Post(spot, expect, op) => self.on_post(spot, *expect, op),
            Op::MoveFolder(from, to) => self.move_folder(from, &from.beside(to)),
            Op::DeleteFolder(spot) => self.delete_folder(spot),
        }
    }
}
