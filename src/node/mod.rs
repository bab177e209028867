//! How several processes share one store.
