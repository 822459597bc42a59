//! Which parts of a message were edited or unsent, from its `message_summary_info`.

use std::collections::{BTreeMap, BTreeSet};

use plist::Value;

use super::body::Body;
use crate::property_list;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Revisions {
    pub original_parts: usize,
    pub unsent_parts: BTreeSet<i64>,
    /// The text that each edited part has now. Earlier versions are never read.
    pub edited_parts: BTreeMap<i64, String>,
}

impl Revisions {
    /// Takes any bytes. `None` unless they are a property list of a dictionary.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let summary = property_list::parse(bytes)?.into_dictionary()?;
        let by_part = |key| summary.get(key).and_then(Value::as_dictionary).into_iter().flatten();
        let unsent = summary.get("rp").and_then(Value::as_array).into_iter().flatten();
        let newest = |(part, versions): (&String, &Value)| {
            let archive = versions.as_array()?.last()?.as_dictionary()?.get("t")?.as_data()?;
            Some((part.parse().ok()?, Body::parse(archive)?.text.to_owned()))
        };
        Some(Revisions {
            original_parts: by_part("otr").count(),
            unsent_parts: unsent.filter_map(Value::as_signed_integer).collect(),
            edited_parts: by_part("ec").filter_map(newest).collect(),
        })
    }

    pub fn is_wholly_unsent(&self) -> bool {
        !self.unsent_parts.is_empty() && self.unsent_parts.len() >= self.original_parts
    }
}
