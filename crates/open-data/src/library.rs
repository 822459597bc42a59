//! The parsed copy of a store.
