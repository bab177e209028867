//! Where a page of posts goes on.

use std::fmt;
use std::str::FromStr;

use annal_log_format::Cursor;
use annal_projections::IndexKey;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::names::text_form;
use crate::problem::{Problem, Result, quote};

#[derive(Clone, Debug)]
pub enum Token {
    /// After this key of the index, which later writes cannot shift.
    Key(IndexKey),
    /// After this many posts, and in the state at this cursor.
    Offset(usize, Option<Cursor>),
}

text_form!(Token);

impl Token {
    pub fn key(&self) -> Option<&[u8]> {
        if let Self::Key(key) = self { Some(key) } else { None }
    }

    pub fn offset(&self) -> usize {
        if let Self::Offset(offset, _) = self { *offset } else { 0 }
    }

    pub fn pin(&self) -> Option<Cursor> {
        if let Self::Offset(_, pin) = self { *pin } else { None }
    }
}

impl FromStr for Token {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let token = || match (text.strip_prefix('k'), text.strip_prefix('n')) {
            (Some(key), _) => Some(Self::Key(URL_SAFE_NO_PAD.decode(key).ok()?.into())),
            (_, counted) => match counted?.split_once('.') {
                Some((offset, pin)) => Some(Self::Offset(offset.parse().ok()?, Some(pin.parse().ok()?))),
                None => Some(Self::Offset(counted?.parse().ok()?, None)),
            },
        };
        token().ok_or_else(|| {
            Problem::invalid(format!("{} continues no page", quote(text)), "Give the `next` of the page before.")
        })
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => write!(f, "k{}", URL_SAFE_NO_PAD.encode(key)),
            Self::Offset(offset, None) => write!(f, "n{offset}"),
            Self::Offset(offset, Some(pin)) => write!(f, "n{offset}.{pin}"),
        }
    }
}
