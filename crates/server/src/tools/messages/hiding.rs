//! Adds to the hidden chats whatever their names stand for, or once stood for.
//!
//! Any member can rename a group and a model can edit a card, so a name alone would be easy to slip out from under.

use std::borrow::Cow;

use homeport_core::hidden::{Hidden, normalized_name};
use homeport_core::{Error, Result, phone};
use homeport_system::sha256_hex;

use crate::call::Call;
use crate::sources::available;

pub fn hidden<'a>(call: &'a Call<'_>) -> Result<Cow<'a, Hidden>> {
    let hidden = call.hidden();
    if hidden.chats.is_empty() {
        return Ok(Cow::Borrowed(hidden));
    }
    // Messages titles a one-to-one chat with the contact's name, whether or not this caller may use Contacts.
    let contacts = available(&call.server.sources.contacts).and_then(|source| source.contacts());
    let everyone = contacts.iter().flat_map(|contacts| contacts.items.iter());
    let named: Vec<_> = everyone.filter(|contact| hidden.chats.contains(&contact.name)).collect();

    let mut chats: Vec<String> = hidden.chats.iter().map(str::to_owned).collect();
    for name in hidden.chats.iter() {
        let mut meanings = call.messages()?.identifiers_of(name)?;
        for contact in named.iter().filter(|contact| normalized_name(&contact.name) == normalized_name(name))
        {
            meanings.extend(contact.phones.iter().chain(&contact.emails).map(|handle| handle.value.clone()));
        }
        let set = format!("hidden chat {}", sha256_hex(name));
        call.remember(&set, meanings.iter().map(String::as_str))?;
        let known = call.remembered(&set)?;
        let is_handle = name.contains('@') || phone::is_number(name);
        if known.is_empty() && !is_handle && contacts.is_err() {
            return Err(Error::unavailable(
                "The policy hides a chat by a name that may be a contact's, and Contacts cannot be read, so no \
                 message is shown. The owner can run `homeport doctor`, or hide the chat by its number.",
            ));
        }
        chats.extend(known.iter().cloned());
    }
    Ok(Cow::Owned(Hidden { chats: chats.iter().collect(), ..hidden.clone() }))
}
