//! Calls into macOS frameworks.
