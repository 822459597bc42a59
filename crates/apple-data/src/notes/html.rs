//! A body as HTML.

use html_escape::{encode_double_quoted_attribute_to_string, encode_text_to_string};

use super::body::{Body, Look, Paragraph, Style};
use super::render::{Context, Piece};
use super::table::Table;

pub fn render(body: &Body, context: &Context) -> String {
    let mut paragraphs = body.paragraphs();
    paragraphs.pop_if(|last| last.text.is_empty());
    let mut out = String::new();
    for stretch in paragraphs.chunk_by(|one, next| one.quoted == next.quoted) {
        let quoted = stretch[0].quoted;
        out.push_str(if quoted { "<blockquote>\n" } else { "" });
        for block in stretch.chunk_by(|one, next| one.style.is_list() && next.style.is_list()) {
            match block {
                [paragraph] if !paragraph.style.is_list() => line(paragraph, context, &mut out),
                items => list(items, context, &mut out),
            }
        }
        out.push_str(if quoted { "</blockquote>\n" } else { "" });
    }
    out.pop();
    out
}

fn line(paragraph: &Paragraph<'_>, context: &Context, out: &mut String) {
    let (open, close) = match paragraph.style {
        _ if paragraph.text.is_empty() => ("<div><br>", "</div>"),
        Style::Heading(1) => ("<h1>", "</h1>"),
        Style::Heading(2) => ("<h2>", "</h2>"),
        Style::Heading(_) => ("<h3>", "</h3>"),
        Style::Monospaced => ("<pre>", "</pre>"),
        _ => ("<div>", "</div>"),
    };
    out.push_str(open);
    inline(paragraph, context, out);
    out.extend([close, "\n"]);
}

fn list(items: &[Paragraph<'_>], context: &Context, out: &mut String) {
    // The indent and tag of each open list. Each has an open item too.
    let mut open: Vec<(usize, &str)> = Vec::new();
    for item in items {
        let this = (item.indent, if item.style == Style::Numbered { "ol" } else { "ul" });
        while let Some((_, tag)) = open.pop_if(|list| list.0 >= item.indent && *list != this) {
            out.extend(["</li>\n</", tag, ">\n"]);
        }
        if open.last() == Some(&this) {
            out.push_str("</li>\n");
        } else {
            out.extend(["<", this.1, ">\n"]);
            open.push(this);
        }
        out.push_str(match item.style {
            Style::Checklist { done: true } => r#"<li><input type="checkbox" checked disabled> "#,
            Style::Checklist { done: false } => r#"<li><input type="checkbox" disabled> "#,
            _ => "<li>",
        });
        inline(item, context, out);
    }
    for (_, tag) in open.iter().rev() {
        out.extend(["</li>\n</", tag, ">\n"]);
    }
}

fn inline(paragraph: &Paragraph<'_>, context: &Context, out: &mut String) {
    context.pieces(&paragraph.spans, |piece| match piece {
        Piece::Text(text, look) => styled(text, look, out),
        Piece::Table(grid) => table(grid, context, out),
    });
}

fn styled(text: &str, look: Look<'_>, out: &mut String) {
    let tags = [
        (look.bold, "b"),
        (look.italic, "i"),
        (look.underline, "u"),
        (look.strikethrough, "s"),
        (look.superscript > 0, "sup"),
        (look.superscript < 0, "sub"),
    ];
    let tags = tags.iter().filter(|(wanted, _)| *wanted).map(|(_, tag)| *tag);
    if let Some(link) = look.link {
        out.push_str("<a href=\"");
        encode_double_quoted_attribute_to_string(link, out);
        out.push_str("\">");
    }
    out.extend(tags.clone().flat_map(|tag| ["<", tag, ">"]));
    for (index, part) in text.split(['\u{2028}', '\n']).enumerate() {
        out.push_str(if index > 0 { "<br>" } else { "" });
        encode_text_to_string(part, out);
    }
    out.extend(tags.rev().flat_map(|tag| ["</", tag, ">"]));
    out.push_str(if look.link.is_some() { "</a>" } else { "" });
}

fn table(table: &Table, context: &Context, out: &mut String) {
    out.push_str(if table.right_to_left { "<table dir=\"rtl\">\n" } else { "<table>\n" });
    for row in &table.rows {
        out.push_str("<tr>");
        for cell in row {
            out.push_str("<td>");
            for (index, paragraph) in cell.paragraphs().iter().enumerate() {
                out.push_str(if index > 0 { "<br>" } else { "" });
                inline(paragraph, context, out);
            }
            out.push_str("</td>");
        }
        out.push_str("</tr>\n");
    }
    out.push_str("</table>");
}
