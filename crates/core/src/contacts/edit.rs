//! The rules of changing a contact, whatever stores it.

use std::collections::HashSet;

use super::{Contact, ContactPatch, Labelled};
use crate::phone::{self, Region};
use crate::text::fold;
use crate::{Error, Result};

/// Changes to one of a contact's lists.
#[derive(Debug, Default)]
pub struct ListEdit {
    pub set: Option<Vec<Labelled>>,
    pub remove: Vec<String>,
    pub add: Vec<Labelled>,
}

impl ListEdit {
    /// The whole new list, unless nothing was asked. `set` overrides the rest; otherwise removal comes first, and a
    /// value that is already there is skipped.
    pub fn apply(self, list: List, current: &[Labelled], region: Region) -> Result<Option<Vec<Labelled>>> {
        if let Some(values) = self.set {
            return Ok(Some(list.unite(Vec::new(), values, region)));
        }
        if self.remove.is_empty() && self.add.is_empty() {
            return Ok(None);
        }
        let keys: Vec<String> = current.iter().map(|held| list.key(&held.value, region)).collect();
        let mut removed = HashSet::new();
        for typed in &self.remove {
            let key = list.key(typed, region);
            let mut matches: Vec<usize> = (0..keys.len()).filter(|&at| keys[at] == key).collect();
            if matches.is_empty() && list == List::Phones && region == Region::default() {
                let same = |a: &str, b: &str| b.starts_with('+') && phone::could_be_national(a, b);
                matches.extend((0..keys.len()).filter(|&at| same(&key, &keys[at]) || same(&keys[at], &key)));
            }
            if matches.is_empty() {
                return Err(Error::not_found(format!(
                    "\"{typed}\" is not among this contact's {}, so nothing was changed. Give the value as \
                     contacts_query shows it.",
                    list.name()
                )));
            }
            removed.extend(matches);
        }
        let kept = (0..current.len()).filter(|at| !removed.contains(at)).map(|at| current[at].clone());
        Ok(Some(list.unite(kept.collect(), self.add, region)))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum List {
    Phones,
    Emails,
    Urls,
    PostalAddresses,
}

impl List {
    pub fn name(self) -> &'static str {
        match self {
            List::Phones => "phones",
            List::Emails => "emails",
            List::Urls => "urls",
            List::PostalAddresses => "postalAddresses",
        }
    }

    pub fn of(self, contact: &Contact) -> &[Labelled] {
        match self {
            List::Phones => &contact.phones,
            List::Emails => &contact.emails,
            List::Urls => &contact.urls,
            List::PostalAddresses => &contact.postal_addresses,
        }
    }

    /// The label as records spell it, from any accepted spelling. An empty one gives the default.
    pub fn label(self, typed: &str) -> String {
        let known = match (self, &*typed.to_lowercase().replace([' ', '_', '-'], "")) {
            (List::Phones, "" | "main") => "main",
            (_, "" | "other") => "other",
            (_, "home") => "home",
            (_, "work") => "work",
            (List::Phones, "mobile" | "cell") => "mobile",
            (List::Phones, "iphone") => "iPhone",
            (List::Phones, "fax" | "homefax") => "home fax",
            (List::Phones, "workfax") => "work fax",
            _ => typed.trim(),
        };
        known.to_owned()
    }

    /// Equal for two spellings of one value.
    pub fn key(self, value: &str, region: Region) -> String {
        match self {
            List::Phones => region.line_key(value).unwrap_or_default(),
            List::Emails | List::Urls => value.trim().to_lowercase(),
            List::PostalAddresses => fold(value).chars().filter(|c| c.is_alphanumeric()).collect(),
        }
    }

    /// All of `held`, then what is new in `added`.
    pub fn unite(self, mut held: Vec<Labelled>, added: Vec<Labelled>, region: Region) -> Vec<Labelled> {
        let mut seen: HashSet<String> = held.iter().map(|entry| self.key(&entry.value, region)).collect();
        held.extend(added.into_iter().filter(|entry| seen.insert(self.key(&entry.value, region))));
        held
    }
}

impl Labelled {
    pub fn has_label(&self) -> bool {
        self.label != "other"
    }
}

impl Contact {
    /// The name to show when none is stored: the person's, else the company, an address or a number.
    pub fn composed_name(&self) -> String {
        let parts: Vec<&str> = self.name_parts().into_iter().filter(|part| !part.is_empty()).collect();
        if !parts.is_empty() {
            return parts.join(" ");
        }
        let handles = self.emails.iter().chain(&self.phones).map(|handle| &handle.value);
        let mut others = [&self.organization, &self.nickname].into_iter().chain(handles);
        others.find(|text| !text.is_empty()).cloned().unwrap_or_default()
    }

