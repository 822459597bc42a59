//! Carries over to the survivor of a merge all that another card holds beyond the fields of a contact.

use std::collections::{HashMap, HashSet};

use homeport_core::contacts::List;
use homeport_core::phone::Region;

use super::edit::Draft;
use super::read::{self, APPLE_LABEL, Labels};
use super::syntax::{Card, Line, Version};

/// What describes the card itself, or is united in another way.
const NOT_COPIED: [&str; 16] = [
    "BEGIN",
    "END",
    "VERSION",
    "PRODID",
    "UID",
    "X-ABUID",
    "REV",
    "KIND",
    "X-ABSHOWAS",
    "FN",
    "N",
    "NOTE",
    "CATEGORIES",
    "PROFILE",
    "X-ADDRESSBOOKSERVER-KIND",
    "CLIENTPIDMAP",
];
/// The first line of each is a field of the contact, which the merge's patch decides.
const PATCHED: [&str; 3] = ["NICKNAME", "ORG", "TITLE"];
/// A card holds at most one of each.
const SINGLE: [&str; 8] = [
    "BDAY",
    "ANNIVERSARY",
    "GENDER",
    "SORT-STRING",
    "X-MAIDENNAME",
    "X-PHONETIC-FIRST-NAME",
    "X-PHONETIC-MIDDLE-NAME",
    "X-PHONETIC-LAST-NAME",
];

const LISTS: [List; 4] = [List::Phones, List::Emails, List::Urls, List::PostalAddresses];

impl Draft<'_> {
    /// Returns what could not be kept.
    pub fn absorb(&mut self, other: &Card<'_>) -> Vec<String> {
        let mut lost = self.absorb_name(other);
        self.absorb_note(other);
        self.absorb_categories(other);
        lost.extend(self.absorb_units(other));
        if other.lines.iter().any(|line| line.name().is_empty() && !line.raw.trim_ascii().is_empty()) {
            lost.push("lines that are no vCard property, or belong to a nested card".to_owned());
        }

        let (own_labels, labels) = (Labels::of(self.card), Labels::of(other));
        // A value with a label replaces the same value without one.
        let labelled: HashSet<_> =
            listed(other, &labels, true).map(|index| identity(&other.lines[index], &labels)).collect();
        let outranked = |card: &Card<'_>, labels: &Labels| -> HashSet<usize> {
            let bare = listed(card, labels, false);
            bare.filter(|&index| labelled.contains(&identity(&card.lines[index], labels))).collect()
        };
        let (replaced, passed_over) = (outranked(self.card, &own_labels), outranked(other, &labels));
        let staying = self.card.lines.iter().enumerate().filter(|(index, _)| !replaced.contains(index));
        let mut held: HashSet<_> = staying.map(|(_, line)| identity(line, &own_labels)).collect();
        self.remove_entries(replaced);
        let mut patched = HashSet::new();
        let mut groups: HashMap<String, String> = HashMap::new();
        for (index, line) in other.lines.iter().enumerate().filter(|(_, line)| !is_attachment(line)) {
            let name = line.name().to_ascii_uppercase();
            let is_skipped = NOT_COPIED.contains(&&*name)
                || passed_over.contains(&index)
                || (PATCHED.contains(&&*name) && patched.insert(name.clone()))
                || line.parts().iter().all(String::is_empty)
                || !held.insert(identity(line, &labels));
            if is_skipped {
                continue;
            }
            if SINGLE.contains(&&*name) && !self.card.text(&name).is_empty() {
                // Birthdays that are both dates are compared by the merge's plan.
                if name != "BDAY" || read::contact(other).birthday.is_none() {
                    lost.push(format!("{name} \"{}\"", line.text()));
                } else if read::contact(self.card).birthday.is_none() {
                    lost.push(format!("{name} \"{}\"", self.card.text(&name)));
                }
                continue;
            }
            let group = line.group().map(|old| groups.entry(old).or_insert_with(|| self.new_group()).clone());
            self.copy(line, group.as_deref(), other.dialect.version);
        }
        for line in other.lines.iter().filter(|line| is_attachment(line)) {
            if let Some(group) = line.group().and_then(|old| groups.get(&old)) {
                self.copy(line, Some(group), other.dialect.version);
            }
        }
        lost
    }

    fn absorb_name(&mut self, other: &Card<'_>) -> Vec<String> {
        let (mut own, theirs) = (self.card.parts("N"), other.parts("N"));
        own.resize(own.len().max(5), String::new());
        let mut lost = Vec::new();
        for (index, what) in [(3, "name prefix"), (4, "name suffix")] {
            match theirs.get(index).filter(|part| !part.is_empty() && **part != own[index]) {
                Some(part) if own[index].is_empty() => own[index].clone_from(part),
                Some(part) => lost.push(format!("{what} \"{part}\"")),
                None => {}
            }
        }
        self.set_parts("N", &own.iter().collect::<Vec<_>>());
        lost
    }

    /// The parts of a company below its department.
    fn absorb_units(&mut self, other: &Card<'_>) -> Option<String> {
        let (own, theirs) = (self.card.parts("ORG"), other.parts("ORG"));
        theirs.iter().skip(2).find(|unit| !unit.is_empty())?;
        if own.iter().zip(&theirs).any(|(own, their)| !own.is_empty() && own != their) {
            return Some(format!("organization \"{}\"", theirs.join(", ")));
        }
        self.set_parts("ORG", &theirs.iter().collect::<Vec<_>>());
        None
    }

    /// Address books show only one note, so the notes are joined.
    fn absorb_note(&mut self, other: &Card<'_>) {
        let mut note = self.card.text("NOTE");
        for (_, line) in other.all("NOTE") {
            if !note.contains(&line.text()) {
                note = format!("{note}\n\n{}", line.text()).trim_start().to_owned();
            }
        }
        self.set_text("NOTE", &note);
    }

    fn absorb_categories(&mut self, other: &Card<'_>) {
        let mut all = read::categories(self.card);
        let (before, mut seen) = (all.len(), all.iter().cloned().collect::<HashSet<_>>());
        all.extend(read::categories(other).into_iter().filter(|name| seen.insert(name.clone())));
        if all.len() > before {
            self.put_only("CATEGORIES", self.card.dialect.line("CATEGORIES", &all, ","));
        }
    }

    /// Adds a line of a card of version `from`, rewritten only if this card's version differs.
    fn copy(&mut self, line: &Line<'_>, group: Option<&str>, from: Version) {
        let dialect = self.card.dialect;
        let name = format!("{}{}", group.map(|group| format!("{group}.")).unwrap_or_default(), line.name());
        let newline = dialect.newline;
        if from == dialect.version {
            let after_name = line.raw.iter().position(|byte| matches!(byte, b';' | b':')).unwrap_or(0);
            self.add(name.as_bytes());
            for piece in line.raw[after_name..].split_inclusive(|&byte| byte == b'\n') {
                let end =
                    piece.iter().rposition(|byte| !matches!(byte, b'\r' | b'\n')).map_or(0, |last| last + 1);
                self.add(&[&piece[..end], newline.as_bytes()].concat());
            }
            if from == Version::V2 && embedded(line).is_some() {
                self.add(newline.as_bytes());
            }
            return;
        }
        let written = if let Some((media_type, data)) = embedded(line) {
            let kind = media_type.rsplit('/').next().unwrap_or_default().to_ascii_uppercase();
            match dialect.version {
                Version::V2 => {
                    dialect.escaped_line(&format!("{name};ENCODING=BASE64;{kind}"), &data) + newline
                }
                Version::V3 => dialect.escaped_line(&format!("{name};ENCODING=b;TYPE={kind}"), &data),
                Version::V4 => dialect.escaped_line(&name, &format!("data:{media_type};base64,{data}")),
            }
        } else if line.is("TEL") {
            dialect.line(&(name + &self.params(line, &["VALUE"])), &[read::value(line, List::Phones)], "")
        } else if line.is("URL") {
            dialect.escaped_line(&(name + &self.params(line, &[])), &read::value(line, List::Urls))
        } else if from == Version::V2 || dialect.version == Version::V2 || line.is_encoded() {
            dialect.line(&(name + &self.params(line, &[])), &line.parts(), ";")
        } else {
            dialect.escaped_line(&(name + &self.params(line, &[])), &line.escaped())
        };
        self.add(written.as_bytes());
    }
}

