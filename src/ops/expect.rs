//! `expect`: an op goes ahead only if its target is as the caller last saw it.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use annal_log_format::{Digest, Id};
use annal_projections::{Post, Side, Site, State, Thing};
use itertools::Itertools;

use super::{Batch, Common, Decide};
use crate::content::{diff, show};
use crate::feed::{Filter, Row, Rows};
use crate::names::{Address, resolve, text_form};
use crate::problem::{Code, Problem, Repair, Result, quote};

/// How far back the version that a caller expected is looked for.
const SEARCHED_VERSIONS: usize = 10_000;
/// A refusal shows the latest changes, with as many of their values as fit.
const CHANGES_SHOWN: usize = 20;
const DIFF_BYTES_SHOWN: usize = 16 << 10;
/// Explaining holds up the writer, so in one batch only the first refusals get it.
const EXPLAINED_REFUSALS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expect {
    Digest(Digest),
    Absent,
    Any,
}

text_form!(Expect);

/// What an op is about, once `expect` has been checked.
pub struct Target<'a> {
    pub address: &'a Address,
    pub found: Result<Thing>,
    pub expect: Option<Expect>,
    /// The version to merge from, if the post has changed since.
    pub base: Option<Arc<Post>>,
}

pub(super) fn target<'a>(batch: &mut Batch, op: &dyn Decide, common: &'a Common) -> Result<Target<'a>> {
    let Common { address, expect, merge } = common;
    let found = match op.locate(batch, batch.caller.id(), address) {
        Err(problem) if problem.code != Code::NotFound => return Err(problem.within("address")),
        found => found.map_err(|problem| problem.within("address")),
    };
    let digest = found.as_ref().ok().and_then(show::digest);
    let mut target = Target { address, found, expect: *expect, base: None };
    let expected = match expect {
        Some(Expect::Digest(expected)) if digest != Some(*expected) => Some(*expected),
        Some(Expect::Absent) if digest.is_some() => None,
        None if *merge => {
            let fix = "Add `expect`, with the digest of the version that you started from.";
            return Err(Problem::invalid("`merge` needs a version to merge from", fix).within("merge"));
        }
        _ => return Ok(target),
    };
    let id = match &target.found {
        Ok(thing) => thing.id(),
        Err(problem) => Some(former_holder(batch, address)?.ok_or_else(|| problem.clone())?),
    };
    let merges = *merge && op.merges() && digest.is_some();
    let base = match id.zip(expected) {
        Some((id, expected)) if merges || batch.refusals < EXPLAINED_REFUSALS => version_with(batch, id, expected)?,
        _ => None,
    };
    if let Some(Thing::Post(base)) = base.as_ref().filter(|_| merges).map(|at| batch.row(*at)).transpose()? {
        target.base = Some(base);
        return Ok(target);
    }
    batch.refusals += 1;
    let own_change = id.map(|id| batch.last_event_of(id)).transpose()?.flatten() > Some(batch.before().position());
    let (fault, fix) = match (digest, expected) {
        _ if own_change => ("was changed by an earlier op of this batch", "Put `expect` on the first op for it only."),
        (None, _) => ("has been moved or deleted", "See `changes` for where it went."),
        (_, None) => ("exists already", "Read it, then send its `digest` as `expect`, or choose another address."),
        _ => (
            "has changed since you read it",
            "Take in `changes`, then send `digest` as `expect`, or add `merge: true`.",
        ),
    };
    let mut problem = Problem::new(Code::Stale, format!("{address} {fault}"), fix).with("address", address);
    if let Some(id) = id.filter(|_| batch.refusals <= EXPLAINED_REFUSALS) {
        problem = problem.with("changes", changes(batch.before(), id, base)?);
    }
    Err(digest.into_iter().fold(problem, |problem, digest| problem.with("digest", digest)).within("expect"))
}

