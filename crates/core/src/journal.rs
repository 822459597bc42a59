//! How sources take part in the write journal, on which rollback, crash recovery and undo all stand.
//!
//! A source names each thing it stores with a *key* and describes it with a *state*. Both are opaque to
//! everyone else, but they are kept for 30 days, so their formats must stay readable by later releases.
//! A state is `None` when the thing does not exist.

use crate::Result;

/// Records writes. A source calls [`begin`](Journal::begin) before it touches anything, and
/// [`finish`](Journal::finish) once the write has happened. If a source method fails halfway it just returns
/// the error: the journal takes back what was finished.
pub trait Journal {
    /// Durably records the earlier state. `intended` is the state about to be written, as far as the source can
    /// tell in advance; after a crash it separates our write from someone else's.
    fn begin(&mut self, key: &str, before: Option<&[u8]>, intended: Option<&[u8]>) -> Result<()>;

    /// Completes the last `begin` with the key and state as stored, which a framework or server may have changed.
    fn finish(&mut self, key: &str, after: Option<&[u8]>) -> Result<()>;

    /// Notes something that an undo of this write could not bring back. The caller is told.
    fn cannot_restore(&mut self, what: &str);
}

/// A source whose writes can be taken back.
pub trait Restore {
    /// The thing's state now, checked against the store and never from a stale copy.
    fn state(&self, key: &str) -> Result<Option<Vec<u8>>>;

    /// Moves the thing from `current` to `wanted`, through `journal` like any other write. A conflict if it is no
    /// longer in state `current`. Removing a collection that is not empty is a conflict too.
    fn restore(
        &self,
        key: &str,
        current: Option<&[u8]>,
        wanted: Option<&[u8]>,
        journal: &mut dyn Journal,
    ) -> Result<()>;

    /// Whether the thing is in its `earlier` state again. An earlier state may hold extra detail for the undo, such
    /// as an offset in a file, which `current` lacks.
    fn is_back_at(&self, current: Option<&[u8]>, earlier: Option<&[u8]>) -> bool {
        current == earlier
    }

    /// Whether `current` is the result of our unfinished write of `intended`. A server may have reformatted it.
    fn resulted_from(&self, current: Option<&[u8]>, intended: Option<&[u8]>) -> bool {
        current == intended
    }

    /// A name that two keys share if a write to one can change the state of the other, as with the items of one file.
    fn conflict_group(&self, key: &str) -> String {
        key.to_owned()
    }
}

/// For tests of a source on its own.
pub struct Unrecorded;

impl Journal for Unrecorded {
    fn begin(&mut self, _: &str, _: Option<&[u8]>, _: Option<&[u8]>) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, _: &str, _: Option<&[u8]>) -> Result<()> {
        Ok(())
    }

    fn cannot_restore(&mut self, _: &str) {}
}
