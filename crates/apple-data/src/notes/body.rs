//! A note's stored body, as paragraphs of styled spans.

use homeport_core::Result;
use homeport_core::notes::AppendRisk;
use prost::bytes::Bytes;

use super::wire::{self, ParagraphStyle, Run};

pub const MAX_BODY_BYTES: usize = 16 << 20;
const MAX_RUNS: usize = 500_000;
const MAX_INDENT: i32 = 16;
/// Stands in the text for an attachment.
pub const PLACEHOLDER: char = '\u{FFFC}';

/// Decodes the gzip and protobuf of `ZICNOTEDATA.ZDATA`.
pub fn decode_body(gzip: &[u8]) -> Result<Body> {
    Body::from_message(wire::unwrap(gzip, MAX_BODY_BYTES)?)
}

#[derive(Debug, Default)]
pub struct Body(wire::Text);

#[derive(Debug, Default)]
pub struct Paragraph<'a> {
    pub style: Style,
    pub indent: usize,
    pub quoted: bool,
    pub text: &'a str,
    pub spans: Vec<Span<'a>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Style {
    #[default]
    Body,
    /// Level 1 is the title style.
    Heading(usize),
    Monospaced,
    Bullet,
    Dash,
    Numbered,
    Checklist {
        done: bool,
    },
}

#[derive(Debug)]
pub struct Span<'a> {
    pub text: &'a str,
    pub look: Look<'a>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Look<'a> {
    pub bold: bool,
    pub italic: bool,
    pub underline: bool,
    pub strikethrough: bool,
    /// Positive above the line, negative below.
    pub superscript: i32,
    pub link: Option<&'a str>,
    /// The attachment's identifier.
    pub attachment: Option<&'a str>,
}

impl Body {
    pub(super) fn from_message(message: Bytes) -> Result<Self> {
        // A run takes two bytes or more.
        if message.len() > 2 * MAX_RUNS
            && wire::decode::<wire::RunCount>(message.clone())?.runs.len() > MAX_RUNS
        {
            return Err(wire::too_large(&format!("{MAX_RUNS} changes of style")));
        }
        let body = Body(wire::decode(message)?);
        if body.text().len() > MAX_RUNS
            && memchr::memchr_iter(b'\n', body.text().as_bytes()).count() > MAX_RUNS
        {
            return Err(wire::too_large(&format!("{MAX_RUNS} lines")));
        }
        Ok(body)
    }

    /// As stored, with a placeholder for each attachment.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The identifier and type of each attachment.
    pub fn attachments(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.runs.iter().filter_map(|run| run.attachment.as_deref()).map(|it| (&*it.id, &*it.uti))
    }

