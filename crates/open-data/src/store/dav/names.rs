//! Between the last segment of an href and the name that Homeport knows the resource by, without loss.

use percent_encoding::{percent_decode_str, percent_encode_byte};

/// A byte that is not UTF-8 becomes this private-use character plus its value.
const RAW_BYTES: u32 = 0xF700;

pub fn last_segment(href: &str) -> String {
    let segment = href.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let (bytes, mut name) = (percent_decode_str(segment).collect::<Vec<u8>>(), String::new());
    let stand_in = |byte: &u8| char::from_u32(RAW_BYTES + u32::from(*byte));
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match raw_byte(character) {
                Some(_) => name.extend(character.to_string().as_bytes().iter().filter_map(stand_in)),
                None => name.push(character),
            }
        }
        name.extend(chunk.invalid().iter().filter_map(stand_in));
    }
    name
}

/// Leaves bare only what RFC 3986 allows in a segment.
pub fn segment(name: &str) -> String {
    let mut segment = String::new();
    for character in name.chars() {
        match raw_byte(character) {
            Some(byte) => segment.push_str(percent_encode_byte(byte)),
            None if character.is_ascii_alphanumeric() || "-._~!$&'()*+,;=:@".contains(character) => {
                segment.push(character)
            }
            None => segment.extend(character.to_string().bytes().map(percent_encode_byte)),
        }
    }
    segment
}

fn raw_byte(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(RAW_BYTES)?).ok().filter(|byte| !byte.is_ascii())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back_from_their_name() {
        assert_eq!(last_segment("/home/plans/F%C3%A9rias%20%5B1%5D.ics"), "Férias [1].ics");
        assert_eq!(segment("a@b [1]|/.ics"), "a@b%20%5B1%5D%7C%2F.ics");
        let mut random = fastrand::Rng::with_seed(15);
        for round in 0..2_000 {
            let mut bytes: Vec<u8> = (0..random.usize(..8)).map(|_| random.u8(..)).collect();
            bytes.extend(["", "é", "\u{F7E9}"][round % 3].bytes());
            let sent: String = bytes.iter().copied().map(percent_encode_byte).collect();
            assert_eq!(percent_decode_str(&segment(&last_segment(&sent))).collect::<Vec<_>>(), bytes);
        }
    }
}
