//! Owner-only files, child programs and outgoing HTTP.
