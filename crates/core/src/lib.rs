//! Records, source traits and pure rules.
