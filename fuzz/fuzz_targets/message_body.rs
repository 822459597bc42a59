//! The typedstream in a message's `attributedBody`.
#![no_main]

use homeport_apple_data::messages::body::Body;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(body) = Body::parse(bytes) {
        assert_eq!(body.runs.iter().map(|run| run.text).collect::<String>(), body.text);
    }
});
