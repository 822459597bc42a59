//! Databases, bodies and tables that Apple's Notes wrote.

use std::fs;

use homeport_apple_data::notes::{Style, decode_body, decode_table, render};
use homeport_core::notes::{AppendRisk, NoteFormat};
use homeport_testkit::fixtures;

use super::*;

fn sample(name: &str) -> Vec<u8> {
    fs::read(fixtures("notes").join(name)).unwrap()
}

fn expected(kind: &str) -> serde_json::Map<String, Value> {
    let all: Value = serde_json::from_slice(&sample("expected.json")).unwrap();
    all[kind].as_object().filter(|samples| !samples.is_empty()).unwrap().clone()
}

fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn joined(list: &Value, separator: &str) -> String {
    each(list).map(text).collect::<Vec<_>>().join(separator)
}

/// The stored text with its ticks, and with each attachment in place of its placeholder.
fn plain_text(note: &Value) -> String {
    let mut paragraphs = each(&note["paragraphs"]);
    let with_tick =
        |line: &str| match (!line.is_empty()).then(|| paragraphs.next().unwrap()["done"].as_bool()).flatten()
        {
            Some(done) => format!("[{}] {line}", if done { 'x' } else { ' ' }),
            None => line.to_owned(),
        };
    let ticked = text(&note["text"]).split('\n').map(with_tick).collect::<Vec<_>>().join("\n");
    each(&note["attachments"]).fold(ticked, |whole, attachment| {
        let shown = match (attachment["alt_text"].as_str(), attachment["media_path"].as_str()) {
            (Some(tag), _) => tag.to_owned(),
            (_, Some(path)) => format!("[Attachment: {}]", path.rsplit('/').next().unwrap()),
            _ => each(&attachment["rows"]).map(|row| joined(row, "\t")).collect::<Vec<_>>().join("\n"),
        };
        whole.replacen('\u{FFFC}', &shown, 1)
    })
}

#[test]
#[ignore = "needs the sample files"]
fn every_store_gives_its_folders_and_notes() {
    for (name, store) in expected("stores") {
        let home = home!();
        home.config(STORE_CONFIG).write(STORE, sample(&name));
        let session = &mut home.session();
        let listed = session.ok("notes_folders", json!({}));
        assert_eq!(listed["total"], each(&store["folders"]).count(), "{name}");
        for folder in each(&store["folders"]) {
            let path = joined(&folder["path"], "/");
            let row = each(&listed["folders"])
                .find(|row| *row.get("path").unwrap_or(&row["folder"]) == path)
                .unwrap();
            let held = each(&store["notes"]).filter(|note| note["folder_path"] == folder["path"]).count();
            assert_eq!(
                (&row["account"], &row["noteCount"]),
                (&folder["account"], &json!(held)),
                "{name} {path}"
            );
            assert_eq!(folder["trash"], row["isTrash"] == true);
            assert_eq!(session.ok("notes_query", json!({ "folder": path }))["total"], held);
        }
        let kept = each(&store["notes"]).filter(|note| note["trashed"] == false).count();
        assert_eq!(session.ok("notes_query", json!({}))["total"], kept, "{name}");
        for note in each(&store["notes"]) {
            let read = session.ok("notes_read", json!({ "id": note["id"] }));
            for key in ["id", "title", "folder", "account"] {
                assert_eq!(read[key], note[key], "{name}");
            }
            assert_eq!(text(&read["modified"]).replace("+00:00", "Z"), note["modified"]);
            assert_eq!(note["locked"], read["locked"] == true);
            assert_eq!(read["body"], json!(note["text"].is_string().then(|| plain_text(note))), "{name}");
        }
        for row in each(&store["hidden_pks"]) {
            session.error(
                "notes_read",
                json!({ "id": format!("x-coredata://{}/ICNote/p{row}", text(&store["store_uuid"])) }),
            );
        }
        assert!(fs::read(home.path(STORE)).unwrap() == sample(&name));
    }
}

