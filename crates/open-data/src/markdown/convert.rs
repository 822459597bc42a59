//! Between Markdown, HTML and plain text.

use std::collections::HashMap;

use homeport_core::notes::is_safe_link;
use homeport_core::{Error, Result};
use htmd::element_handler::{HandlerResult, Handlers};
use htmd::options::{BulletListMarker, NestingDepthLimit};
use htmd::{Element, HtmlToMarkdown};
use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

const MAX_HTML_DEPTH: usize = 100;
/// Misnested tags can fool the count of depth, so this bounds what the parser can be made to do.
const MAX_HTML_TAGS: usize = 20_000;
const SYNTAX: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_WIKILINKS);

/// The front matter, if any, and the rest.
fn split_properties(markdown: &str) -> (&str, &str) {
    let is_fence = |line: &str| line.trim_end() == "---";
    let Some((_, rest)) = markdown.split_once('\n').filter(|(first, _)| is_fence(first)) else {
        return ("", markdown);
    };
    let end: usize = rest.split_inclusive('\n').take_while(|line| !is_fence(line)).map(str::len).sum();
    match rest[end..].split_once('\n') {
        _ if end == rest.len() => ("", markdown),
        after_fence => (rest[..end].trim_end(), after_fence.map_or("", |(_, text)| text)),
    }
}

fn parse(markdown: &str) -> Parser<'_> {
    Parser::new_ext(split_properties(markdown).1, SYNTAX)
}

/// The text of a top-level heading that comes before everything but the front matter.
pub fn opening_heading(markdown: &str) -> Option<String> {
    let text = split_properties(markdown).1.trim_start();
    let two_lines = text.match_indices('\n').nth(1).map_or(text, |(end, _)| &text[..end]);
    let mut events = Parser::new_ext(two_lines, SYNTAX);
    let Event::Start(Tag::Heading { level: HeadingLevel::H1, .. }) = events.next()? else { return None };
    let heading = plain_text(events.take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_)))));
    (!heading.is_empty()).then_some(heading)
}

/// Where links lead and the front matter come last, so that a search finds them without their filling every snippet.
pub fn to_plain_text(markdown: &str) -> String {
    let mut targets = Vec::new();
    let mut text = plain_text(parse(markdown).inspect(|event| {
        if let Event::Start(Tag::Link { link_type, dest_url, .. }) = event
            && !matches!(
                link_type,
                LinkType::Autolink | LinkType::Email | LinkType::WikiLink { has_pothole: false }
            )
            && is_safe_link(dest_url)
        {
            targets.push(dest_url.to_string());
        }
    }));
    for part in [&targets.join("\n"), split_properties(markdown).0] {
        if !part.is_empty() {
            text.extend(["\n\n", part]);
        }
    }
    text
}

fn plain_text<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    let mut out = String::new();
    for event in events {
        match event {
            Event::InlineHtml(tag) if is_line_break(&tag) => out.push('\n'),
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
                out.push_str(&text)
            }
            Event::TaskListMarker(done) => out.push_str(if done { "[x] " } else { "[ ] " }),
            Event::SoftBreak | Event::HardBreak => out.push('\n'),
            Event::End(TagEnd::TableCell) => out.push('\t'),
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {
                out.truncate(out.strip_suffix('\t').unwrap_or(&out).len());
                out.push('\n');
            }
            Event::Start(Tag::Image { .. }) => out.push_str("[Attachment: "),
            Event::End(TagEnd::Image) => out.push(']'),
            Event::Start(Tag::List(_) | Tag::CodeBlock(_))
            | Event::End(TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::HtmlBlock)
                if !out.is_empty() && !out.ends_with('\n') =>
            {
                out.push('\n');
            }
            _ => {}
        }
    }
    out.truncate(out.trim_end_matches('\n').len());
    out
}

fn is_line_break(tag: &str) -> bool {
    ["<br>", "<br/>", "<br />"].contains(&tag)
}

/// HTML that is written in the note is shown as text.
pub fn to_html(markdown: &str) -> String {
    let events = parse(markdown).map(|mut event| {
        if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = &mut event
            && !is_safe_link(dest_url)
        {
            *dest_url = "".into();
        }
        match event {
            Event::InlineHtml(tag) if is_line_break(&tag) => Event::HardBreak,
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            other => other,
        }
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}

pub fn heading(title: &str) -> String {
    let mut line = String::from("# ");
    for character in title.chars() {
        let is_syntax = r"\`*_[]<~#".contains(character) || (character == '&' && title.contains(';'));
        line.push_str(if is_syntax { "\\" } else { "" });
        line.push(if character.is_control() { ' ' } else { character });
    }
    line
}

pub fn from_html(html: &str) -> Result<String> {
    let too_deep =
        || Error::invalid(format!("The HTML nests over {MAX_HTML_DEPTH} elements deep. Flatten it."));
    if is_too_deep(html) {
        return Err(too_deep());
    }
    if html.matches('<').count() > MAX_HTML_TAGS {
        return Err(Error::invalid(format!("The HTML has over {MAX_HTML_TAGS} tags. Append it in parts.")));
    }
    let options = htmd::options::Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        nesting_depth_limit: NestingDepthLimit::Error(MAX_HTML_DEPTH + 2),
        ..Default::default()
    };
    let converter = HtmlToMarkdown::builder()
        .options(options)
        .skip_tags(vec!["script", "style", "head"])
        .add_handler(vec!["input"], checkbox)
        .add_handler(vec!["s", "del", "strike"], strikethrough)
        .add_handler(vec!["table"], table)
        .build();
    Ok(without_images(converter.convert(html).map_err(|_| too_deep())?))
}

/// Turns images into links. An editor fetches an image unasked, which would carry its address off the machine.
fn without_images(markdown: String) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for (event, range) in Parser::new_ext(&markdown, SYNTAX).into_offset_iter() {
        if matches!(event, Event::Start(Tag::Image { .. })) && range.start >= from {
            kept.extend([&markdown[from..range.start], "Image: "]);
            from = range.start + 1;
        }
    }
    kept + &markdown[from..]
}

