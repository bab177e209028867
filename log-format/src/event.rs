use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use crate::part::Part;
use crate::{Fact, FormatError, Hash, Id, Kind, Position, Salt, Splice, Value, codec};

/// One fact about one thing: a permanent header and an erasable body.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub header: Header,
    pub body: Body,
}

/// What outlives erasure. It holds nothing that a user typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    pub kind: Kind,
    pub subject: Id,
    /// The site that the subject is in after the event, if it is in one.
    pub site: Option<Id>,
    pub origin: Origin,
}

/// Why an event happened, beyond its commit's actor asking for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    #[default]
    Direct,
    /// A change to this site, folder or type reached the subject.
    Cascade(Id),
    /// The subject is a copy of this post.
    Copy(Id),
    /// The release that was planned at this position came due.
    Schedule(Position),
    /// This run was reverted.
    Revert(Id),
    /// This run was approved.
    Approval(Id),
    /// This proposal was applied.
    Proposal(Id),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::large_enum_variant, reason = "nearly every body is present, and boxing would slow every read")]
pub enum Body {
    Present(Content),
    /// Only the hash remains, which keeps the chain whole.
    Erased(Hash),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Content {
    pub salt: Salt,
    pub fact: Fact,
    pub payload: Payload,
}

/// The long values of an event. They are apart from its fact so that folds and feeds never decompress them.
#[derive(Clone, Debug)]
pub struct Payload(Held);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Chunk {
    Whole(Value),
    Splices(Vec<Splice>),
}

#[derive(Clone, Debug)]
enum Held {
    Chunks(Vec<Chunk>),
    Stored(Part<'static>),
}

impl Event {
    pub fn new(subject: Id, site: Option<Id>, origin: Origin, content: Content) -> Self {
        Self { header: Header { kind: content.fact.kind(), subject, site, origin }, body: Body::Present(content) }
    }

    pub fn content(&self) -> Option<&Content> {
        match &self.body {
            Body::Present(content) => Some(content),
            Body::Erased(_) => None,
        }
    }

    pub fn fact(&self) -> Option<&Fact> {
        self.content().map(|content| &content.fact)
    }
}

impl Header {
    pub(crate) fn encode(&self) -> Vec<u8> {
        codec::encode(&(self.kind.code(), self.subject, self.site, self.origin))
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
        let (code, subject, site, origin) = codec::decode(bytes)?;
        Ok(Self { kind: Kind::from_code(code)?, subject, site, origin })
    }
}

impl Payload {
    pub fn chunks(&self) -> Result<Cow<'_, [Chunk]>, FormatError> {
        match &self.0 {
            Held::Chunks(chunks) => Ok(chunks.into()),
            Held::Stored(part) => codec::decode::<Vec<_>>(&part.plain()?).map(Cow::from),
        }
    }

    /// Roughly the memory that it holds.
    pub fn weight(&self) -> usize {
        let chunk_weight = |chunk: &Chunk| match chunk {
            Chunk::Whole(value) => value.weight(),
            Chunk::Splices(splices) => splices.iter().map(|splice| size_of::<Splice>() + splice.insert.len()).sum(),
        };
        match &self.0 {
            Held::Chunks(chunks) => chunks.iter().map(chunk_weight).sum(),
            Held::Stored(part) => part.stored_len(),
        }
    }

    pub(crate) fn stored(part: Part<'_>) -> Self {
        Self(Held::Stored(part.into_owned()))
    }
}

impl From<Vec<Chunk>> for Payload {
    fn from(chunks: Vec<Chunk>) -> Self {
        Self(Held::Chunks(chunks))
    }
}

impl Serialize for Payload {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.chunks().map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Payload {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from)
    }
}

pub(crate) fn body_hash(salt: &Salt, fact: &[u8], payload: &[u8]) -> Hash {
    Hash::of_parts(&[&salt.0, fact, payload])
}
