//! A .vcf file, from its lines to its people and groups. A bad file is a warning, never an error.
#![no_main]

use std::sync::LazyLock;

use homeport_core::contacts::ContactSource;
use homeport_fuzz::OneFile;
use homeport_open_data::cards::Cards;
use homeport_open_data::store::Content;

static CARDS: LazyLock<OneFile<Cards>> = LazyLock::new(|| OneFile::new("input.vcf", Content::Cards, Cards));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let library = CARDS.holding(bytes);
    library.contacts().unwrap();
    library.groups().unwrap();
});
