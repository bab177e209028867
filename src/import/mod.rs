//! From files to ops.
