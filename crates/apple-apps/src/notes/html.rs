//! The HTML that Notes gives to scripts: what a rewrite would lose, and what is worth showing.

use homeport_core::notes::AppendRisk;

use super::app::Html;

/// Judged from the HTML alone, in which a checklist is a plain list and a link is underlined text.
pub fn append_risk(html: &Html) -> AppendRisk {
    let has = |tags: &[&str]| tags.iter().any(|tag| html.text.contains(tag));
    if html.has_attachments || has(&["<img", "<object", "<table"]) {
        AppendRisk::Destroys("attachments or tables".to_owned())
    } else if has(&["<ul", "<ol"]) {
        AppendRisk::Unknown("checklists".to_owned())
    } else if has(&["<u>"]) {
        AppendRisk::Unknown("links".to_owned())
    } else {
        AppendRisk::None
    }
}

/// Notes leaves tags and mentions out of the HTML, so only the plain text can show that there are some.
pub fn omits_tags(html: &Html, plain_text: &str) -> bool {
    let shown: String =
        html.text.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)).collect();
    let shown = html_escape::decode_html_entities(&shown);
    ['#', '@', '\u{FFFC}']
        .into_iter()
        .any(|mark| plain_text.matches(mark).count() > shown.matches(mark).count())
}

/// Notes embeds each image whole, as megabytes of base64.
pub fn without_embedded_data(html: &str) -> String {
    let mut pieces = html.split(" src=\"data:");
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    kept.extend(pieces.map(|piece| piece.split_once('"').map_or(piece, |(_, rest)| rest)));
    kept
}