/// A rough count before parsing, since an HTML parser takes quadratic time on deep nesting.
fn is_too_deep(html: &str) -> bool {
    const NEED_NO_END_TAG: [&str; 14] =
        ["br", "hr", "img", "input", "meta", "link", "col", "wbr", "p", "li", "tr", "td", "th", "option"];
    let (mut open, mut depth) = (HashMap::<String, usize>::new(), 0);
    html.split('<').skip(1).any(|tag| {
        let (closes, tag) = tag.strip_prefix('/').map_or((false, tag), |name| (true, name));
        let name =
            tag.split([' ', '\t', '\n', '\r', '/', '>']).next().unwrap_or_default().to_ascii_lowercase();
        if name.starts_with(|first: char| first.is_ascii_alphabetic()) && !NEED_NO_END_TAG.contains(&&*name) {
            let count = open.entry(name).or_default();
            let before = *count;
            *count = if closes { before.saturating_sub(1) } else { before + 1 };
            depth = depth + *count - before;
        }
        depth > MAX_HTML_DEPTH
    })
}

fn checkbox(_: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    element.node.attr("type").filter(|kind| kind.eq_ignore_ascii_case("checkbox"))?;
    Some(if element.node.attr("checked").is_some() { "[x] " } else { "[ ] " }.into())
}

fn strikethrough(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    let content = handlers.walk_children(element.node, element.context).content;
    Some(if content.trim().is_empty() { content } else { format!("~~{content}~~") }.into())
}

/// The converter would flatten a table that has no header, so its first row becomes one.
fn table(handlers: &dyn Handlers, element: &Element<'_>) -> Option<HandlerResult> {
    if element.node.find(|node| matches!(node.tag_name(), Some("th" | "caption"))).is_some() {
        return handlers.fallback(element);
    }
    let mut rows: Vec<Vec<String>> = Vec::new();
    for section in element.node.children().iter() {
        for row in section.children().iter().filter(|row| row.tag_name() == Some("tr")) {
            let children = row.children();
            let cells = children.iter().filter(|cell| cell.tag_name() == Some("td"));
            let texts = cells.map(|cell| handlers.walk_children(&cell, element.context).content);
            rows.push(texts.map(|text| text.trim().replace('\n', " ").replace('|', "\\|")).collect());
        }
    }
    let width = rows.iter().map(Vec::len).max()?;
    rows[0].resize(width, String::new());
    rows.insert(1, vec!["---".into(); width]);
    let lines: String = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
    Some(format!("\n\n{lines}\n").into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::markdown::paths::{file_stem, is_note};

    #[test]
    fn any_title_comes_back_from_its_heading_and_names_a_plain_file() {
        let alphabet: Vec<char> = r#"aé🙂 ./\:*_`[]()<>&;#!~|"'-"#.chars().collect();
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2_000 {
            let title: String =
                (0..random.usize(1..90)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            let title = title.trim();
            assert_eq!(opening_heading(&heading(title)).unwrap_or_default(), title);
            let name = format!("{}.md", file_stem(title));
            assert!(is_note(&name) && !name.contains('/') && name.len() < 255, "{name}");
        }
    }

    #[test]
    fn html_keeps_its_structure_and_its_text_stays_text() {
        for (html, markdown) in [
            (
                "<ul><li><input type=checkbox checked> tent<li><input type=checkbox>stove</ul>",
                "- [x] tent\n- [ ] stove",
            ),
            ("<table><tr><td>a<td>b|c<tr><td><s>d</s></table>", "| a | b\\|c |\n| --- | --- |\n| ~~d~~ |"),
            (
                "<img src='https://example.org/x' alt=a><script>b</script>",
                "Image: [a](https://example.org/x)",
            ),
        ] {
            assert_eq!(from_html(html).unwrap(), markdown);
        }
        for text in ["<img src=x>", "![a](b)", "# 1", "1. *a*", "&amp;"] {
            let markdown = from_html(&html_escape::encode_text(text)).unwrap();
            assert!(!parse(&markdown).any(|event| matches!(event, Event::Html(_) | Event::InlineHtml(_))));
            assert_eq!(to_plain_text(&markdown), text);
        }
        assert!(from_html(&"<div>".repeat(100_000)).is_err());
    }
}
