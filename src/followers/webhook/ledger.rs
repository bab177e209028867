//! What a webhook keeps in the mutable table: its secret, and how far its deliveries have come.

use std::fmt;
use std::time::Duration;

use annal_log_format::{Cursor, Id, Position, Timestamp};
use annal_projections::{State, Webhook};
use base64::prelude::{BASE64_STANDARD, Engine};
use ring::hmac;
use serde::{Deserialize, Serialize};

use crate::problem::Result;
use crate::store::Mutable;
use crate::time::Time;

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(15 * 60);

#[derive(Serialize, Deserialize)]
pub struct Secret([u8; 32]);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ledger {
    /// The last event that needs no more delivery, and its time.
    done: Option<(Cursor, Timestamp)>,
    /// The failed attempts to deliver the next change.
    pub attempts: u32,
    pub retry_at: Option<Time>,
    /// It outlasts the recovery, so that an owner can still see what went wrong.
    pub last_failure: Option<Failure>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Failure {
    pub error: String,
    pub time: Time,
}

impl Secret {
    pub fn new() -> Result<Self> {
        crate::random().map(Self)
    }

    /// A log that was imported has its webhooks, but not their secrets.
    pub fn load(mutable: &Mutable, webhook: Id) -> Result<Option<Self>> {
        Ok(mutable.get(&secret_key(webhook))?)
    }

    pub fn save(&self, mutable: &Mutable, webhook: Id) -> Result<()> {
        Ok(mutable.set(&secret_key(webhook), Some(self))?)
    }

    pub(super) fn key(&self) -> hmac::Key {
        hmac::Key::new(hmac::HMAC_SHA256, &self.0)
    }
}

impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "whsec_{}", BASE64_STANDARD.encode(self.0))
    }
}

impl Ledger {
    pub fn load(mutable: &Mutable, webhook: Id) -> Result<Self> {
        Ok(mutable.get(&ledger_key(webhook))?.unwrap_or_default())
    }

    pub(super) fn save(&self, mutable: &Mutable, webhook: Id) -> Result<()> {
        Ok(mutable.set(&ledger_key(webhook), Some(self))?)
    }

    /// Removes the secret too.
    pub fn remove(mutable: &Mutable, webhook: Id) -> Result<()> {
        Ok([secret_key(webhook), ledger_key(webhook)].iter().try_for_each(|key| mutable.set(key, None::<&Self>))?)
    }

    /// The last event that needs no more delivery.
    pub fn position(&self, state: &State, webhook: &Webhook) -> Result<Position> {
        let Some((cursor, time)) = self.done else { return Ok(webhook.at) };
        if cursor.position <= state.position() && state.cursor_at(cursor.position)? == cursor {
            return Ok(cursor.position);
        }
        // A restore cut that event off. What it kept is older and was delivered; what was written since is newer.
        Ok(state.position_at(time)?.min(cursor.position.previous()).max(webhook.at))
    }

    pub(super) fn advance(&mut self, state: &State, position: Position) -> Result<()> {
        let stamp = state.stamp(position)?;
        (self.done, self.attempts, self.retry_at) = (Some((stamp.cursor(position), stamp.meta.time)), 0, None);
        Ok(())
    }

    /// `asked` is the wait that the endpoint wants. `chance` spreads the retries of webhooks that failed together.
    pub(super) fn fail(&mut self, now: Timestamp, error: String, asked: Duration, chance: u8) {
        let doubled = FIRST_RETRY.saturating_mul(2_u32.saturating_pow(self.attempts)).min(LONGEST_RETRY);
        let wait = doubled.mul_f64(1.0 - f64::from(chance) / 1024.0).max(asked.min(LONGEST_RETRY));
        self.attempts = self.attempts.saturating_add(1);
        self.retry_at = Some(Time(Timestamp(now.0 + wait.as_millis() as u64)));
        self.last_failure = Some(Failure { error, time: Time(now) });
    }

    /// How long until the next attempt is due. A clock that was set back does not prolong it.
    pub(super) fn wait(&self, now: Timestamp) -> Duration {
        let wait = Duration::from_millis(self.retry_at.map_or(0, |Time(due)| due.0.saturating_sub(now.0)));
        if wait > LONGEST_RETRY { Duration::ZERO } else { wait }
    }
}

fn secret_key(webhook: Id) -> String {
    format!("webhook/{webhook}/secret")
}

fn ledger_key(webhook: Id) -> String {
    format!("webhook/{webhook}/ledger")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_a_bound_that_an_endpoint_cannot_pass() {
        let (mut ledger, now) = (Ledger::default(), Timestamp(5));
        let mut wait_after = |asked| {
            ledger.fail(now, String::new(), Duration::from_secs(asked), 0);
            ledger.wait(now).as_secs()
        };
        assert_eq!([0, 0, 60, 0, u64::MAX].map(&mut wait_after), [1, 2, 60, 8, 900]);
        assert_eq!([0; 100].map(&mut wait_after)[99], 900);
    }
}
