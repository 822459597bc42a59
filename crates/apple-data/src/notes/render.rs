//! A body and its attachments as plain text, HTML or Markdown.

use std::cell::RefCell;
use std::collections::HashMap;

use homeport_core::notes::{NoteFormat, is_safe_link};

use super::body::{Body, Look, PLACEHOLDER, Span, Style};
use super::table::Table;
use super::{html, markdown};

/// What stands behind a placeholder.
#[derive(Debug)]
pub enum Attachment {
    /// A tag, mention or the like, which reads as part of the line.
    Inline(String),
    Table(Table),
    Link {
        title: String,
        url: String,
    },
    /// A file, scan or drawing, by name.
    Named(String),
}

/// `attachments` is by identifier.
pub fn render(body: &Body, attachments: HashMap<String, Attachment>, format: NoteFormat) -> String {
    let context = Context { attachments: RefCell::new(attachments), link_bytes_left: (4 << 20).into() };
    match format {
        NoteFormat::PlainText => plain_text(body, &context),
        NoteFormat::Html => html::render(body, &context),
        NoteFormat::Markdown => markdown::render(body, &context),
    }
}

/// Keeps the output in proportion to the input: an attachment is shown once, however many placeholders name it
/// (a table could even name itself), and a link that spans many lines is not repeated without end.
pub(super) struct Context {
    attachments: RefCell<HashMap<String, Attachment>>,
    link_bytes_left: std::cell::Cell<usize>,
}

pub(super) enum Piece<'a> {
    Text(&'a str, Look<'a>),
    Table(&'a Table),
}

impl Context {
    /// Hands over a line's spans with attachments in place of their placeholders.
    pub fn pieces(&self, spans: &[Span<'_>], mut emit: impl FnMut(Piece<'_>)) {
        for span in spans {
            let Some(id) = span.look.attachment else {
                emit(Piece::Text(span.text, self.linked(span.look, span.look.link)));
                continue;
            };
            let look = Look { link: None, ..span.look };
            let attachment = self.attachments.borrow_mut().remove(id);
            match &attachment {
                Some(Attachment::Inline(text)) => emit(Piece::Text(text, look)),
                Some(Attachment::Table(table)) => emit(Piece::Table(table)),
                Some(Attachment::Link { title, url }) => {
                    emit(Piece::Text(title, self.linked(Look { attachment: Some(id), ..look }, Some(url))));
                }
                Some(Attachment::Named(name)) => emit(Piece::Text(&format!("[Attachment: {name}]"), look)),
                None => emit(Piece::Text("[Attachment]", look)),
            }
            // A run that is too long must not swallow the words beside its placeholder.
            for text in span.text.split(PLACEHOLDER).filter(|text| !text.is_empty()) {
                emit(Piece::Text(text, look));
            }
        }
    }

    fn linked<'a>(&self, look: Look<'a>, link: Option<&'a str>) -> Look<'a> {
        let left = self.link_bytes_left.get();
        let link = link.filter(|link| link.len() <= left);
        self.link_bytes_left.set(left - link.map_or(0, str::len));
        Look { link: link.filter(|link| is_safe_link(link)), ..look }
    }
}

/// The text as Notes shows it, with a box before each checklist item and tabs between a table's cells.
fn plain_text(body: &Body, context: &Context) -> String {
    let mut out = String::with_capacity(body.text().len());
    for paragraph in body.paragraphs() {
        if let Style::Checklist { done } = paragraph.style
            && !paragraph.text.is_empty()
        {
            out.push_str(tick(done));
        }
        context.pieces(&paragraph.spans, |piece| match piece {
            Piece::Text(text, Look { link: Some(url), attachment: Some(_), .. }) if text != url => {
                out.extend([text, " (", url, ")"]);
            }
            Piece::Text(text, _) => out.push_str(text),
            Piece::Table(table) => {
                let cell = |cell: &Body| plain_text(cell, context).replace(['\n', '\t'], " ");
                let row = |row: &Vec<Body>| row.iter().map(cell).collect::<Vec<_>>().join("\t");
                out.push_str(&table.rows.iter().map(row).collect::<Vec<_>>().join("\n"));
            }
        });
        out.push('\n');
    }
    out.pop();
    out
}

pub(super) fn tick(done: bool) -> &'static str {
    if done { "[x] " } else { "[ ] " }
}
