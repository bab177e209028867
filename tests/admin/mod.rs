//! Keys, webhooks, verification, erasure and backups.
