//! Tools.

use crate::tool::Entry;

pub const TOOLS: &[Entry] = &[];

pub fn is_visible(_: &crate::call::Call<'_>, _: &crate::state::journal::Change) -> bool {
    true
}
