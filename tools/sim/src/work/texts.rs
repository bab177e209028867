//! Field values. There are few, so that posts often reach one state by different routes.

use fastrand::Rng;

use super::{Text, pick};

/// Starts a title that is used only once, so that finding it on the disk proves whose it is.
pub const SECRET: &str = "secret-";

/// The lines of a long text that edits aim at.
const MARKED_LINES: usize = 3;

pub fn short(rng: &mut Rng) -> Text {
    pick(rng, &["one", "two", "três", "四"]).into()
}

pub fn secret(rng: &mut Rng) -> Text {
    format!("{SECRET}{:016x}", rng.u64(..)).into()
}

/// Short enough to be stored in place, or long enough for splices, compression and several pages of the log.
pub fn body(rng: &mut Rng) -> Text {
    let lines = pick(rng, &[1, 2, 40, 40, 50, 300]);
    let mut words = Rng::with_seed(lines);
    (0..lines).map(|line| format!("<{line}à> naïve 文 {:032x}\n", words.u128(..))).collect::<String>().into()
}

/// Turns a mark on a line of [`body`] one way or the other.
pub fn replacement(rng: &mut Rng, body: Option<&Text>) -> (String, String) {
    let line = rng.usize(..MARKED_LINES);
    let (plain, turned) = (format!("<{line}à>"), format!("<{line}→>"));
    match rng.u8(..12) {
        0 => ("naïve".into(), "naive".into()),
        _ if body.is_some_and(|body| body.contains(&turned)) => (turned, plain),
        _ => (plain, turned),
    }
}
