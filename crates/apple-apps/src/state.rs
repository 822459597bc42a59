//! Journal states as JSON, and the steps that every journalled write shares.
//!
//! States hold no identifier and no modification time: a restored item gets new ones and must still compare equal.

use homeport_core::journal::Journal;
use homeport_core::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) fn encode<T: Serialize>(state: Option<&T>) -> Option<Vec<u8>> {
    state.map(|state| serde_json::to_vec(state).expect("states are plain data"))
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: Option<&[u8]>) -> Result<Option<T>> {
    bytes.map(|bytes| serde_json::from_slice(bytes).map_err(|_| foreign_record())).transpose()
}

pub(crate) fn foreign_record() -> Error {
    Error::conflict(
        "That change was made in another source than the one now configured. Switch back to undo it.",
    )
}

pub(crate) fn begin<T: Serialize>(
    journal: &mut dyn Journal,
    key: &str,
    before: Option<&T>,
    intended: Option<&T>,
) -> Result<()> {
    journal.begin(key, encode(before).as_deref(), encode(intended).as_deref())
}

pub(crate) fn finish<T: Serialize>(journal: &mut dyn Journal, key: &str, after: Option<&T>) -> Result<()> {
    journal.finish(key, encode(after).as_deref())
}

/// Records something that the framework made along the way.
pub(crate) fn record_new<T: Serialize>(journal: &mut dyn Journal, key: &str, state: &T) -> Result<()> {
    begin(journal, key, None, Some(state))?;
    finish(journal, key, Some(state))
}

/// Stands for an identifier that the framework gives out only when it saves.
pub(crate) fn unsaved_id() -> String {
    format!("unsaved-{}", homeport_system::random_hex(8))
}

pub(crate) fn expect_unchanged<T: Serialize>(now: Option<&T>, expected: Option<&[u8]>) -> Result<()> {
    if encode(now).as_deref() == expected {
        return Ok(());
    }
    Err(Error::conflict("The item has been changed since, so it was left as it is. Edit it by hand."))
}

/// Fails for the first field that the app, though it reported success, did not store.
pub(crate) fn expect_kept(app: &str, fields: &[(&str, bool)]) -> Result<()> {
    match fields.iter().find(|(_, kept)| !kept) {
        Some((field, _)) => Err(Error::unavailable(format!(
            "{app} did not store the {field} as asked; the account may not support it. Leave it out, or set it in {app}."
        ))),
        None => Ok(()),
    }
}
