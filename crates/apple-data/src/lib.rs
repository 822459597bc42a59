//! Reads Apple's files on any system.
