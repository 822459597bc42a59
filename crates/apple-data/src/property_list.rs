//! Reads a property list that a stranger may have written.

use std::cell::Cell;
use std::fmt;
use std::io::Cursor;

use plist::Value;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

pub const MAX_DEPTH: usize = 100;
/// A binary list may name one value many times over, so its size unpacked is held to a multiple of its own.
const MAX_GROWTH: usize = 200;
const MAX_UNPACKED_BYTES: usize = 256 << 20;
const BYTES_PER_VALUE: usize = 32;

thread_local! {
    /// The `plist` crate takes no seed, so this is how the allowance reaches [`WithinLimits`].
    static ALLOWANCE: Cell<usize> = const { Cell::new(0) };
}

/// `None` if the bytes are no property list, or one that nests or unpacks past the limits.
pub fn parse(bytes: &[u8]) -> Option<Value> {
    ALLOWANCE.set(bytes.len().saturating_mul(MAX_GROWTH).min(MAX_UNPACKED_BYTES));
    // The `plist` crate panics on a date before the year 0 or after 9999.
    std::panic::catch_unwind(|| plist::from_bytes::<WithinLimits>(bytes).ok()).ok()??;
    Value::from_reader(Cursor::new(bytes)).ok()
}

/// Walks a list and keeps nothing.
struct WithinLimits;

impl<'de> Deserialize<'de> for WithinLimits {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Walk { depth: 0 }.deserialize(deserializer).map(|()| WithinLimits)
    }
}

#[derive(Clone, Copy)]
struct Walk {
    depth: usize,
}

fn spend<E: de::Error>(bytes: usize) -> Result<(), E> {
    ALLOWANCE.set(ALLOWANCE.get().checked_sub(bytes).ok_or_else(|| E::custom("too large"))?);
    Ok(())
}

impl<'de> DeserializeSeed<'de> for Walk {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.depth > MAX_DEPTH {
            return Err(de::Error::custom("too deep"));
        }
        spend(BYTES_PER_VALUE)?;
        deserializer.deserialize_any(Walk { depth: self.depth + 1 })
    }
}

impl<'de> Visitor<'de> for Walk {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a property list")
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        spend(text.len())
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<(), E> {
        spend(bytes.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_entry_seed(self, self)?.is_some() {}
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nesting_is_limited() {
        let nested =
            |depth| format!("<plist>{}{}</plist>", "<array>".repeat(depth), "</array>".repeat(depth));
        assert!(parse(nested(MAX_DEPTH).as_bytes()).is_some());
        assert!(parse(nested(100_000).as_bytes()).is_none());
    }

    #[test]
    fn a_date_that_cannot_be_written_is_refused() {
        let xml = |date| format!("<plist><date>{date}</date></plist>");
        assert!(parse(xml("9999-12-31T23:59:59Z").as_bytes()).is_some());
        assert!(parse(xml("9999-12-31T23:59:59-01:00").as_bytes()).is_none());

        let binary = |years_before_1970: u64| {
            let date = std::time::UNIX_EPOCH - std::time::Duration::from_hours(years_before_1970 * 365 * 24);
            let mut bytes = Vec::new();
            Value::Date(date.into()).to_writer_binary(&mut bytes).unwrap();
            bytes
        };
        assert!(parse(&binary(1_900)).is_some());
        assert!(parse(&binary(2_000)).is_none());
    }

    #[test]
    fn a_small_list_cannot_unpack_into_a_huge_one() {
        // Each array holds the next one twice.
        let doubling = |levels: u8| {
            let mut bytes = b"bplist00".to_vec();
            bytes.extend((1..=levels).flat_map(|next| [0xA2, next, next]).chain([0x09]));
            let table = bytes.len() as u64;
            bytes.extend((0..=levels).map(|level| 8 + 3 * level).chain([0, 0, 0, 0, 0, 0, 1, 1]));
            bytes.extend([u64::from(levels) + 1, 0, table].into_iter().flat_map(u64::to_be_bytes));
            bytes
        };
        assert!(parse(&doubling(3)).is_some());
        assert!(parse(&doubling(60)).is_none());
    }
}
