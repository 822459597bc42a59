//! Plans the merging of contacts into one.

use std::collections::HashSet;

use homeport_core::contacts::{Birthday, Contact, ContactPatch, Labelled, List};
use homeport_core::phone::Region;
use homeport_core::text::fold;

#[derive(Debug)]
pub struct Merge {
    pub patch: ContactPatch,
    /// The survivor as it will be.
    pub merged: Contact,
    /// Values that differ from the survivor's in a field that holds only one.
    pub lost: Vec<String>,
}

impl Merge {
    /// Unites the lists and fills the survivor's empty fields, from the first of `others` that has a value.
    pub fn plan(keep: &Contact, others: &[&Contact], region: Region) -> Merge {
        let mut lost = Vec::new();
        let mut single = |field: &str, read: fn(&Contact) -> &String| {
            let mut values =
                [keep].into_iter().chain(others.iter().copied()).map(read).filter(|v| !v.is_empty());
            let winner = values.next()?;
            lost.extend(values.filter(|v| fold(v) != fold(winner)).map(|v| format!("{field} \"{v}\"")));
            read(keep).is_empty().then(|| winner.clone())
        };
        let mut lost_labels = Vec::new();
        let mut united = |list: List| unite_labelled(list, keep, others, region, &mut lost_labels);
        let birthdays: Vec<_> =
            keep.birthday.into_iter().chain(others.iter().filter_map(|c| c.birthday)).collect();
        // The same day with its year says more than without.
        let birthday = birthdays.first().map(|first| {
            let fuller =
                birthdays.iter().find(|b| (b.month, b.day) == (first.month, first.day) && b.year.is_some());
            *fuller.unwrap_or(first)
        });
        let patch = ContactPatch {
            given_name: single("givenName", |c| &c.given_name),
            middle_name: single("middleName", |c| &c.middle_name),
            family_name: single("familyName", |c| &c.family_name),
            nickname: single("nickname", |c| &c.nickname),
            organization: single("organization", |c| &c.organization),
            department: single("department", |c| &c.department),
            job_title: single("jobTitle", |c| &c.job_title),
            phones: Some(united(List::Phones)),
            emails: Some(united(List::Emails)),
            urls: Some(united(List::Urls)),
            birthday: birthday.filter(|_| birthday != keep.birthday).into(),
        };
        for other in birthdays {
            let year = other.year.or(birthday.and_then(|kept| kept.year));
            if birthday != Some(Birthday { year, ..other }) {
                let year = other.year.map_or("-".to_owned(), |year| year.to_string());
                lost.push(format!("birthday {year}-{:02}-{:02}", other.month, other.day));
            }
        }
        let merged = Contact { postal_addresses: united(List::PostalAddresses), ..keep.patched(&patch) };
        lost.append(&mut lost_labels);
        let own_names =
            [keep].into_iter().chain(others.iter().copied()).filter(|c| c.name != c.composed_name());
        lost.extend(
            own_names.filter(|c| fold(&c.name) != fold(&merged.name)).map(|c| format!("name \"{}\"", c.name)),
        );
        Merge { patch, merged, lost }
    }
}

/// Of equal values, one with a label replaces one without. A second label is added to `lost`.
fn unite_labelled(
    list: List,
    keep: &Contact,
    others: &[&Contact],
    region: Region,
    lost: &mut Vec<String>,
) -> Vec<Labelled> {
    let key = |entry: &Labelled| list.key(&entry.value, region);
    let added = || others.iter().flat_map(|other| list.of(other));
    let labelled: HashSet<String> = added().filter(|entry| entry.has_label()).map(key).collect();
    let stays = |entry: &&Labelled| entry.has_label() || !labelled.contains(&key(entry));
    let held = list.of(keep).iter().filter(stays).cloned().collect();
    let united = list.unite(held, added().filter(stays).cloned().collect(), region);
    let mut seen: HashSet<_> = united.iter().map(|entry| (key(entry), fold(&entry.label))).collect();
    let clashes = added().filter(|entry| entry.has_label() && seen.insert((key(entry), fold(&entry.label))));
    lost.extend(clashes.map(|entry| format!("label \"{}\" of \"{}\"", entry.label, entry.value)));
    united
}
