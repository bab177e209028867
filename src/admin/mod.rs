//! Administration, which only an owner reaches.
