//! The graph of objects that a table in a note is stored as.
#![no_main]

use homeport_apple_data::notes::decode_table;
use homeport_fuzz::{gzip, render_in_every_format};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(table) = decode_table(&gzip(bytes)) else { return };
    assert!(table.rows.iter().all(|row| row.len() == table.rows[0].len()));
    table.rows.iter().flatten().for_each(render_in_every_format);
});
