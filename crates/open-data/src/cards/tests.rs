//! Properties of edits and merges, on random cards of every version.

use fastrand::Rng;
use homeport_core::contacts::{Birthday, Labelled};
use homeport_core::source::Edit;

use super::*;

const VERSIONS: [&str; 3] = ["2.1", "3.0", "4.0"];
const UNKNOWN_LINES: [&[u8]; 9] = [
    b"X-SHOE-SIZE:41\n",
    b"PHOTO;ENCODING=b;TYPE=JPEG:/9j/4AAQ\n SkZJRg\n\tABAQ==\n",
    b"Item7.X-ABDATE;type=pref:1995-05-21\nitem7.X-ABLabel:_$!<Anniversary>!$_\n",
    b"X-MOTTO;CHARSET=ISO-8859-1:Ol\xE1\n",
    b"LABEL;HOME;ENCODING=QUOTED-PRINTABLE:One=0D=0A=\nTwo\n",
    b"IMPP;X-SERVICE-TYPE=\"a:b;c\":x-apple:me\n",
    b"ADR;TYPE=HOME:;;1 Quay\\, Dock;Porto;;;\n",
    b"stray text\n\n",
    b"AGENT:\nBEGIN:VCARD\nFN:Nested\nTEL:111\nEND:VCARD\n",
];

fn text(random: &mut Rng) -> String {
    let pieces =
        ["a", "é", "🙂", ";", ",", ":", "=", "=3B", "\\x", " ", "\nEND:VCARD\n", "\"", "the quick brown fox"];
    let middle: String = (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
    format!("<{middle}{}>", random.u32(..))
}

fn entries(random: &mut Rng) -> Vec<Labelled> {
    let entry = |_| {
        let label = random.choice(["home", "work", "other", "Boat; é"]).unwrap().to_owned();
        Labelled { label, value: text(random) }
    };
    (0..2).map(entry).collect()
}

fn patch(random: &mut Rng) -> ContactPatch {
    ContactPatch {
        given_name: random.bool().then(|| text(random)),
        family_name: random.bool().then(|| text(random)),
        nickname: random.bool().then(|| text(random)),
        department: random.bool().then(|| text(random)),
        job_title: random.bool().then(|| if random.bool() { text(random) } else { String::new() }),
        phones: random.bool().then(|| entries(random)),
        emails: random.bool().then(|| entries(random)),
        urls: random.bool().then(|| entries(random)),
        birthday: Edit::from(Birthday::new(2, random.i8(27..31), random.choice([None, Some(1980)]).unwrap())),
        ..ContactPatch::default()
    }
}

fn card(version: &str, lines: &[&[u8]], newline: &[u8]) -> Vec<u8> {
    let head =
        format!("BEGIN:VCARD\nVERSION:{version}\nUID:u\nN:Reis;Ana;;Dr.;\nFN:Dr. Ana Reis\nTITLE:Pilot\n");
    with_newline(&[head.as_bytes(), &lines.concat(), b"END:VCARD\n"].concat(), newline)
}

fn with_newline(text: &[u8], newline: &[u8]) -> Vec<u8> {
    text.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(newline)
}

#[test]
fn an_edit_reads_back_and_keeps_every_line_it_does_not_name() {
    let mut random = Rng::with_seed(10);
    for _ in 0..400 {
        let mut lines = random.choose_multiple(UNKNOWN_LINES, 6);
        random.shuffle(&mut lines);
        let newline: &[u8] = if random.bool() { b"\r\n" } else { b"\n" };
        let mut text = card(random.choice(VERSIONS).unwrap(), &lines, newline);
        for _ in 0..2 {
            let (before, patch) = (Card::parse(&text), patch(&mut random));
            let edited = edited(&text, |draft| draft.apply(&patch));
            let after = Card::parse(&edited);
            let (expected, found) = (read::contact(&before).patched(&patch), read::contact(&after));
            let shown = String::from_utf8_lossy(&edited);
            assert_eq!(found, Contact { modified: found.modified, ..expected }, "{shown}");
            assert_eq!(after.parts("N")[3], "Dr.");

            let is_name = patch.given_name.is_some() || patch.family_name.is_some();
            let is_list = patch.phones.is_some() || patch.emails.is_some() || patch.urls.is_some();
            let is_named = |line: &syntax::Line<'_>| match line.name() {
                "N" | "FN" => is_name,
                "NICKNAME" => patch.nickname.is_some(),
                "ORG" => patch.department.is_some(),
                "TITLE" => patch.job_title.is_some(),
                "TEL" => patch.phones.is_some(),
                "EMAIL" => patch.emails.is_some(),
                "URL" => patch.urls.is_some(),
                "BDAY" => !patch.birthday.is_keep(),
                "X-ABLabel" => is_list && line.text().starts_with("Boat"),
                name => name == "REV",
            };
            let others = |card: &Card<'_>| -> Vec<u8> {
                card.lines.iter().filter(|line| !is_named(line)).flat_map(|line| line.raw).copied().collect()
            };
            assert_eq!(others(&before), others(&after), "{shown}");
            assert!(
                memchr::memmem::find(&edited, &with_newline(&lines.concat(), newline)).is_some(),
                "{shown}"
            );
            text = edited;
        }
    }
}

#[test]
fn a_merge_carries_every_property_between_any_two_versions() {
    for (own, theirs) in VERSIONS.iter().flat_map(|own| VERSIONS.map(|theirs| (own, theirs))) {
        let other = card(theirs, &UNKNOWN_LINES[..6], b"\n");
        let keep = card(own, &[b"item7.TEL:123\nitem7.X-ABLabel:Boat\n"], b"\r\n");
        let merged = edited(&keep, |draft| assert!(draft.absorb(&Card::parse(&other)).is_empty()));
        let (card, shown) = (Card::parse(&merged), String::from_utf8_lossy(&merged));
        for (name, value) in
            [("X-SHOE-SIZE", "41"), ("X-MOTTO", "Olá"), ("LABEL", "One\nTwo"), ("IMPP", "x-apple:me")]
        {
            assert_eq!(card.text(name), value, "{shown}");
        }
        assert!(card.text("PHOTO").ends_with("/9j/4AAQSkZJRgABAQ=="), "{shown}");
        let labels = read::Labels::of(&card);
        assert_eq!(labels.get(card.first("X-ABDATE").unwrap()), Some("_$!<Anniversary>!$_"));
        assert_eq!(labels.get(card.first("TEL").unwrap()), Some("Boat"));
    }
}

#[test]
fn damaged_cards_never_panic_and_keep_their_bytes() {
    let mut random = Rng::with_seed(11);
    for _ in 0..1000 {
        let mut text = card(random.choice(VERSIONS).unwrap(), &UNKNOWN_LINES, b"\r\n");
        for _ in 0..12 {
            let at = random.usize(..text.len());
            text[at] = random.choice(*b"\n\r =;:.\"\\\xC3").unwrap();
        }
        assert!(text.starts_with(&edited(&text, |_| {})));
        edited(&text, |draft| draft.apply(&patch(&mut random)));
        edited(&card("3.0", &[], b"\n"), |draft| drop(draft.absorb(&Card::parse(&text))));
    }
}
