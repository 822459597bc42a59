//! Chats as places that the policy can name. Messages titles a one-to-one chat with the contact's name, so each card
//! is a place too, whether or not a caller may use Contacts.

use std::sync::Arc;

use homeport_core::contacts::Contact;
use homeport_core::messages::Chat;
use homeport_core::source::Shared;
use homeport_gate::hiding::{Place, Places};
use homeport_system::files;

/// Starts a card's id, to tell it from the handles that it is recorded with.
pub const CARD: &str = "card:";

pub fn places(chats: &[Arc<Chat>], contacts: &[Shared<Contact>]) -> Places {
    let chat = |chat: &Arc<Chat>| Place {
        names: vec![chat.title().to_owned(), chat.identifier.clone(), chat.guid.clone()],
        ids: [&chat.identifier].into_iter().filter(|id| !id.is_empty()).cloned().collect(),
        members: chat
            .participants
            .iter()
            .filter(|_| !chat.is_group)
            .map(|handle| handle.to_string())
            .collect(),
        ..Place::default()
    };
    let card = |contact: &Shared<Contact>| Place {
        names: names(contact),
        ids: vec![format!("{CARD}{}", contact.id)],
        members: contact.phones.iter().chain(&contact.emails).map(|handle| handle.value.clone()).collect(),
        ..Place::default()
    };
    Places::new(chats.iter().map(chat).chain(contacts.iter().map(card)).collect())
}

/// A name of a few letters is often too short for its encoding to be guessed right.
fn names(contact: &Contact) -> Vec<String> {
    let others = contact.guessed_encoding.map(|guessed| files::other_readings(&contact.name, guessed));
    [contact.name.clone()].into_iter().chain(others.into_iter().flatten()).collect()
}
