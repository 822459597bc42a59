//! The record of a message's edits, in `message_summary_info`.
#![no_main]

use homeport_apple_data::messages::revisions::Revisions;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::hint::black_box(Revisions::parse(bytes).map(|revisions| revisions.is_wholly_unsent()));
});