    /// One for each line, the empty one after a final line break included.
    pub fn paragraphs(&self) -> Vec<Paragraph<'_>> {
        let text = self.text();
        let mut runs = self.runs_by_end().peekable();
        let mut start = 0;
        let paragraph = |line: &str| {
            let (line_start, line_end) = (start, start + line.len());
            let mut run_at = |offset: usize| {
                while runs.next_if(|(end, _)| *end <= offset).is_some() {}
                runs.peek().copied()
            };
            let stored = run_at(start).and_then(|(_, run)| run.paragraph).unwrap_or_default();
            let mut spans: Vec<Span<'_>> = Vec::new();
            while start < line_end {
                let run = run_at(start);
                let end = run.map_or(line_end, |(end, _)| end.min(line_end));
                let look = run.map(|(_, run)| Look::of(run)).unwrap_or_default();
                match spans.last_mut() {
                    Some(last) if last.look == look => last.text = &text[start - last.text.len()..end],
                    _ => spans.push(Span { text: &text[start..end], look }),
                }
                start = end;
            }
            start += 1;
            Paragraph {
                style: Style::of(&stored).unwrap_or_default(),
                indent: stored.indent.clamp(0, MAX_INDENT) as usize,
                quoted: stored.quoted,
                text: &text[line_start..line_end],
                spans,
            }
        };
        text.split('\n').map(paragraph).collect()
    }

    /// Notes can only append by reading the body as HTML and writing all of it back, and that HTML leaves these out.
    pub fn append_risk(&self) -> AppendRisk {
        let mut lost: Vec<&str> = self.0.runs.iter().filter_map(lost_by_rewrite).collect();
        // An address that is its own text survives, and Notes makes it a link again.
        let hides_address = |span: &Span<'_>| span.look.link.is_some_and(|link| link != span.text);
        if self.paragraphs().iter().flat_map(|paragraph| &paragraph.spans).any(hides_address) {
            lost.push("links");
        }
        if lost.is_empty() && self.text().contains(PLACEHOLDER) {
            lost.push("attachments");
        }
        lost.sort_unstable();
        lost.dedup();
        if lost.is_empty() { AppendRisk::None } else { AppendRisk::Destroys(lost.join(", ")) }
    }

    /// Each run with the byte offset at which it ends. A run that ends inside a character takes all of it.
    fn runs_by_end(&self) -> impl Iterator<Item = (usize, &Run)> {
        let text = self.text();
        let (mut end, mut owed) = (0, 0_i64);
        self.0.runs.iter().map(move |run| {
            owed += i64::from(run.length);
            if let Some(ascii) = text.get(end..end + owed.max(0) as usize).filter(|part| part.is_ascii()) {
                end += ascii.len();
                owed -= ascii.len() as i64;
            }
            let mut characters = text[end..].chars();
            while owed > 0
                && let Some(character) = characters.next()
            {
                end += character.len_utf8();
                owed -= character.len_utf16() as i64;
            }
            (end, run)
        })
    }
}

fn lost_by_rewrite(run: &Run) -> Option<&'static str> {
    const NATURAL_ALIGNMENT: i32 = 4;
    let paragraph = run.paragraph.unwrap_or_default();
    let uti = run.attachment.as_ref().map(|attachment| attachment.uti.as_str());
    Some(match (uti, Style::of(&paragraph)) {
        (Some(super::TABLE_UTI), _) => "tables",
        (Some(uti), _) if uti.starts_with(super::INLINE_UTI_PREFIX) => "tags, mentions or links to notes",
        (Some(_), _) => "attachments",
        (_, Some(Style::Checklist { .. })) => "checklists",
        (_, None) => "paragraph styles",
        (_, Some(Style::Heading(2..))) => "headings",
        _ if paragraph.quoted => "block quotes",
        _ if run.highlight => "highlights",
        _ if ![0, NATURAL_ALIGNMENT].contains(&paragraph.alignment) => "alignment",
        (_, Some(style)) if paragraph.indent > 0 && !style.is_list() => "indents",
        _ => return None,
    })
}

impl Style {
    pub fn is_list(self) -> bool {
        matches!(self, Style::Bullet | Style::Dash | Style::Numbered | Style::Checklist { .. })
    }

    /// `None` for a style that is newer than this code.
    fn of(stored: &ParagraphStyle) -> Option<Style> {
        Some(match stored.kind {
            None | Some(-1 | 3) => Style::Body,
            Some(level @ 0..=2) => Style::Heading(level as usize + 1),
            Some(4) => Style::Monospaced,
            Some(100) => Style::Bullet,
            Some(101) => Style::Dash,
            Some(102) => Style::Numbered,
            Some(103) => Style::Checklist { done: stored.checklist.is_some_and(|item| item.done) },
            Some(_) => return None,
        })
    }
}

impl<'a> Look<'a> {
    fn of(run: &'a Run) -> Self {
        Look {
            bold: run.weight & 1 != 0,
            italic: run.weight & 2 != 0,
            underline: run.underline,
            strikethrough: run.strikethrough,
            superscript: run.superscript.signum(),
            link: run.link.as_deref(),
            attachment: run.attachment.as_ref().map(|attachment| attachment.id.as_str()),
        }
    }
}
