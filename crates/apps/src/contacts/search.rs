//! Contacts in a search.

use homeport_core::Result;
use homeport_core::contacts::Contact;
use homeport_core::search::fold_fields;
use homeport_core::time::Moment;
use homeport_gate::search::{Found, Hits, ItemId, Search, Terms};
use homeport_gate::{App, Nothing};

use super::{Contacts, Directory};

pub fn hits<'a>(directory: &Directory, search: &'a Search<'a>) -> Result<Hits<'a, Nothing>> {
    let Terms { text, query, person } = &search.terms;
    let mut found = if query.is_empty() {
        directory.all().collect()
    } else {
        directory.search(&text.replace(['"', '“', '”'], " "))?
    };
    found.retain(|contact| person.is_none_or(|person| person.card_id.as_ref() == Some(&contact.id)));
    let found = found.into_iter().filter_map(|contact| {
        // The directory also finds numbers in other formats and names without their punctuation.
        let as_written = (!query.is_empty()).then(|| query.relevance(&fold_fields(&card_fields(contact))));
        let relevance =
            as_written.flatten().or((!text.contains(['"', '“'])).then(|| query.best_untitled_relevance()))?;
        Some((search.rank(relevance, contact.modified, contact.modified)?, contact))
    });
    Ok(search.best(found, |contact| {
        let contact = contact.clone();
        move || Found {
            source: Contacts::ID,
            id: ItemId::Text(contact.id.clone()),
            title: contact.name.clone(),
            date: contact.modified.map(Moment::At),
            changed: None,
            snippet: search.terms.snippet(&card_fields(&contact)[1..]),
            details: Nothing {},
        }
    }))
}

fn card_fields(contact: &Contact) -> Vec<&str> {
    let texts =
        [&contact.name, &contact.nickname, &contact.job_title, &contact.department, &contact.organization];
    let handles = contact.phones.iter().chain(&contact.emails).map(|each| &each.value);
    texts.into_iter().chain(handles).map(String::as_str).collect()
}
