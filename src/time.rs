//! The clock, and times as text.

use std::fmt;
use std::str::FromStr;
use std::time::{SystemTime, UNIX_EPOCH};

use annal_log_format::Timestamp;
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat};

use crate::names::text_form;
use crate::problem::{Problem, quote};

pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;
}

pub struct SystemClock;

/// An instant, written as RFC 3339.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub Timestamp);

text_form!(Time);

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp(SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64))
    }
}

impl Time {
    /// Reads a time as the last millisecond that is not after it, where `from_str` takes the first that is not before.
    pub fn floor(text: &str) -> Result<Self, Problem> {
        Self::parse(text, 0)
    }

    fn parse(text: &str, rounding_ns: u32) -> Result<Self, Problem> {
        let time = DateTime::parse_from_rfc3339(text).map_err(|_| {
            let fault = if date_ms(text).is_some() { "needs a time of day and an offset" } else { "is not a time" };
            let fix = "Write it as RFC 3339 with an offset, such as 2027-03-01T09:00:00Z or 2027-03-01T10:00:00+01:00.";
            Problem::invalid(format!("{} {fault}", quote(text)), fix)
        })?;
        let carry = (time.timestamp_subsec_nanos() % 1_000_000 + rounding_ns) / 1_000_000;
        Ok(Self(Timestamp(u64::try_from(time.timestamp_millis()).unwrap_or(0) + u64::from(carry))))
    }
}

impl FromStr for Time {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        Self::parse(text, 999_999)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = i64::try_from(self.0.0).ok().and_then(DateTime::from_timestamp_millis).unwrap_or_default();
        f.write_str(&time.to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

/// Where the value of a `date` field falls in time. One without an offset counts as UTC.
pub fn date_ms(text: &str) -> Option<i64> {
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let local = || text.replacen(' ', "T", 1).parse::<NaiveDateTime>();
    let day = || text.parse::<NaiveDate>().map(|day| day.and_time(NaiveTime::MIN));
    let time = text.parse::<DateTime<chrono::Utc>>().or_else(|_| local().or_else(|_| day()).map(|time| time.and_utc()));
    time.ok().map(|time| time.timestamp_millis())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_instant_has_many_spellings_but_needs_an_offset() {
        for spelling in ["2027-03-01T09:00:00Z", "2027-03-01T18:00:00+09:00", "2027-03-01T01:00:00-08:00"] {
            assert_eq!(spelling.parse::<Time>().unwrap().to_string(), "2027-03-01T09:00:00.000Z");
        }
        assert!("2027-03-01T09:00:00".parse::<Time>().unwrap_err().title.contains("offset"));
    }

    #[test]
    fn a_schedule_rounds_up_and_a_point_rounds_down() {
        let text = "1970-01-01T00:00:00.0011Z";
        assert_eq!((text.parse::<Time>().unwrap().0.0, Time::floor(text).unwrap().0.0), (2, 1));
    }

    #[test]
    fn dates_compare_across_spellings() {
        assert_eq!(date_ms("1970-01-02"), Some(86_400_000));
        assert_eq!(date_ms("1970-01-01 20:00:00 -0400"), Some(86_400_000));
        assert_eq!(date_ms("1970-01-02 00:00:00"), Some(86_400_000));
        assert_eq!(date_ms("1970-02-30"), None);
    }
}
