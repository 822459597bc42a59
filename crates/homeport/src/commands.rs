//! One module for each command. `install` is large enough to stand beside this one.

pub mod account;
pub mod allowlist;
pub mod audit;
pub mod call;
pub mod connect;
pub mod demo;
pub mod device;
pub mod doctor;
pub mod model;
pub mod pause;
mod policy_file;
pub mod relay;
pub mod rematch;
pub mod selftest;
pub mod serve;
pub mod tools;
pub mod undo;

pub use crate::terminal::{printable, say};
