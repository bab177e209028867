//! Delivers the feed to webhooks.
