//! The Contacts app.

mod directory;
mod duplicates;
mod fields;
mod merge;
mod read;
mod row;
mod search;
mod view;
mod write;

use std::sync::Arc;

use homeport_core::Result;
use homeport_gate::{Call, Entry};

pub use directory::Directory;
pub use row::ContactRow;
pub use view::Contacts;

const TOOLS: &[Entry] = &[
    Entry::of::<read::Query>(),
    Entry::of::<write::Create>(),
    Entry::of::<write::Update>(),
    Entry::of::<write::Delete>(),
    Entry::of::<read::FindDuplicates>(),
    Entry::of::<write::MergeContacts>(),
    Entry::of::<read::Groups>(),
];

/// For putting names to handles. It fails if Contacts cannot be read or the caller may not use it.
pub fn directory(call: &Call<'_>) -> Result<Arc<Directory>> {
    call.view::<Contacts>()?.directory().inspect_err(|error| error.log("reading the contacts"))
}
