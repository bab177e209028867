//! Ops on types.

mod change;
mod delete;
mod upsert;

pub use change::change;
pub use delete::{Delete, remove};
pub use upsert::Upsert;
