//! Drives the real binary from tests and benchmarks.
