//! A note's body, from its protobuf to each format.
#![no_main]

use homeport_apple_data::notes::decode_body;
use homeport_fuzz::{gzip, render_in_every_format};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(body) = decode_body(&gzip(bytes)) else { return };
    let paragraphs = body.paragraphs();
    let lines = paragraphs.iter().map(|line| line.spans.iter().map(|span| span.text).collect::<String>());
    assert!(lines.eq(body.text().split('\n')));
    body.append_risk();
    render_in_every_format(&body);
});
