//! The plumbing that several crates share: owner-only files, child programs, outgoing HTTP and randomness.

pub mod files;
pub mod net;
pub mod program;

use sha2::{Digest, Sha256};

/// `bytes` bytes from the system's generator, in lower-case hex.
pub fn random_hex(bytes: usize) -> String {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).expect("the system has a random number generator");
    hex::encode(random)
}

pub fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}
