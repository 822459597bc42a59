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
pub fn may_be_converted(plain: &Response) -> bool {
    let is_version_3 = |line| lines::value_of(line, "VERSION").is_some_and(|version| version == "3.0");
    plain.text(SIZE).is_some()
        && card_lines(plain).any(is_version_3)
        && (fit(plain) < Fit::Exact || looks_like_version_4(plain))
}

/// Whether the answer to a request for version 4 is the stored card, and `plain` is not.
pub fn is_stored(as_version_4: &Response, plain: &Response) -> bool {
    // Cyrus may change only the version's number, and so not the size.
    let (own, other) = (fit(as_version_4), fit(plain));
    own > other || own == other && own != Fit::None && looks_like_version_4(plain)
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Fit {
    None,
    WithoutLastEnding,
    Exact,
}

/// XML hides whether lines end in CRLF or LF, and whether the last one ends at all.
fn fit(found: &Response) -> Fit {
    let Some((card, size)) =
        found.text(DATA).zip(found.text(SIZE).and_then(|size| size.parse::<usize>().ok()))
    else {
        return Fit::None;
    };
    let surplus = [&b"\r\n"[..], b"\n"]
        .map(|ending| lines::with_ending(card.as_bytes(), ending).len().checked_sub(size));
    match surplus {
        [Some(0), _] | [_, Some(0)] => Fit::Exact,
        [Some(2), _] | [_, Some(1)] => Fit::WithoutLastEnding,
        _ => Fit::None,
    }
}

fn looks_like_version_4(found: &Response) -> bool {
    card_lines(found).any(|line| {
        let head =
            lines::unfold(line).split(|byte| *byte == b':').next().unwrap_or_default().to_ascii_uppercase();
        ONLY_IN_VERSION_4.iter().any(|name| lines::value_of(line, name).is_some())
            || memchr::memmem::find(&head, b";PREF=").is_some()
    })
}

fn card_lines(found: &Response) -> impl Iterator<Item = &[u8]> {
    lines::each(found.text(DATA).unwrap_or_default().as_bytes())
}
