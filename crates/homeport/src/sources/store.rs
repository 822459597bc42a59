//! The section that calendar, reminders and contacts share, and the store that it names.

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Section {}
