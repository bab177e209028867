//! Holds the crate to `FORMAT.md`: golden files fix the bytes, and seeded properties cover the rest.
#![cfg(test)]

mod commits;
mod cursors;
mod erasure;
mod generate;
mod golden;
mod hostile;
mod log;
mod splices;
mod tampering;
mod values;