impl Target<'_> {
    pub fn post(&self) -> Result<Arc<Post>> {
        self.present("post", Thing::post)
    }

    /// The thing, if it is of the right kind and not in the trash.
    pub fn present<T>(&self, kind: &str, narrow: fn(Thing) -> Option<T>) -> Result<T> {
        resolve::narrowed(self.found.clone()?, self.address, kind, narrow).map_err(|problem| problem.within("address"))
    }

    /// The site in which a post or folder is to be created. If there is none, that is why the target was not found.
    pub fn site(&self, state: &State, name: &str) -> Result<Arc<Site>> {
        resolve::site(state, name).map_err(|problem| self.found.clone().err().unwrap_or(problem))
    }

    pub fn wrong_kind(&self, kind: &str) -> Problem {
        resolve::wrong_kind(self.address, kind).within("address")
    }

    /// The posts that an op reaches when it is given a folder or site.
    pub fn posts_beneath(&self, state: &State, side: Side) -> Result<Vec<Arc<Post>>> {
        if let Some(Expect::Digest(_)) = self.expect {
            let title = format!("the digest of {} does not cover the posts in it", self.address);
            return Err(Problem::invalid(title, "Name each post with its digest, or expect \"any\".").within("expect"));
        }
        resolve::posts(state, side, self.address).map_err(|problem| problem.within("address"))
    }
}

/// For a write without `expect` that would override someone else.
pub fn required(title: String, digest: Option<Digest>) -> Problem {
    let fix = "Look at it first, then send its `digest` as `expect`. `expect: \"any\"` goes ahead regardless.";
    let problem = Problem::new(Code::ExpectRequired, title, fix).within("expect");
    digest.into_iter().fold(problem, |problem, digest| {
        problem.with("digest", digest).repaired_by(Repair::Set(digest.to_string().into()))
    })
}

fn former_holder(state: &State, address: &Address) -> Result<Option<Id>> {
    let Address::Post(site, url) = address else { return Ok(None) };
    Ok(state.site_named(site)?.map(|site| state.last_post_at(Side::Draft, site.id, url)).transpose()?.flatten())
}

/// The last event after which the thing had this digest and was not in the trash.
fn version_with(state: &State, id: Id, digest: Digest) -> Result<Option<annal_log_format::Position>> {
    for position in state.history_back(id).take(SEARCHED_VERSIONS) {
        let row = state.row(position.clone()?)?;
        if show::digest(&row) == Some(digest) && !row.is_deleted() {
            return Ok(Some(position?));
        }
    }
    Ok(None)
}

/// What happened after `base`. With no base, only the latest change says anything.
fn changes(state: &State, id: Id, base: Option<annal_log_format::Position>) -> Result<Vec<Row>> {
    let filter = Filter { diff: true, ..Filter::default() };
    let positions: Vec<_> =
        state.history_back(id).take(if base.is_some() { CHANGES_SHOWN } else { 1 }).try_collect()?;
    let (mut rows, mut room, mut changes) = (Rows::new(state, &filter), DIFF_BYTES_SHOWN, Vec::new());
    for position in positions.into_iter().take_while(|position| Some(*position) > base) {
        let Some(mut row) = rows.at(position)? else { continue };
        if let Some(diff) = &mut row.diff {
            diff::omit_above(diff, room);
            room = room.saturating_sub(diff::weight(diff));
        }
        changes.push(row);
    }
    changes.reverse();
    Ok(changes)
}

impl FromStr for Expect {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "absent" => Ok(Self::Absent),
            "any" => Ok(Self::Any),
            _ => text.parse().map(Self::Digest).map_err(|_| {
                let fix = "Give the 32 hex digits from a read or a write, or \"absent\", or \"any\".";
                Problem::invalid(format!("{} is not a digest", quote(text)), fix)
            }),
        }
    }
}

impl fmt::Display for Expect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Digest(digest) => digest.fmt(f),
            Self::Absent => f.write_str("absent"),
            Self::Any => f.write_str("any"),
        }
    }
}
