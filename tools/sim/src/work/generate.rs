//! Random batches. Names are few, so that ops meet each other's work, and most ops aim at something that exists.

use annal_log_format::facts::Action;
use annal_log_format::{Digest, Timestamp};
use fastrand::Rng;

use super::{Batch, Expect, Name, Op, PostOp, Spot, User, When, texts};
use crate::model::{Model, Post};

pub const SITES: [Name; 2] = ["north", "south"];
pub const TYPES: [Name; 2] = ["Page", "Note"];
pub const FOLDERS: [Name; 6] = ["", "/a", "/a/b", "/a/b/c", "/ab", "/z/b"];
const EXTRA_FIELDS: [Name; 3] = ["teaser", "credit", "motto"];
const URLS: u8 = 7;
const KEYS: u8 = 80;

pub struct Generator<'a> {
    pub rng: &'a mut Rng,
    pub model: &'a Model,
    /// What a caller who is out of date last saw.
    pub earlier: &'a Model,
    pub now: Timestamp,
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Batch {
    pub fn setup() -> Self {
        let ops = SITES.map(Op::Site).into_iter().chain(TYPES.map(|name| Op::Type(name, vec![("teaser", None)])));
        Self { user: User::Curator, ops: ops.collect(), key: None }
    }
}

impl<'a> Generator<'a> {
    pub fn batch(&mut self) -> Batch {
        let key = (self.rng.u8(..4) == 0).then(|| format!("key-{}", self.rng.u8(..KEYS)));
        let mut batch = Batch { user: pick(self.rng, &User::ALL), ops: Vec::new(), key };
        for _ in 0..pick(self.rng, &[1, 1, 1, 2, 2, 3, 5]) {
            let op = match self.rng.u8(..25) {
                0 => self.type_change(),
                1 => Op::MoveFolder(self.folder(), pick(self.rng, &FOLDERS[1..]).into()),
                2 if self.rng.bool() => Op::DeleteFolder(self.folder()),
                _ => self.post_op(&batch),
            };
            batch.ops.push(op);
        }
        batch
    }

    fn post_op(&mut self, batch: &Batch) -> Op {
        let kind = self.rng.u8(..24);
        let wants_trash = kind == 0;
        let posts = self.model.posts.iter().filter(|post| post.trashed.is_some() == wants_trash && !post.is_erased);
        let post = self.rng.choice(posts.collect::<Vec<_>>()).filter(|_| self.rng.u8(..20) > 0);
        let Some(post) = post.filter(|_| kind < 21) else {
            let (spot, expect) =
                (self.spot(), pick(self.rng, &[None, Some(Expect::Absent), Some(Expect::Any), Some(Expect::Any)]));
            let op = if self.rng.u8(..10) == 0 { PostOp::Append("lost\n".into()) } else { self.upsert(None, batch) };
            return Op::Post(spot, expect, op);
        };
        let op = match kind {
            0 => return Op::Post(post.draft.spot.clone(), None, PostOp::Restore),
            1 => PostOp::Delete,
            2..=5 => self.upsert(Some(post), batch),
            6..=9 => {
                let (old, new) = texts::replacement(self.rng, post.body());
                PostOp::Replace { old, new }
            }
            10 => PostOp::Append(format!("{}\n", texts::short(self.rng))),
            11..=13 => {
                let to = if self.rng.u8(..3) == 0 { post.draft.spot.clone() } else { self.spot() };
                PostOp::Move { to, folder: self.rng.bool().then(|| pick(self.rng, &FOLDERS).into()) }
            }
            14..=18 => PostOp::Release(Action::Publish, self.when()),
            _ => PostOp::Release(Action::Unpublish, self.when()),
        };
        Op::Post(post.draft.spot.clone(), self.expect(post, batch), op)
    }

    fn upsert(&mut self, post: Option<&Post>, batch: &Batch) -> PostOp {
        let type_name = post.map_or_else(|| pick(self.rng, &TYPES), |post| post.type_name);
        let mut data = Vec::new();
        if post.is_none() || self.rng.bool() {
            // A batch with a key may be sent again, to another post.
            let is_secret = batch.key.is_none() && self.rng.u8(..3) == 0;
            let title = if is_secret { texts::secret(self.rng) } else { texts::short(self.rng) };
            data.push(("title", Some(title).filter(|_| self.rng.u8(..30) > 0)));
        }
        if post.is_none() || self.rng.u8(..3) == 0 {
            data.push(("body", Some(texts::body(self.rng)).filter(|_| self.rng.u8(..10) > 0)));
        }
        let known = self.rng.choice(self.model.extra_fields(type_name)).filter(|_| self.rng.bool());
        let extra = if self.rng.u8(..25) == 0 { Some(pick(self.rng, &EXTRA_FIELDS)) } else { known };
        data.extend(extra.map(|name| (name, Some(texts::short(self.rng)).filter(|_| self.rng.u8(..4) > 0))));
        self.rng.shuffle(&mut data);
        PostOp::Upsert { type_name, folder: pick(self.rng, &FOLDERS).into(), data }
    }

    fn expect(&mut self, post: &Post, batch: &Batch) -> Option<Expect> {
        // The model learns digests from the store, so it has none for the middle of a batch.
        let may_have_changed = batch.ops.iter().any(|op| match op {
            Op::Post(_, _, PostOp::Move { to, .. }) if *to == post.draft.spot => true,
            Op::Post(spot, ..) => *spot == post.draft.spot,
            other => matches!(other, Op::Type(..)),
        });
        let earlier = self.earlier.posts.iter().find(|earlier| earlier.id == post.id);
        match self.rng.u8(..30) {
            0 => Some(Expect::Absent),
            1..=8 => None,
            _ if may_have_changed => Some(Expect::Any),
            9..=11 => Some(Expect::Any),
            12..=13 => Some(Expect::Digest(earlier.map_or(Digest::default(), |earlier| earlier.digest))),
            _ => Some(Expect::Digest(post.digest)),
        }
    }

    fn when(&mut self) -> When {
        // Round times make plans fall due together.
        let seconds = self.now.0 / 10_000 * 10;
        match self.rng.u8(..20) {
            0 => When::At(Timestamp((seconds - 3600) * 1000)),
            1..=2 => When::Cancel,
            3..=10 => When::At(Timestamp((seconds + 10 * self.rng.u64(..5)) * 1000)),
            _ => When::Now,
        }
    }

    fn type_change(&mut self) -> Op {
        let type_name = pick(self.rng, &TYPES);
        let (present, name) = (self.model.extra_fields(type_name), pick(self.rng, &EXTRA_FIELDS));
        let mut fields: Vec<_> = present.iter().filter(|other| **other != name).map(|other| (*other, None)).collect();
        if !present.contains(&name) {
            let renamed = if self.rng.bool() { fields.pop() } else { None };
            fields.push((name, renamed.map(|(was, _)| was)));
        }
        Op::Type(type_name, fields)
    }

    fn spot(&mut self) -> Spot {
        Spot { site: pick(self.rng, &SITES), path: format!("/p{}", self.rng.u8(..URLS)) }
    }

    fn folder(&mut self) -> Spot {
        let present = self.model.folders().filter(|folder| !folder.path.is_empty()).cloned().collect::<Vec<_>>();
        let present = self.rng.choice(present).filter(|_| self.rng.u8(..10) > 0);
        present.unwrap_or_else(|| self.spot().beside(pick(self.rng, &FOLDERS[1..])))
    }
}
