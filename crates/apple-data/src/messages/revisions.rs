//! Which parts of a message were edited or unsent, from its `message_summary_info`.

use std::collections::{BTreeMap, BTreeSet};

use plist::Value;

use super::body::{Body, MAX_MARKED_CODES};
use crate::property_list;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Revisions {
    pub original_parts: usize,
    pub unsent_parts: BTreeSet<i64>,
    /// The text that each edited part has now. Earlier texts are never kept.
    pub edited_parts: BTreeMap<i64, String>,
    /// What Messages marked as a one-time code in any version.
    pub marked_codes: Vec<String>,
}

impl Revisions {
    /// Takes any bytes. `None` unless they are a property list of a dictionary.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let summary = property_list::parse(bytes)?.into_dictionary()?;
        let by_part = |key| summary.get(key).and_then(Value::as_dictionary).into_iter().flatten();
        let unsent = summary.get("rp").and_then(Value::as_array).into_iter().flatten();
        let newest = |(part, versions): (&String, &Value)| {
            Some((part.parse().ok()?, body_of(versions.as_array()?.last()?)?.text.to_owned()))
        };
        let versions = by_part("ec").filter_map(|(_, versions)| versions.as_array()).flatten();
        let marked = versions.filter_map(body_of).flat_map(|body| body.marked_codes());
        Some(Revisions {
            original_parts: by_part("otr").count(),
            unsent_parts: unsent.filter_map(Value::as_signed_integer).collect(),
            edited_parts: by_part("ec").filter_map(newest).collect(),
            marked_codes: marked.take(2 * MAX_MARKED_CODES).collect(),
        })
    }

    pub fn is_wholly_unsent(&self) -> bool {
        !self.unsent_parts.is_empty() && self.unsent_parts.len() >= self.original_parts
    }
}

fn body_of(version: &Value) -> Option<Body<'_>> {
    Body::parse(version.as_dictionary()?.get("t")?.as_data()?)
}
