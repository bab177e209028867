//! Annal's log as data: commits, events, cursors, digests, the hash chain, and their bytes.
//!
//! `FORMAT.md` specifies every byte. This crate knows nothing of files, clocks, async or content rules.

mod chain;
pub mod codec;
mod commit;
mod cursor;
mod error;
mod event;
pub mod facts;
mod ids;
mod part;
mod record;
mod splice;
mod value;
mod wire;

pub use chain::ChainCheck;
pub use commit::{Actor, ActorKind, Commit, Head, Meta, Stamp, Via};
pub use cursor::Cursor;
pub use error::FormatError;
pub use event::{Body, Chunk, Content, Event, Header, Origin, Payload};
pub use facts::{Fact, Kind};
pub use ids::{Digest, FieldId, Hash, Id, Position, Salt, Timestamp};
pub use record::{Record, RecordReader, StoredEvent};
pub use splice::Splice;
pub use value::Value;

/// The version of the format that this crate reads and writes. The first event records it.
pub const FORMAT_VERSION: u32 = 1;
