//! Starts the binary and talks to it.
