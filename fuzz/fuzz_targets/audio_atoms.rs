//! The atoms of a recording, and the transcript inside them.
#![no_main]

use std::io::Cursor;

use homeport_apple_data::voice_memos::{atoms, embedded};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(movie) = atoms::read(&mut Cursor::new(bytes)) else { return };
    assert!(
        movie.transcripts.iter().all(|place| place.start <= place.end && place.end <= bytes.len() as u64)
    );
    assert!(movie.duration_seconds.is_none_or(|seconds| seconds.is_finite() && seconds > 0.0));
    embedded::read(&mut Cursor::new(bytes));
});
