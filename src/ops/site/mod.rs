//! Ops on sites.

mod trash;
mod upsert;

pub use trash::{Delete, Restore, trash};
pub use upsert::{Upsert, update};
