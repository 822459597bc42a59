//! A body as Markdown with GitHub's tables, task lists and strikethrough.

use super::body::{Body, Look, Paragraph, Style};
use super::render::{Context, Piece, tick};
use super::table::Table;

pub fn render(body: &Body, context: &Context) -> String {
    let paragraphs = body.paragraphs();
    let mut blocks = Vec::new();
    for block in paragraphs.chunk_by(share_a_block) {
        let text = match block[0].style {
            _ if block.iter().all(is_blank) => continue,
            Style::Heading(level) => {
                format!("{} {}", "#".repeat(level), inline(&block[0], context, " ").trim())
            }
            Style::Monospaced => code(block, context),
            Style::Body => {
                block.iter().map(|line| inline(line, context, "\n")).collect::<Vec<_>>().join("\n")
            }
            _ => list(block, context),
        };
        let text = text.trim_matches('\n');
        blocks.push(if block[0].quoted { format!("> {}", text.replace('\n', "\n> ")) } else { text.into() });
    }
    blocks.join("\n\n")
}

fn share_a_block(one: &Paragraph<'_>, next: &Paragraph<'_>) -> bool {
    one.quoted == next.quoted
        && match (one.style, next.style) {
            (Style::Monospaced, Style::Monospaced) => true,
            (Style::Body, Style::Body) => !is_blank(one) && !is_blank(next),
            (one, next) => one.is_list() && next.is_list(),
        }
}

fn is_blank(paragraph: &Paragraph<'_>) -> bool {
    paragraph.text.trim().is_empty()
}

fn code(lines: &[Paragraph<'_>], context: &Context) -> String {
    let mut text = String::new();
    for line in lines {
        context.pieces(&line.spans, |piece| match piece {
            Piece::Text(part, _) => text.push_str(part),
            Piece::Table(grid) => text.push_str(&table(grid, context)),
        });
        text.push('\n');
    }
    let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_matches('\n'))
}

