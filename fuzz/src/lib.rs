//! What several targets share.

use std::collections::HashMap;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use homeport_apple_data::notes::{Attachment, Body, render};
use homeport_core::notes::NoteFormat;
use homeport_open_data::library::{Format, Library};
use homeport_open_data::store::{Content, Folder};

/// Inputs are mutated before they are packed, or nearly all would fail the checksum.
pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn render_in_every_format(body: &Body) {
    let named = |(id, kind): (&str, &str)| (id.to_owned(), Attachment::Named(kind.to_owned()));
    for format in [NoteFormat::PlainText, NoteFormat::Markdown, NoteFormat::Html] {
        let text = render(body, body.attachments().map(named).collect::<HashMap<_, _>>(), format);
        let is_html = matches!(format, NoteFormat::Html);
        assert!(!is_html || !(text.contains("<script") || text.contains("<a href=\"javascript:")), "{text}");
    }
}

/// A library over one file, which each input replaces, as another program might.
pub struct OneFile<F: Format> {
    library: Library<F>,
    folder: tempfile::TempDir,
    name: &'static str,
}

impl<F: Format> OneFile<F> {
    pub fn new(name: &'static str, content: Content, format: F) -> Self {
        let folder = tempfile::tempdir().unwrap();
        OneFile { library: Library::new(Box::new(Folder::new(folder.path(), content)), format), folder, name }
    }

    pub fn holding(&self, bytes: &[u8]) -> &Library<F> {
        std::fs::write(self.folder.path().join(self.name), bytes).unwrap();
        &self.library
    }
}
