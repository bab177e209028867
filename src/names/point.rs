//! Points in history.

use std::fmt;
use std::str::FromStr;

use annal_log_format::{Cursor, Id, Position};
use annal_projections::State;

use super::{Name, resolve, text_form};
use crate::problem::{Code, Problem, Result, quote};
use crate::time::{Time, date_ms};

#[derive(Clone, Debug, PartialEq)]
pub enum Point {
    Start,
    Cursor(Cursor),
    Saved(Name),
    Time(Time),
    Net(NetPage),
}

/// A place inside a paged `net` reply. It fixes both ends, so that later writes cannot shift the pages.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NetPage {
    pub since: Position,
    /// Things whose first change is at or before this have been reported.
    pub done: Position,
    pub end: Cursor,
}

text_form!(Point);

impl Point {
    /// The last event at or before the point. `reader` owns the names of saved cursors.
    pub fn position(&self, state: &State, reader: Id) -> Result<Position> {
        match self {
            Self::Start => Ok(Position::START),
            Self::Time(time) => Ok(state.position_at(time.0)?),
            Self::Saved(name) => Ok(resolve::saved_cursor(state, reader, name)?.at),
            Self::Cursor(cursor)
                if cursor.position <= state.position() && state.cursor_at(cursor.position)? == *cursor =>
            {
                Ok(cursor.position)
            }
            Self::Cursor(cursor) => Err(Problem::new(
                Code::CursorDiverged,
                format!("the cursor {cursor} is from another store, or from history that a restore replaced"),
                "Read what you need afresh, and follow changes from the cursor of that read.",
            )),
            Self::Net(_) => Err(Problem::invalid(
                "that cursor is in the middle of a `net` reply",
                "Pass it as `since` with `net` until `more` is false. That reply's cursor works anywhere.",
            )),
        }
    }

    /// The store as it was once the commit at this point was whole.
    pub fn state(&self, state: &State, reader: Id) -> Result<State> {
        Ok(state.at(match self.position(state, reader)? {
            Position::START => Position::START,
            position => state.stamp(position)?.last,
        }))
    }
}

impl FromStr for Point {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let net_page = || {
            let (end, (since, done)) =
                text.split_once('.').and_then(|(end, rest)| Some((end, rest.split_once('.')?)))?;
            let (since, done) = (Position(since.parse().ok()?), Position(done.parse().ok()?));
            Some(NetPage { since, done, end: end.parse().ok()? })
                .filter(|page| since <= done && done <= page.end.position)
        };
        match text.strip_prefix("cursor:") {
            Some(name) => name.parse().map(Self::Saved),
            None if text == "start" => Ok(Self::Start),
            None if date_ms(text).is_some() => Time::floor(text).map(Self::Time),
            None => text.parse().ok().map(Self::Cursor).or_else(|| net_page().map(Self::Net)).ok_or_else(|| {
                let fix = "Give a cursor from an earlier reply, cursor:<name>, an RFC 3339 time with its offset \
                           (in a URL, + is written %2B), or start.";
                Problem::invalid(format!("{} is not a point in history", quote(text)), fix)
            }),
        }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start => f.write_str("start"),
            Self::Cursor(cursor) => cursor.fmt(f),
            Self::Saved(name) => write!(f, "cursor:{name}"),
            Self::Time(time) => time.fmt(f),
            Self::Net(NetPage { since, done, end }) => write!(f, "{end}.{since}.{done}"),
        }
    }
}
