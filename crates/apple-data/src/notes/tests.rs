//! Properties of the decoders and renderers, on seeded random input.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint};

use super::wire::*;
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

fn mangle(message: &mut [u8], random: &mut fastrand::Rng) {
    for _ in 0..random.usize(..3).min(message.len()) {
        message[random.usize(..message.len())] = random.u8(..);
    }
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
        mangle(&mut message, &mut random);
        let gzip = stored(&message);
        assert!(decode_body(&gzip[..random.usize(..gzip.len())]).is_err());
        if let Ok(body) = decode_body(&gzip) {
            decoded += 1;
            assert!(FORMATS.iter().all(|format| render(&body, HashMap::new(), *format).len() < 100_000));
        }
    }
    assert!((500..2_000).contains(&decoded), "{decoded}");
}

/// Its rows and columns share their UUIDs, and all its cells are one entry.
fn square_table(size: u32, text: &str) -> Vec<u8> {
    let value = |integer, entry| Some(Value { integer, entry, ..Default::default() });
    let map = |type_name, fields| Entry { map: Some(Map { type_name, fields }), ..Default::default() };
    let all_to = |entry| {
        let pair = |key| Pair { key: Some(EntryRef { entry: key }), value: Some(EntryRef { entry }) };
        Entry {
            dictionary: Some(Dictionary { elements: (0..size).map(pair).collect() }),
            ..Default::default()
        }
    };
    let uuid = |index: u32| u128::from(index).to_be_bytes().to_vec().into();
    let array =
        Array { items: (0..size).map(|position| ArrayItem { position, uuid: uuid(position) }).collect() };
    let axis = OrderedSet { ordering: Some(Ordering { array: Some(array), aliases: None }) };
    let parts = [(1, size), (2, size), (3, size + 3)];
    let entries =
        (0..size).map(|index| map(0, vec![MapField { key_name: 0, value: value(index, 0) }])).chain([
            Entry { ordered_set: Some(axis), ..Default::default() },
            Entry { text: Some(field(2, text.as_bytes()).into()), ..Default::default() },
            all_to(size + 1),
            all_to(size + 2),
            map(1, parts.map(|(key_name, entry)| MapField { key_name, value: value(0, entry) }).into()),
        ]);
    let table = TableData {
        entries: entries.map(|entry| entry.encode_to_vec().into()).collect(),
        key_names: ["UUIDIndex", "crRows", "crColumns", "cellColumns"].map(String::from).into(),
        type_names: ["com.apple.CRDT.NSUUID", "com.apple.notes.ICTable"].map(String::from).into(),
        uuids: (0..size).map(uuid).collect(),
    };
    table.encode_to_vec()
}

#[test]
fn a_mangled_table_is_a_rectangle_or_an_error() {
    let (mut random, mut decoded) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..1_000 {
        let mut message = square_table(3, "cell");
        mangle(&mut message, &mut random);
        if let Ok(table) = decode_table(&stored(&message)) {
            decoded += 1;
            assert!(table.rows.windows(2).all(|rows| rows[0].len() == rows[1].len()));
        }
    }
    assert!((300..1_000).contains(&decoded), "{decoded}");
}

#[test]
fn a_table_cannot_multiply_its_text() {
    let long = "a".repeat(50_000);
    assert_eq!(decode_table(&stored(&square_table(2, &long))).unwrap().rows[1][1].text(), long);
    assert!(decode_table(&stored(&square_table(300, &long))).is_err());
    assert!(decode_table(&stored(&square_table(400, ""))).unwrap_err().to_string().contains("cells"));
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