fn list(items: &[Paragraph<'_>], context: &Context) -> String {
    struct Level {
        indent: usize,
        number: usize,
        marker_width: usize,
    }

    let mut levels: Vec<Level> = Vec::new();
    let mut out = String::new();
    for item in items.iter().filter(|item| !is_blank(item)) {
        while levels.pop_if(|level| level.indent > item.indent).is_some() {}
        let previous = levels.pop_if(|level| level.indent == item.indent).map_or(0, |level| level.number);
        let (number, marker) = match item.style {
            Style::Numbered => (previous + 1, format!("{}. ", previous + 1)),
            _ => (0, "- ".into()),
        };
        out.push_str(&" ".repeat(levels.iter().map(|level| level.marker_width).sum()));
        out.push_str(&marker);
        if let Style::Checklist { done } = item.style {
            out.push_str(tick(done));
        }
        out.extend([&inline(item, context, "<br>"), "\n"]);
        levels.push(Level { indent: item.indent, number, marker_width: marker.len() });
    }
    out
}

fn inline(paragraph: &Paragraph<'_>, context: &Context, line_break: &str) -> String {
    let mut out = String::new();
    // Markdown cannot show every look, so neighbours that will look alike are joined first.
    let mut pending: Option<(String, Marks)> = None;
    let flush = |pending: Option<(String, Marks)>, out: &mut String| {
        if let Some((text, marks)) = pending {
            marks.write(&text, line_break, out);
        }
    };
    context.pieces(&paragraph.spans, |piece| match piece {
        Piece::Text(text, look) => {
            let marks = Marks::of(look);
            match &mut pending {
                Some((earlier, alike)) if *alike == marks => earlier.push_str(text),
                _ => flush(pending.replace((text.into(), marks)), &mut out),
            }
        }
        Piece::Table(grid) => {
            flush(pending.take(), &mut out);
            out.extend(["\n", &table(grid, context), "\n"]);
        }
    });
    flush(pending, &mut out);
    // The line's own break makes the blank line after a table.
    out.truncate(out.strip_suffix('\n').unwrap_or(&out).len());
    out
}

#[derive(PartialEq)]
struct Marks {
    bold: bool,
    italic: bool,
    strikethrough: bool,
    superscript: i32,
    link: Option<String>,
}

impl Marks {
    fn of(Look { bold, italic, strikethrough, superscript, link, .. }: Look<'_>) -> Self {
        Marks { bold, italic, strikethrough, superscript, link: link.map(String::from) }
    }

    fn write(&self, text: &str, line_break: &str, out: &mut String) {
        let marks = [
            (self.strikethrough, "~~", "~~"),
            (self.bold, "**", "**"),
            (self.italic, "*", "*"),
            (self.superscript > 0, "<sup>", "</sup>"),
            (self.superscript < 0, "<sub>", "</sub>"),
        ];
        let marks = marks.iter().filter(|(wanted, ..)| *wanted);
        // Markdown ignores an emphasis mark that has a space on its inner side.
        let words = text.trim();
        let (before, rest) = text.split_at(text.len() - text.trim_start().len());
        escape(before, line_break, out);
        if words.is_empty() {
            return;
        }
        if self.link.is_some() {
            // After an exclamation mark, a link would be an image, which a viewer fetches unasked.
            if out.ends_with('!') {
                out.insert(out.len() - 1, '\\');
            }
            out.push('[');
        }
        out.extend(marks.clone().map(|(_, open, _)| *open));
        escape(words, line_break, out);
        out.extend(marks.rev().map(|(.., close)| *close));
        if let Some(link) = &self.link {
            out.push_str("](");
            for character in link.chars() {
                match character {
                    '\0'..=' ' | '(' | ')' | '<' | '>' | '\\' | '|' => {
                        out.push_str(&format!("%{:02X}", character as u8));
                    }
                    _ => out.push(character),
                }
            }
            out.push(')');
        }
        escape(&rest[words.len()..], line_break, out);
    }
}

/// Escapes only what Markdown would take for syntax, since a reader pays for every backslash.
fn escape(text: &str, line_break: &str, out: &mut String) {
    const MAX_LIST_NUMBER_DIGITS: usize = 9;
    let starts_line = |before: &str| before.is_empty() || before.ends_with('\n');
    for (offset, character) in text.char_indices() {
        let next = text[offset + character.len_utf8()..].chars().next();
        let is_syntax = match character {
            '\n' | '\r' | '\u{2028}' => {
                out.push_str(line_break);
                continue;
            }
            // Leading blanks would start a code block, or be dropped.
            ' ' | '\t' if starts_line(out) => {
                out.push(if character == ' ' { '\u{A0}' } else { '\u{2003}' });
                continue;
            }
            '\\' | '`' | '*' | '[' | ']' | '<' | '~' | '|' => true,
            '_' => !(out.ends_with(char::is_alphanumeric) && next.is_some_and(char::is_alphanumeric)),
            '&' => next.is_some_and(|next| next.is_ascii_alphabetic() || next == '#'),
            '#' => starts_line(out) && next.is_none_or(|next| next == '#' || next.is_whitespace()),
            '-' | '+' | '=' | '>' => starts_line(out),
            '.' | ')' if next.is_none_or(char::is_whitespace) => {
                let digits =
                    out.bytes().rev().take(MAX_LIST_NUMBER_DIGITS).take_while(u8::is_ascii_digit).count();
                digits > 0 && starts_line(&out[..out.len() - digits])
            }
            _ => false,
        };
        out.push_str(if is_syntax { "\\" } else { "" });
        out.push(character);
    }
}

/// The first row is the header, as Markdown has no table without one.
fn table(table: &Table, context: &Context) -> String {
    let mut out = String::new();
    for (index, row) in table.rows.iter().enumerate() {
        for cell in row {
            let lines: Vec<_> = cell.paragraphs().iter().map(|line| inline(line, context, "<br>")).collect();
            out.extend(["| ", &lines.join("<br>"), " "]);
        }
        out.push_str("|\n");
        if index == 0 {
            out.extend([&"| --- ".repeat(row.len()), "|\n"]);
        }
    }
    out
}
