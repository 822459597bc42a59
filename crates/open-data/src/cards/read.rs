//! Reads a card's fields.

use std::collections::HashMap;

use homeport_core::contacts::{Birthday, Contact, Labelled, List};
use jiff::Timestamp;

use super::syntax::{Card, Line};

pub const APPLE_LABEL: &str = "X-ABLabel";
pub const MEMBER_PROPERTIES: [&str; 2] = ["X-ADDRESSBOOKSERVER-MEMBER", "MEMBER"];

/// The contact, still without an id.
pub fn contact(card: &Card<'_>) -> Contact {
    let labels = Labels::of(card);
    // Drained into a vector of just its size, as it stays in memory.
    let list =
        |list| entries(card, &labels, list).drain(..).map(|(_, entry)| entry).collect::<Box<_>>().into_vec();
    let (mut name, mut company) = (card.parts("N").into_iter(), card.parts("ORG").into_iter());
    let mut contact = Contact {
        id: String::new(),
        name: card.text("FN"),
        family_name: name.next().unwrap_or_default(),
        given_name: name.next().unwrap_or_default(),
        middle_name: name.next().unwrap_or_default(),
        nickname: card.text("NICKNAME"),
        organization: company.next().unwrap_or_default(),
        department: company.next().unwrap_or_default(),
        job_title: card.text("TITLE"),
        phones: list(List::Phones),
        emails: list(List::Emails),
        urls: list(List::Urls),
        postal_addresses: list(List::PostalAddresses),
        birthday: card.all("BDAY").find_map(|(_, line)| birthday(line)),
        modified: card.text("REV").parse::<Timestamp>().ok(),
        guessed_encoding: None,
    };
    if contact.name.is_empty() {
        contact.name = contact.composed_name();
    }
    contact
}

/// Whether all that [`contact`] shows can be read as text.
pub fn is_legible(card: &Card<'_>) -> bool {
    const SHOWN: [&str; 11] =
        ["FN", "N", "NICKNAME", "ORG", "TITLE", "TEL", "EMAIL", "URL", "ADR", "CATEGORIES", APPLE_LABEL];
    card.lines
        .iter()
        .all(|line| line.raw.is_ascii() || line.is_legible() || !SHOWN.iter().any(|name| line.is(name)))
}

pub fn is_group(card: &Card<'_>) -> bool {
    ["KIND", "X-ADDRESSBOOKSERVER-KIND"].iter().any(|name| card.text(name).eq_ignore_ascii_case("group"))
}

pub fn categories(card: &Card<'_>) -> Vec<String> {
    card.all("CATEGORIES").flat_map(|(_, line)| line.items()).collect()
}

/// A group card's member lines, each with the [`member_key`] that it names.
pub fn members(card: &Card<'_>) -> Vec<(usize, String)> {
    let lines = MEMBER_PROPERTIES.iter().flat_map(|name| card.all(name));
    lines.map(|(index, line)| (index, member_key(&line.text()))).collect()
}

/// Equal for a card's UID and a reference to it.
pub fn member_key(uid: &str) -> String {
    uid.to_lowercase().trim_start_matches("urn:uuid:").to_owned()
}

pub fn property(list: List) -> &'static str {
    match list {
        List::Phones => "TEL",
        List::Emails => "EMAIL",
        List::Urls => "URL",
        List::PostalAddresses => "ADR",
    }
}

/// The values that are not empty, each with the index of its line.
pub fn entries(card: &Card<'_>, labels: &Labels, list: List) -> Vec<(usize, Labelled)> {
    let entry = |(index, line): (usize, &Line<'_>)| {
        let value = value(line, list);
        (!value.is_empty()).then(|| (index, Labelled { label: labels.of_line(line, list), value }))
    };
    card.all(property(list)).filter_map(entry).collect()
}

pub fn value(line: &Line<'_>, list: List) -> String {
    match list {
        List::Phones => {
            let text = line.text();
            let scheme = text.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("tel"));
            scheme.map_or(&*text, |(_, number)| number).to_owned()
        }
        List::Emails => line.text(),
        // Google and Apple escape the colon, which no version asks for.
        List::Urls => line.text().replace("\\:", ":"),
        List::PostalAddresses => postal_address(&line.parts()),
    }
}

fn postal_address(parts: &[String]) -> String {
    let join = |indexes: &[usize], separator| {
        let present = indexes.iter().filter_map(|&index| parts.get(index)).filter(|part| !part.is_empty());
        present.map(String::as_str).collect::<Vec<_>>().join(separator)
    };
    let lines = [join(&[0, 2, 1], "\n"), join(&[3, 4, 5], " "), join(&[6], "")];
    lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn birthday(line: &Line<'_>) -> Option<Birthday> {
    let text = line.text();
    let date = text.split(['T', ' ']).next()?;
    let digits = date.replace('-', "");
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let (year, month_day) = match digits.len() {
        4 if date.starts_with("--") => ("", &*digits),
        8 if date.find('-').is_none_or(|dash| dash == 4) => digits.split_at(4),
        _ => return None,
    };
    let is_omitted = line.param("X-APPLE-OMIT-YEAR") == Some(year);
    let year = year.parse().ok().filter(|&year| year > 0 && !is_omitted);
    Birthday::new(month_day[..2].parse().ok()?, month_day[2..].parse().ok()?, year)
}

/// Apple's labels, by the prefix that ties each to its value.
pub struct Labels(HashMap<String, String>);

impl Labels {
    pub fn of(card: &Card<'_>) -> Labels {
        Labels(card.all(APPLE_LABEL).filter_map(|(_, line)| Some((line.group()?, line.text()))).collect())
    }

    pub fn get(&self, line: &Line<'_>) -> Option<&str> {
        self.0.get(&line.group()?).map(String::as_str).filter(|label| !label.is_empty())
    }

    fn of_line(&self, line: &Line<'_>, list: List) -> String {
        const NO_LABELS: [&str; 9] =
            ["pref", "voice", "internet", "x400", "postal", "parcel", "dom", "intl", "text"];
        if let Some(label) = self.get(line) {
            let built_in = label.strip_prefix("_$!<").and_then(|inner| inner.strip_suffix(">!$_"));
            return list.label(&built_in.map_or(label.to_owned(), str::to_lowercase));
        }
        let mut types: Vec<String> = line.types().into_iter().map(str::to_lowercase).collect();
        types.retain(|kind| !kind.is_empty() && !NO_LABELS.contains(&&**kind));
        let has = |kind: &str| types.iter().any(|found| found == kind);
        if has("fax") && has("work") {
            return list.label("work fax");
        }
        let known = ["fax", "iphone", "cell", "pager", "home", "work"].into_iter().find(|kind| has(kind));
        list.label(known.or(types.first().map(|kind| kind.trim_start_matches("x-"))).unwrap_or("other"))
    }
}
