//! The contact tools, and the directory and view that other tools share.

mod fields;
mod read;
mod write;

use std::sync::Arc;

use homeport_core::contacts::{Contact, Directory, Labelled};
use homeport_core::phone::{self, Region};
use homeport_core::source::Warning;
use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use serde_json::{Value, json};

use crate::call::Call;
use crate::tool::Entry;
use crate::tools::derived::Derived;

pub const TOOLS: &[Entry] = &[
    Entry::of::<read::Query>(),
    Entry::of::<write::Create>(),
    Entry::of::<write::Update>(),
    Entry::of::<write::Delete>(),
    Entry::of::<read::FindDuplicates>(),
    Entry::of::<write::MergeContacts>(),
    Entry::of::<read::Groups>(),
];

/// The contacts as they are now, for putting names to handles. Its indexes are kept until a contact changes.
pub fn directory(call: &Call<'_>) -> Result<Arc<Directory>> {
    Ok(load(call)?.0)
}

/// [`directory`], for a result about contacts, which must say what could not be read.
pub fn directory_with_warnings(call: &Call<'_>) -> Result<Arc<Directory>> {
    let (directory, warnings) = load(call)?;
    warnings.into_iter().for_each(|warning| call.warn(warning.text));
    Ok(directory)
}

fn load(call: &Call<'_>) -> Result<(Arc<Directory>, Vec<Warning>)> {
    let snapshot = call.contacts()?.contacts()?;
    let new = |contacts: &Arc<_>| Directory::new(Arc::clone(contacts), call.settings().region);
    Ok((call.kept::<Derived<Contact, Directory>>().of(&snapshot.items, new), snapshot.warnings))
}

fn find<'a>(directory: &'a Directory, id: &str) -> Result<&'a Contact> {
    directory.get(id).map(|contact| &***contact).ok_or_else(|| {
        Error::not_found(format!(
            "No contact has the id \"{}\". Find it with contacts_query.",
            first_chars(id, 100)
        ))
    })
}

const FIELDS: &str = "id, name, givenName, middleName, familyName, nickname, organization, department, jobTitle, \
    phones, phonesE164, emails, urls, postalAddresses, birthday";

pub fn view(contact: &Contact, region: Region) -> Value {
    let mut view = json!({ "id": contact.id, "name": contact.name });
    let texts = [
        ("givenName", &contact.given_name),
        ("middleName", &contact.middle_name),
        ("familyName", &contact.family_name),
        ("nickname", &contact.nickname),
        ("organization", &contact.organization),
        ("department", &contact.department),
        ("jobTitle", &contact.job_title),
    ];
    for (key, text) in texts.into_iter().filter(|(_, text)| !text.is_empty()) {
        view[key] = text.as_str().into();
    }
    let phones: Vec<Value> = contact.phones.iter().map(|phone| phone_view(phone, region)).collect();
    let mut seen = std::collections::HashSet::new();
    let distinct =
        phones.iter().filter_map(|phone| phone["e164"].as_str()).filter(|number| seen.insert(*number));
    let labelled = |entries: &[Labelled]| entries.iter().map(|entry| json!(entry)).collect();
    let lists: [(_, Vec<Value>); 5] = [
        ("phonesE164", distinct.map(Value::from).collect()),
        ("phones", phones),
        ("emails", labelled(&contact.emails)),
        ("urls", labelled(&contact.urls)),
        ("postalAddresses", labelled(&contact.postal_addresses)),
    ];
    for (key, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        view[key] = list.into();
    }
    if let Some(birthday) = contact.birthday {
        view["birthday"] = json!(birthday);
    }
    view
}

fn phone_view(phone: &Labelled, region: Region) -> Value {
    let mut view = json!(phone);
    match region.e164(&phone.value) {
        Some(e164) => view["e164"] = e164.into(),
        None if phone::is_short_code(&phone.value) => view["isShortcode"] = true.into(),
        None => {}
    }
    view
}
