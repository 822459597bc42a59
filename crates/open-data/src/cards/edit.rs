//! Changes a card line by line, so that every line that is not named keeps its bytes.

use std::collections::{HashMap, HashSet};

use homeport_core::contacts::{Birthday, ContactPatch, Labelled, List};
use homeport_core::source::Edit;
use jiff::Timestamp;

use super::read::{self, APPLE_LABEL, Labels};
use super::syntax::{Card, Line, Version};

/// A card with the changes to be made to it.
pub struct Draft<'a> {
    pub card: &'a Card<'a>,
    /// By line index. An empty text removes the line.
    replaced: HashMap<usize, String>,
    added: Vec<u8>,
    groups: HashSet<String>,
}

impl<'a> Draft<'a> {
    pub fn of(card: &'a Card<'a>) -> Draft<'a> {
        let groups = card.lines.iter().filter_map(Line::group).collect();
        Draft { card, replaced: HashMap::new(), added: Vec::new(), groups }
    }

    /// The card's bytes, with a new `REV` if anything changed.
    pub fn finish(mut self, now: Timestamp) -> Vec<u8> {
        if !self.replaced.is_empty() || !self.added.is_empty() {
            let is_basic = self.card.dialect.version != Version::V3;
            let stamp = now.strftime(if is_basic { "%Y%m%dT%H%M%SZ" } else { "%Y-%m-%dT%H:%M:%SZ" });
            self.put("REV", self.card.dialect.escaped_line("REV", &stamp.to_string()));
        }
        let mut bytes = Vec::new();
        for (index, line) in self.card.lines.iter().enumerate() {
            if index + 1 == self.card.lines.len() {
                bytes.append(&mut self.added);
            }
            bytes.extend(self.replaced.get(&index).map_or(line.raw, String::as_bytes));
        }
        bytes
    }

    pub fn apply(&mut self, patch: &ContactPatch) {
        let old = read::contact(self.card);
        let new = old.patched(patch);
        self.set_parts("N", &[&new.family_name, &new.given_name, &new.middle_name]);
        self.set_parts("ORG", &[&new.organization, &new.department]);
        self.set_text("NICKNAME", &new.nickname);
        self.set_text("TITLE", &new.job_title);
        if new.name != old.name {
            self.set_text("FN", &new.name);
        }
        for (list, wanted) in
            [(List::Phones, &patch.phones), (List::Emails, &patch.emails), (List::Urls, &patch.urls)]
        {
            if let Some(wanted) = wanted {
                self.set_list(list, wanted);
            }
        }
        match patch.birthday {
            Edit::Set(birthday) if old.birthday != Some(birthday) => {
                self.put_only("BDAY", self.birthday_line(birthday))
            }
            Edit::Clear => self.put_only("BDAY", String::new()),
            _ => {}
        }
    }

    /// Points a group's references to `leaving` at `successor`, once, or else drops them.
    pub fn replace_member(&mut self, leaving: &str, successor: Option<&str>) {
        let members = read::members(self.card);
        let mut successor =
            successor.filter(|uid| members.iter().all(|(_, key)| *key != read::member_key(uid)));
        for (index, _) in members.into_iter().filter(|(_, key)| key == leaving) {
            let line = successor.take().map(|uid| {
                let reference = format!("urn:uuid:{}", uid.trim_start_matches("urn:uuid:"));
                self.card.dialect.escaped_line(self.card.lines[index].name(), &reference)
            });
            self.replaced.insert(index, line.unwrap_or_default());
        }
    }

    pub fn set_text(&mut self, name: &str, text: &str) {
        if text == self.card.text(name) {
            return;
        }
        if text.is_empty() && name != "FN" {
            return self.put_only(name, String::new());
        }
        self.put(name, self.card.dialect.line(&self.head(name), &[text], ""));
    }

    /// Sets the leading parts of a structured value; the later ones stay.
    pub fn set_parts(&mut self, name: &str, leading: &[&String]) {
        let mut parts = self.card.parts(name);
        parts.resize(parts.len().max(if name == "N" { 5 } else { leading.len() }), String::new());
        if parts.iter().zip(leading).all(|(old, new)| old == *new) {
            return;
        }
        let dialect = self.card.dialect;
        // A part that stays keeps its escapes, which tell `Ann,Marie` (two names) from `Ann\,Marie`.
        let stored = self.card.first(name).filter(|line| !line.is_encoded()).map(Line::escaped_parts);
        let stored = stored.filter(|_| dialect.version != Version::V2).unwrap_or_default();
        let escaped = parts.iter().enumerate().map(|(index, old)| match leading.get(index) {
            Some(&new) if new != old => dialect.escape(new),
            _ => stored.get(index).cloned().unwrap_or_else(|| dialect.escape(old)),
        });
        let value = escaped.collect::<Vec<_>>().join(";");
        match value.trim_end_matches(';') {
            "" if name == "ORG" => self.put_only(name, String::new()),
            _ => self.put(name, dialect.escaped_line(&self.head(name), &value)),
        }
    }

    /// Replaces the first line of this name, or adds one.
    pub fn put(&mut self, name: &str, line: String) {
        match self.card.all(name).next() {
            Some((index, _)) => drop(self.replaced.insert(index, line)),
            None => self.add(line.as_bytes()),
        }
    }

    /// Like [`put`](Self::put), and removes the other lines of this name.
    pub fn put_only(&mut self, name: &str, line: String) {
        self.replaced.extend(self.card.all(name).map(|(index, _)| (index, String::new())));
        self.put(name, line);
    }

    pub fn add(&mut self, line: &[u8]) {
        self.added.extend(line);
    }

    /// An unused prefix such as `item3`.
    pub fn new_group(&mut self) -> String {
        let mut number = self.groups.len() + 1;
        while !self.groups.insert(format!("item{number}")) {
            number += 1;
        }
        format!("item{number}")
    }

    fn head(&self, name: &str) -> String {
        let Some(line) = self.card.first(name) else { return name.to_owned() };
        let prefix = line.group().map(|group| group + ".").unwrap_or_default();
        format!("{prefix}{name}{}", self.params(line, &[]))
    }

    /// A line's parameters in this card's version, without those that describe its bytes.
    pub fn params(&self, line: &Line<'_>, also_without: &[&str]) -> String {
        let is_kept = |name: &str| !matches!(name, "CHARSET" | "ENCODING") && !also_without.contains(&name);
        let write = |(name, value): (String, &str)| match (self.card.dialect.version, &*name) {
            (Version::V2, "TYPE") => format!(";{}", value.trim_matches('"').replace(',', ";")),
            _ => format!(";{name}={value}"),
        };
        line.params().filter(|(name, _)| is_kept(name)).map(write).collect()
    }

    fn set_list(&mut self, list: List, wanted: &[Labelled]) {
        let mut unmatched: HashMap<Labelled, usize> = HashMap::new();
        for entry in wanted {
            *unmatched.entry(entry.clone()).or_default() += 1;
        }
        let mut take = |entry: &Labelled| {
            let count = unmatched.get_mut(entry);
            count.filter(|count| **count > 0).map(|count| *count -= 1).is_some()
        };
        let held = read::entries(self.card, &Labels::of(self.card), list);
        self.remove_entries(held.into_iter().filter(|(_, entry)| !take(entry)).map(|(index, _)| index));
        for entry in wanted.iter().filter(|entry| take(entry)) {
            self.add_entry(list, entry);
        }
    }

    /// Removes these lines and their labels, except where one still labels something.
    pub fn remove_entries(&mut self, indexes: impl IntoIterator<Item = usize>) {
        let mut groups = HashSet::new();
        for index in indexes {
            self.replaced.insert(index, String::new());
            groups.extend(self.card.lines[index].group());
        }
        for (index, line) in self.card.lines.iter().enumerate() {
            if let Some(group) =
                line.group().filter(|_| !line.is(APPLE_LABEL) && !self.replaced.contains_key(&index))
            {
                groups.remove(&group);
            }
        }
        let labels =
            self.card.all(APPLE_LABEL).filter(|(_, line)| line.group().is_some_and(|g| groups.contains(&g)));
        self.replaced.extend(labels.map(|(index, _)| (index, String::new())));
    }

    fn add_entry(&mut self, list: List, entry: &Labelled) {
        let dialect = self.card.dialect;
        let types: &[&str] = match (list, &*entry.label) {
            (_, "home") => &["HOME"],
            (_, "work") => &["WORK"],
            (List::Phones, "main") => &["MAIN"],
            (List::Phones, "mobile") => &["CELL"],
            (List::Phones, "iPhone") => &["IPHONE", "CELL"],
            (List::Phones, "home fax") => &["HOME", "FAX"],
            (List::Phones, "work fax") => &["WORK", "FAX"],
            _ => &[],
        };
        let group = (types.is_empty() && entry.label != "other").then(|| self.new_group() + ".");
        let mut head = format!("{}{}", group.as_deref().unwrap_or_default(), read::property(list));
        for kind in types {
            head.extend([if dialect.version == Version::V2 { ";" } else { ";TYPE=" }, kind]);
        }
        let line = match list {
            // A link is no text: readers would take its escapes literally.
            List::Urls if !entry.value.contains('\\') => dialect.escaped_line(&head, &entry.value),
            _ => dialect.line(&head, &[&entry.value], ""),
        };
        self.add(line.as_bytes());
        if let Some(group) = group {
            self.add(dialect.line(&(group + APPLE_LABEL), &[&entry.label], "").as_bytes());
        }
    }

    fn birthday_line(&self, Birthday { month, day, year }: Birthday) -> String {
        let no_year = Birthday::NO_YEAR;
        let (head, value) = match (self.card.dialect.version, year) {
            (Version::V4, Some(year)) => ("BDAY".into(), format!("{year:04}{month:02}{day:02}")),
            (Version::V4, None) => ("BDAY".into(), format!("--{month:02}{day:02}")),
            (_, Some(year)) => ("BDAY".into(), format!("{year:04}-{month:02}-{day:02}")),
            (_, None) => {
                (format!("BDAY;X-APPLE-OMIT-YEAR={no_year}"), format!("{no_year}-{month:02}-{day:02}"))
            }
        };
        self.card.dialect.escaped_line(&head, &value)
    }
}
