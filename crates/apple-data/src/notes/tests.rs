//! Properties of the decoders and renderers, on seeded random input.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};

use super::wire::{ChecklistItem, ParagraphStyle, Run, Text};
use super::*;

const FORMATS: [NoteFormat; 3] = [NoteFormat::PlainText, NoteFormat::Html, NoteFormat::Markdown];

fn field(tag: u32, content: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_key(tag, WireType::LengthDelimited, &mut bytes);
    encode_varint(content.len() as u64, &mut bytes);
    [&bytes, content].concat()
}

fn stored(message: &[u8]) -> Vec<u8> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(&field(2, &field(3, message))).unwrap();
    gzip.finish().unwrap()
}

fn random_text(random: &mut fastrand::Rng) -> Text {
    let alphabet: Vec<char> = "ab1. \t\n\né🙂體\u{2028}<>&*_#-[]`|!".chars().collect();
    let text = (0..random.usize(..60)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
    let mut runs = Vec::new();
    for _ in 0..random.usize(..20) {
        let paragraph = ParagraphStyle {
            kind: random.choice([None, Some(0), Some(1), Some(4), Some(100), Some(102), Some(103)]).unwrap(),
            indent: random.choice([0, 0, 1, 2, -5, i32::MAX]).unwrap(),
            checklist: Some(ChecklistItem { done: random.bool() }),
            quoted: random.u8(..5) == 0,
            ..Default::default()
        };
        let length = if random.u8(..50) == 0 { u32::MAX } else { random.u32(..8) };
        let link = (random.u8(..5) == 0).then(|| "https://example.org/\"><x>".into());
        runs.push(Run {
            length,
            paragraph: Some(paragraph),
            weight: random.u32(..4),
            link,
            ..Default::default()
        });
    }
    Text { text, runs }
}

#[test]
fn runs_of_any_length_lose_no_text_and_html_keeps_it_as_text() {
    let mut random = fastrand::Rng::with_seed(3);
    let printed = |text: &str| text.replace(char::is_whitespace, "");
    for _ in 0..2_000 {
        let text = random_text(&mut random);
        let body = decode_body(&stored(&text.encode_to_vec())).unwrap();
        let lines: Vec<String> =
            body.paragraphs().iter().map(|line| line.spans.iter().map(|span| span.text).collect()).collect();
        assert_eq!(lines.join("\n"), text.text);

        let html = render(&body, HashMap::new(), NoteFormat::Html);
        let between_tags: String =
            html.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text)).collect();
        assert_eq!(printed(&html_escape::decode_html_entities(&between_tags)), printed(&text.text));
        for tag in ["ul", "ol", "li", "blockquote"] {
            assert_eq!(html.matches(&format!("<{tag}>")).count(), html.matches(&format!("</{tag}>")).count());
        }
    }
}

#[test]
fn mangled_messages_decode_or_fail_cleanly() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut decoded = 0;
    for _ in 0..2_000 {
        let mut message = random_text(&mut random).encode_to_vec();
        for _ in 0..random.usize(..3).min(message.len()) {
            let at = random.usize(..message.len());
            message[at] = random.u8(..);
        }
        let gzip = stored(&message);
        assert!(decode_table(&gzip).is_err());
        assert!(decode_body(&gzip[..random.usize(..gzip.len())]).is_err());
        if let Ok(body) = decode_body(&gzip) {
            decoded += 1;
            assert!(FORMATS.iter().all(|format| render(&body, HashMap::new(), *format).len() < 100_000));
        }
    }
    assert!((500..2_000).contains(&decoded), "{decoded}");
}

#[test]
fn bodies_past_a_limit_are_refused() {
    let too_long = field(2, &vec![b'a'; body::MAX_BODY_BYTES]);
    let too_many_runs = field(5, &[]).repeat(500_001);
    for (message, limit) in [(too_long, "16 MiB"), (too_many_runs, "changes of style")] {
        assert!(decode_body(&stored(&message)).unwrap_err().to_string().contains(limit));
    }
    let unclosed_groups = vec![0x7B; 100_000];
    assert!(decode_body(&stored(&unclosed_groups)).is_err());
}

#[test]
fn markdown_syntax_in_a_note_stays_text() {
    let text = "# no heading\n1. no list\n- nor *this*\n    #tag a_b _c_ ![x](y) <b> A&B 3.5";
    let body = decode_body(&stored(&Text { text: text.into(), runs: Vec::new() }.encode_to_vec())).unwrap();
    assert_eq!(
        render(&body, HashMap::new(), NoteFormat::Markdown),
        "\\# no heading\n1\\. no list\n\\- nor \\*this\\*\n\u{A0}   #tag a_b \\_c\\_ !\\[x\\](y) \\<b> A\\&B 3.5"
    );
}