/// The indexes of the lines of the card's lists that have a label, or that have none.
fn listed(card: &Card<'_>, labels: &Labels, has_label: bool) -> impl Iterator<Item = usize> {
    let entries = LISTS.into_iter().flat_map(|list| read::entries(card, labels, list));
    entries.filter(move |(_, entry)| entry.has_label() == has_label).map(|(index, _)| index)
}

/// Whether the line only describes another one of its group.
fn is_attachment(line: &Line<'_>) -> bool {
    line.is(APPLE_LABEL) || line.is("X-ABADR")
}

/// Equal for two lines that say the same.
fn identity(line: &Line<'_>, labels: &Labels) -> (String, String) {
    let value = match LISTS.into_iter().find(|&list| line.is(read::property(list))) {
        // The merge's patch knows the region, and takes out the numbers that are equal there.
        Some(List::Phones) => read::value(line, List::Phones),
        Some(list) => list.key(&read::value(line, list), Region::default()),
        // An anniversary and another date on the same day are two facts.
        None => format!("{}\0{}", labels.get(line).unwrap_or_default(), line.text()),
    };
    (line.name().to_ascii_uppercase(), value)
}

/// The media type and Base64 text of a photo or other file that the line holds.
fn embedded(line: &Line<'_>) -> Option<(String, String)> {
    let text = line.text();
    let without_spaces = |data: &str| data.split_whitespace().collect();
    if let Some((media_type, data)) = text.strip_prefix("data:").and_then(|uri| uri.split_once(";base64,")) {
        let is_token = media_type.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/+-.".contains(&byte));
        return is_token.then(|| (media_type.to_lowercase(), without_spaces(data)));
    }
    line.param("ENCODING").filter(|encoding| matches!(&*encoding.to_ascii_lowercase(), "b" | "base64"))?;
    let kind = line.types().first().map_or("jpeg".to_owned(), |kind| kind.to_lowercase());
    let family = if line.is("SOUND") {
        "audio"
    } else if line.is("KEY") {
        "application"
    } else {
        "image"
    };
    Some((if kind.contains('/') { kind } else { format!("{family}/{kind}") }, without_spaces(&text)))
}
