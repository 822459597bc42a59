//! Messages, and the traits for reading and sending them.

use crate::Result;
use crate::source::Source;

pub trait MessageSource: Source {}

pub trait MessageSender: Source {
    /// Hands the text to Messages, once. Success does not prove delivery.
    fn send(&self, handle: &str, body: &str) -> Result<()>;
}
