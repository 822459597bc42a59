//! Tells a vCard as it is stored from one that the server has converted.
//!
//! Servers give version 3.0 unless 4.0 is asked for, convert whichever is stored, and lose data on the way. No
//! property names the stored version, but `getcontentlength` is the stored size.

use super::xml::Response;
use crate::store::lines;

pub const DATA: &str = "r:address-data";
pub const DATA_AS_VERSION_4: &str = r#"r:address-data content-type="text/vcard" version="4.0""#;
pub const SIZE: &str = "d:getcontentlength";

const ONLY_IN_VERSION_4: [&str; 7] =
    ["ANNIVERSARY", "CLIENTPIDMAP", "GENDER", "KIND", "LANG", "MEMBER", "RELATED"];

/// For the answer to a request that named no version.
pub fn may_be_converted(found: &Response) -> bool {
    let Some(card) = found.text(DATA).filter(|_| found.text(SIZE).is_some()) else { return false };
    let card_lines = || lines::each(card.as_bytes());
    // Cyrus may change only the version's number, and so not the size.
    let is_of_version_4 = |line| {
        let head =
            lines::unfold(line).split(|byte| *byte == b':').next().unwrap_or_default().to_ascii_uppercase();
        ONLY_IN_VERSION_4.iter().any(|name| lines::value_of(line, name).is_some())
            || memchr::memmem::find(&head, b";PREF=").is_some()
    };
    card_lines().any(|line| lines::value_of(line, "VERSION").is_some_and(|version| version == "3.0"))
        && (!has_stored_size(found) || card_lines().any(is_of_version_4))
}

/// XML hides whether lines end in CRLF or LF, and whether the last one ends at all.
pub fn has_stored_size(found: &Response) -> bool {
    let Some((card, size)) = found.text(DATA).zip(found.text(SIZE)) else { return false };
    [&b"\r\n"[..], b"\n"].into_iter().any(|ending| {
        let length = lines::with_ending(card.as_bytes(), ending).len();
        size.parse().is_ok_and(|size: usize| size == length || size == length - ending.len())
    })
}
