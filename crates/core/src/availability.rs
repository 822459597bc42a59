//! Free time and clashes.
