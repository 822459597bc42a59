//! Notes, from NoteStore.sqlite.