#[test]
#[ignore = "needs the sample files"]
fn every_body_gives_its_paragraphs_and_spans() {
    for (name, expected) in expected("bodies") {
        let body = decode_body(&sample(&name)).unwrap();
        assert_eq!(body.text(), expected["text"]);
        let (mut paragraphs, mut offset) = (Vec::new(), 0);
        for paragraph in body.paragraphs() {
            let (style, done) = match paragraph.style {
                Style::Heading(1) => ("title".into(), None),
                Style::Checklist { done } => ("checklist".into(), Some(done)),
                other => (format!("{other:?}").to_lowercase(), None),
            };
            let mut found = json!({ "text": paragraph.text, "style": style, "done": done,
                "indent": (paragraph.indent > 0).then_some(paragraph.indent), "block_quote": paragraph.quoted.then_some(true) });
            found.as_object_mut().unwrap().retain(|_, value| !value.is_null());
            paragraphs.extend((!paragraph.text.is_empty()).then_some(found));
            for (look, _) in
                paragraph.spans.iter().flat_map(|span| span.text.encode_utf16().map(|unit| (span.look, unit)))
            {
                let covers = |span: &&Value| {
                    let start = span["start"].as_u64().unwrap();
                    (start..start + span["length"].as_u64().unwrap()).contains(&offset)
                };
                let span = each(&expected["spans"]).find(covers).unwrap_or(&Value::Null);
                let flags = ["bold", "italic", "underline", "strikethrough"].map(|flag| span[flag] == true);
                assert_eq!(
                    [look.bold, look.italic, look.underline, look.strikethrough],
                    flags,
                    "{name} {offset}"
                );
                assert_eq!(i64::from(look.superscript), span["superscript"].as_i64().unwrap_or(0));
                assert_eq!(look.link, span["link"].as_str());
                offset += 1;
            }
            offset += 1;
        }
        assert_eq!(json!(paragraphs), expected["paragraphs"], "{name}");
        let attachments: Vec<_> =
            body.attachments().map(|(id, uti)| json!({ "id": id, "uti": uti })).collect();
        assert_eq!(json!(attachments), expected["attachments"]);
    }
}

#[test]
#[ignore = "needs the sample files"]
fn real_formatting_becomes_markdown_and_stops_an_append() {
    for (name, part, lost) in [
        (
            "list_indents",
            "- [ ] Checklist\n  - [ ] Indented checklist 1\n    - [ ] Indented checklist 2",
            "checklists",
        ),
        ("list_indents", "1. Numbered list\n   1. Numbers list indent 2", "checklists"),
        ("url", "that [**Jim Nettles**](https://en.m.wikipedia.org/wiki/Jim_Nettles) followed", "links"),
        (
            "block_quotes",
            "> This is a block quote\n\n```\nThis is monostyled\n```\n\n> ```\n> This",
            "block quotes",
        ),
        ("text_decorations", "**Bold body** \n*Italic body*\n***Bold italic body*** \n", ""),
    ] {
        let body = decode_body(&sample(&format!("bodies/{name}.pb.gz"))).unwrap();
        let markdown = render(&body, Default::default(), NoteFormat::Markdown);
        assert!(markdown.contains(part), "{markdown}");
        let risk = if lost.is_empty() { AppendRisk::None } else { AppendRisk::Destroys(lost.into()) };
        assert_eq!(body.append_risk(), risk);
    }
}

#[test]
#[ignore = "needs the sample files"]
fn every_table_gives_its_grid() {
    for (name, expected) in expected("tables") {
        let table = decode_table(&sample(&name)).unwrap();
        let rows: Vec<Vec<&str>> =
            table.rows.iter().map(|row| row.iter().map(|cell| cell.text()).collect()).collect();
        assert_eq!(json!(rows), expected["rows"], "{name}");
        assert_eq!(table.right_to_left, text(&expected["direction"]).ends_with("RightToLeft"));
    }
}
