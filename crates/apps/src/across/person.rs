//! Works out whom a caller means.

use homeport_core::contacts::Contact;
use homeport_core::search::Query;
use homeport_core::source::Shared;
use homeport_core::text::{first_chars, fold};
use homeport_core::{Error, Result, phone};
use homeport_gate::Call;
use homeport_gate::search::Person;

use crate::contacts::{self, Directory};

/// First names that are also everyday words. Alone, they count only with their capital.
const ALSO_WORDS: &str = "amber april art august bill bob buck chase chuck clay cliff daisy dawn dean don drew earl faith frank \
    gene grace grant guy heather holly hope iris ivy jack jade joy june lance lily luz mar mark max may miles nick olive \
    pat paz pearl penny ray rich rob robin rosa rose ruby sky sol sue summer violet wade will";

/// The contacts that a name, number, address or id could mean. A whole name beats part of one.
pub fn candidates<'d>(directory: &'d Directory, text: &str) -> Result<Vec<&'d Shared<Contact>>> {
    if let Some(contact) = directory.get(text) {
        return Ok(vec![contact]);
    }
    let named = directory.named(text)?;
    if named.is_empty() { directory.search(text) } else { Ok(named) }
}

/// Someone who is not among the contacts is looked for as typed.
pub fn person_named(call: &Call<'_>, text: &str) -> Result<Person> {
    let (directory, text) = (contacts::directory(call).unwrap_or_default(), text.trim());
    let is_handle = text.contains('@') || phone::is_number(text);
    let found = if is_handle || directory.get(text).is_some() {
        candidates(&directory, text)?
    } else {
        directory.named(text)?
    };
    match found[..] {
        [contact] => person_of(&directory, contact),
        [] => {
            let handles = call.settings().region.handle_key(text).into_iter().collect();
            Ok(Person {
                card_id: None,
                handles,
                names: vec![Query::substring(text)?],
                wordlike_names: Vec::new(),
                folded_name: fold(text),
                shared_name: None,
            })
        }
        ref several => {
            let listed: Vec<String> = several
                .iter()
                .take(10)
                .map(|contact| format!("{} (id {})", contact.name, contact.id))
                .collect();
            let (text, count) = (first_chars(text, 100), several.len());
            Err(Error::invalid(format!(
                "\"{text}\" fits {count} contacts. Pass a full name or an id as `person`: {}.",
                listed.join(", ")
            )))
        }
    }
}

/// A first name or nickname alone counts only if no other contact has it.
pub fn person_of(directory: &Directory, contact: &Shared<Contact>) -> Result<Person> {
    let without_middle = format!("{} {}", contact.given_name, contact.family_name);
    let is_theirs_alone = |name: &&String| directory.named(name).is_ok_and(|found| found.len() == 1);
    let is_word = |name: &&String| ALSO_WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(name));
    let (wordlike, short_names): (Vec<_>, Vec<_>) = [&contact.given_name, &contact.nickname]
        .into_iter()
        .filter(|name| name.chars().count() > 1)
        .filter(is_theirs_alone)
        .partition(is_word);
    let wordlike_names =
        wordlike.into_iter().filter_map(|name| Some((Query::substring(name).ok()?, name.clone()))).collect();
    let both_parts =
        !contact.given_name.is_empty() && !contact.family_name.is_empty() && without_middle != contact.name;
    let addresses = contact.emails.iter().map(|email| &email.value);
    let written = [&contact.name]
        .into_iter()
        .chain(both_parts.then_some(&without_middle))
        .chain(addresses)
        .chain(short_names);
    let names =
        written.filter_map(|name| Query::substring(name).ok()).filter(|name| !name.is_empty()).collect();
    Ok(Person {
        card_id: Some(contact.id.clone()),
        handles: directory.handle_keys(contact),
        names,
        wordlike_names,
        folded_name: fold(&contact.name),
        shared_name: Some(&contact.given_name)
            .filter(|name| !name.is_empty() && !is_theirs_alone(name))
            .cloned(),
    })
}
