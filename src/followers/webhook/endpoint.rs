//! One request to a webhook, signed as Standard Webhooks specifies.

use std::error::Error;
use std::time::Duration;

use annal_log_format::Timestamp;
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, StatusCode};
use ring::hmac;

use crate::problem::excerpt;

const TIMEOUT: Duration = Duration::from_secs(15);
/// A reply up to this size is read and dropped, which keeps its connection for the next request.
const DRAINED_BYTES: u64 = 16 << 10;
const DRAIN_TIMEOUT: Duration = Duration::from_millis(200);
const ERROR_BYTES: usize = 200;

pub struct Endpoint {
    client: Client,
    url: String,
    key: hmac::Key,
}

/// It holds nothing of the reply's body, which could echo content that is later erased.
pub struct Refusal {
    pub error: String,
    pub retry_after: Duration,
}

impl Endpoint {
    pub fn new(url: &str, key: hmac::Key) -> Result<Self, Refusal> {
        let client = crate::outbound::client_for(url).no_proxy().timeout(TIMEOUT);
        let client = client.user_agent(concat!("annal/", env!("CARGO_PKG_VERSION"))).build()?;
        Ok(Self { client, url: url.to_owned(), key })
    }

    pub async fn send(&self, id: &str, now: Timestamp, body: String) -> Result<(), Refusal> {
        let seconds = now.0 / 1000;
        let request = self.client.post(&self.url).header(CONTENT_TYPE, "application/json");
        let request = request.header("webhook-id", id).header("webhook-timestamp", seconds);
        let reply = request.header("webhook-signature", sign(&self.key, id, seconds, &body)).body(body).send().await?;
        let status = reply.status();
        if status.is_success() {
            if reply.content_length().is_some_and(|length| length <= DRAINED_BYTES) {
                let _ = tokio::time::timeout(DRAIN_TIMEOUT, reply.bytes()).await;
            }
            return Ok(());
        }
        let asked = reply.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let retry_after =
            if status == StatusCode::GONE { Duration::MAX } else { Duration::from_secs(asked.unwrap_or(0)) };
        let note = if status.is_redirection() { ", and redirects are not followed" } else { "" };
        Err(Refusal { error: format!("it answered {status}{note}"), retry_after })
    }
}

impl From<reqwest::Error> for Refusal {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let root = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source()).last();
        let error = match root {
            Some(root) if !error.is_timeout() => excerpt(&root.to_string(), ERROR_BYTES),
            _ => format!("it did not answer within {} seconds", TIMEOUT.as_secs()),
        };
        Self { error, retry_after: Duration::ZERO }
    }
}

fn sign(key: &hmac::Key, id: &str, seconds: u64, body: &str) -> String {
    format!("v1,{}", BASE64_STANDARD.encode(hmac::sign(key, format!("{id}.{seconds}.{body}").as_bytes())))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The example that the specification's own libraries are tested with.
    #[test]
    fn signs_as_the_reference_libraries_do() {
        let secret = BASE64_STANDARD.decode("MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw").unwrap();
        let key = hmac::Key::new(hmac::HMAC_SHA256, &secret);
        let signature = sign(&key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1_614_265_330, r#"{"test": 2432232314}"#);
        assert_eq!(signature, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
    }
}
