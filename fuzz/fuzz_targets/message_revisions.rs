//! The record of a message's edits, in `message_summary_info`.
#![no_main]

use homeport_apple_data::messages::revisions::Revisions;

// libFuzzer's hook would abort even on the `plist` crate's panics, which the parser catches. One that escapes still fails.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |bytes: &[u8]| {
    std::hint::black_box(Revisions::parse(bytes).map(|revisions| revisions.is_wholly_unsent()));
});
