//! Ops, operations and the feed.