    /// The contact once `patch` is applied.
    #[must_use]
    pub fn patched(&self, patch: &ContactPatch) -> Contact {
        let text = |new: &Option<String>, old: &String| new.as_ref().unwrap_or(old).clone();
        let list = |new: &Option<Vec<Labelled>>, old: &Vec<Labelled>| new.as_ref().unwrap_or(old).clone();
        let mut new = Contact {
            given_name: text(&patch.given_name, &self.given_name),
            middle_name: text(&patch.middle_name, &self.middle_name),
            family_name: text(&patch.family_name, &self.family_name),
            nickname: text(&patch.nickname, &self.nickname),
            organization: text(&patch.organization, &self.organization),
            department: text(&patch.department, &self.department),
            job_title: text(&patch.job_title, &self.job_title),
            phones: list(&patch.phones, &self.phones),
            emails: list(&patch.emails, &self.emails),
            urls: list(&patch.urls, &self.urls),
            ..self.clone()
        };
        patch.birthday.clone().apply(&mut new.birthday);
        new.name = self.name_for(&new);
        if self.has_undivided_name() && new.name_parts() != self.name_parts() {
            new.divide_name(patch);
        }
        new
    }

    fn has_undivided_name(&self) -> bool {
        self.name_parts() == [""; 3] && self.name != self.composed_name()
    }

    /// Address books show the parts once there is one, so the name's other words go into those left open.
    fn divide_name(&mut self, patch: &ContactPatch) {
        let placed = self.name_parts().join(" ");
        let words = self.name.split([' ', ',']).filter(|word| !word.is_empty());
        let mut rest: Vec<&str> = words.filter(|word| find_words(&placed, word).is_none()).collect();
        match (&patch.given_name, &patch.family_name) {
            (None, None) => {
                if rest.len() > 1 {
                    let family = if self.name.contains(',') { 0 } else { rest.len() - 1 };
                    rest.remove(family).clone_into(&mut self.family_name);
                }
                self.given_name = rest.join(" ");
            }
            (None, Some(_)) => self.given_name = rest.join(" "),
            (Some(_), None) => self.family_name = rest.join(" "),
            (Some(_), Some(_)) => {}
        }
    }

    /// A name in a style of its own, such as `Dr. Reis, Ana`, keeps that style and follows the parts that changed.
    fn name_for(&self, new: &Contact) -> String {
        let ends = [&new.given_name, &new.family_name];
        let is_restated = self.has_undivided_name()
            && ends.iter().all(|part| !part.is_empty())
            && ends.iter().any(|part| find_words(&self.name, part).is_none());
        if is_restated || self.name == self.composed_name() {
            return new.composed_name();
        }
        if self.name == self.organization && !new.organization.is_empty() {
            return new.organization.clone();
        }
        let mut name = self.name.clone();
        let changes = self.name_parts().into_iter().zip(new.name_parts()).enumerate();
        for (part, (before, after)) in changes.filter(|(_, (before, after))| before != after) {
            match find_words(&name, before) {
                Some(start) => name.replace_range(start..start + before.len(), after),
                None if before.is_empty() && find_words(&name, after).is_none() => {
                    name.insert_str(new.place_of(part, &name), &format!(" {after} "));
                }
                None => {}
            }
        }
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ").replace(" ,", ",");
        if name.is_empty() { new.composed_name() } else { name }
    }

    /// Where in `name` one of the [`name_parts`](Self::name_parts) that it lacks belongs.
    fn place_of(&self, part: usize, name: &str) -> usize {
        let [given, middle, family] = self.name_parts().map(|words| find_words(name, words));
        let before_last_word = name.rfind(' ').filter(|_| !name.contains(','));
        match part {
            0 => middle.or(family).unwrap_or(0),
            1 => given
                .map(|at| at + self.given_name.len())
                .or(family)
                .or(before_last_word)
                .unwrap_or(name.len()),
            _ => name.len(),
        }
    }

    fn name_parts(&self) -> [&str; 3] {
        [&self.given_name, &self.middle_name, &self.family_name]
    }
}

fn find_words(text: &str, words: &str) -> Option<usize> {
    let is_edge = |beside: Option<char>| beside.is_none_or(|beside| !beside.is_alphanumeric());
    text.to_ascii_lowercase().match_indices(&words.to_ascii_lowercase()).map(|(start, _)| start).find(
        |&start| {
            !words.is_empty()
                && is_edge(text[..start].chars().next_back())
                && is_edge(text[start + words.len()..].chars().next())
        },
    )
}
