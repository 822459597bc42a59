//! The typedstream in a message's `attributedBody`, and the search for codes in its text.
#![no_main]

use homeport_apple_data::messages::body::Body;
use homeport_apple_data::messages::codes::{Age, Codes};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let codes = Codes::find(&text, &[]);
    assert!(codes.any(Age::Fresh) || codes.masked(Age::Fresh) == text);
    codes.masked(Age::Old);
    if let Some(body) = Body::parse(bytes) {
        assert_eq!(body.runs.iter().map(|run| run.text).collect::<String>(), body.text);
    }
});
