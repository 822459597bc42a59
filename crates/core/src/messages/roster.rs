//! Who is in which chat, and which conversations a caller asked for and may see.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Selection;
use crate::hidden::{Hidden, normalized_name};
use crate::phone::{Region, could_be_national, is_number};
use crate::text::fold;

/// Every handle and chat, by row id.
#[derive(Debug, Default)]
pub struct Roster {
    region: Region,
    handles: HashMap<i64, Handle>,
    chats: HashMap<i64, Listed>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Chat {
    pub guid: String,
    pub identifier: String,
    /// Empty unless someone named it.
    pub display_name: String,
    pub is_group: bool,
    /// Everyone but the owner.
    pub participants: Vec<Arc<str>>,
}

impl Chat {
    pub fn title(&self) -> &str {
        if self.display_name.is_empty() { &self.identifier } else { &self.display_name }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Who<'a> {
    /// A number or address in any format, or a part of one.
    Typed(&'a str),
    /// Whole numbers and addresses, such as those on one card.
    Handles(&'a [String]),
}

/// All that decides whether a message is selected, apart from its date and its words.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Envelope {
    /// Usually one, but there may be none or several.
    pub chats: Vec<i64>,
    /// The identifier of the group that a row in no chat says it came from. It serves only to hide the row.
    pub room: Option<String>,
    pub handle: i64,
    pub is_from_me: bool,
    pub is_unread: bool,
}

#[derive(Debug)]
struct Handle {
    address: Arc<str>,
    key: String,
}

#[derive(Debug)]
struct Listed {
    chat: Arc<Chat>,
    folded_name: String,
    /// The key of its identifier and, in a one-to-one chat, of the other person. One conversation has a chat for
    /// each service, and these are what they share.
    keys: Vec<String>,
}

/// Handles and chats by row id.
#[derive(Debug, Default)]
pub struct Parties {
    pub handles: HashSet<i64>,
    pub chats: HashSet<i64>,
}

/// Tells the keys of hidden conversations.
struct Hider {
    keys: HashSet<String>,
    numbers: Vec<String>,
}

/// A selection's conditions on envelopes, worked out once.
pub struct ChatFilter<'a> {
    roster: &'a Roster,
    hider: Hider,
    hidden: Parties,
    pub people: Option<Parties>,
    pub chats: Option<HashSet<i64>>,
    pub unread: Option<bool>,
}

impl Roster {
    pub fn new(region: Region) -> Self {
        Self { region, ..Self::default() }
    }

    pub fn add_handle(&mut self, id: i64, address: &str) {
        self.handles.insert(id, Handle { address: address.into(), key: self.key(address) });
    }

    pub fn add_chat(&mut self, id: i64, chat: Chat) {
        let others = chat.participants.iter().filter(|_| !chat.is_group).map(AsRef::as_ref);
        let mut keys: Vec<String> =
            others.chain([chat.identifier.as_str()]).map(|name| self.key(name)).collect();
        keys.retain(|key| !key.is_empty());
        keys.dedup();
        self.chats
            .insert(id, Listed { folded_name: fold(chat.display_name.trim()), chat: Arc::new(chat), keys });
    }

    pub fn address(&self, handle: i64) -> Option<Arc<str>> {
        self.handles.get(&handle).map(|handle| handle.address.clone())
    }

    /// Equal for one address on different services.
    pub fn key_of(&self, handle: i64) -> Option<&str> {
        self.handles.get(&handle).map(|handle| handle.key.as_str())
    }

    pub fn chat_of(&self, envelope: &Envelope) -> Option<&Arc<Chat>> {
        self.listed(envelope).next().map(|listed| &listed.chat)
    }

    /// The sender of a received message, or the recipient of one sent to a single person.
    pub fn other_party(&self, envelope: &Envelope) -> Option<Arc<str>> {
        match self.chat_of(envelope) {
            Some(chat) if chat.is_group => self.address(envelope.handle).filter(|_| !envelope.is_from_me),
            chat => self.address(envelope.handle).or_else(|| chat?.participants.first().cloned()),
        }
    }

    pub fn sieve(&self, selection: &Selection<'_>) -> ChatFilter<'_> {
        let hider = self.hider(selection.hidden);
        let hidden = match selection.hidden.chats.is_empty() {
            true => Parties::default(),
            false => self.parties(|key| hider.hides(key), true),
        };
        ChatFilter {
            roster: self,
            people: selection.who.map(|who| self.people(who)),
            chats: selection.chat.map(|name| self.chats_called(name, &hidden)),
            unread: selection.unread,
            hider,
            hidden,
        }
    }

    /// Keeps the conversation that a message is in, on every service.
    pub fn sieve_around(&self, envelope: &Envelope, hidden: &Hidden) -> ChatFilter<'_> {
        let mut sieve = self.sieve(&Selection::all(hidden));
        match self.listed(envelope).next() {
            Some(Listed { keys, .. }) => {
                let mut chats = self.parties(|key| keys.iter().any(|own| own == key), true).chats;
                chats.extend(&envelope.chats);
                sieve.chats = Some(chats);
            }
            None => sieve.people = Some(self.parties(|key| Some(key) == self.key_of(envelope.handle), false)),
        }
        sieve
    }

    pub fn hides(&self, handle: &str, hidden: &Hidden) -> bool {
        self.hider(hidden).hides(&self.key(handle))
    }

    pub fn identifiers_of(&self, folded_name: &str) -> Vec<String> {
        let wanted = normalized_name(folded_name);
        let is_named = |listed: &&Listed| {
            [&listed.folded_name, &listed.chat.identifier, &listed.chat.guid]
                .iter()
                .any(|name| !name.is_empty() && normalized_name(name) == wanted)
        };
        let named = self.chats.values().filter(is_named);
        named.map(|listed| listed.chat.identifier.clone()).collect()
    }

    fn hider(&self, hidden: &Hidden) -> Hider {
        let names = &hidden.chats;
        let mut keys: HashSet<String> = names.iter().map(|name| self.key(name)).collect();
        for Listed { chat, keys: own, .. } in self.chats.values().filter(|_| !names.is_empty()) {
            if !chat.display_name.is_empty() && names.contains(&chat.display_name)
                || names.contains(&chat.guid)
            {
                keys.extend(own.iter().cloned());
            }
        }
        Hider { keys, numbers: names.iter().filter(|name| is_number(name)).map(str::to_owned).collect() }
    }

    fn people(&self, who: Who<'_>) -> Parties {
        match who {
            Who::Handles(handles) => {
                let keys: HashSet<String> = handles.iter().map(|handle| self.key(handle)).collect();
                let unplaced: Vec<&String> =
                    keys.iter().filter(|key| is_number(key) && !key.starts_with('+')).collect();
                let is_theirs = |key: &str| {
                    keys.contains(key) || unplaced.iter().any(|number| could_be_national(number, key))
                };
                self.parties(is_theirs, false)
            }
            Who::Typed(typed) => {
                let key = self.key(typed);
                // A whole number or address is one person, however many longer ones contain it.
                let is_whole = match key.split_once('@') {
                    Some((user, host)) => !user.is_empty() && host.contains('.'),
                    None => key.starts_with('+'),
                };
                let is_match = |other: &str| {
                    other == key
                        || !is_whole
                            && (other.contains(&key) || is_number(&key) && could_be_national(&key, other))
                };
                self.parties(is_match, false)
            }
        }
    }

    /// By identifier or whole name or, failing that, by a part of the name.
    fn chats_called(&self, name: &str, hidden: &Parties) -> HashSet<i64> {
        let (folded, key) = (fold(name.trim()), self.key(name));
        let visible = |test: &dyn Fn(&Listed) -> bool| -> HashSet<i64> {
            let found = self.chats.iter().filter(|(id, listed)| !hidden.chats.contains(id) && test(listed));
            found.map(|(id, _)| *id).collect()
        };
        let exact = visible(&|listed| {
            listed.folded_name == folded || listed.keys.contains(&key) || listed.chat.guid == name
        });
        if exact.is_empty() { visible(&|listed| listed.folded_name.contains(&folded)) } else { exact }
    }

    fn parties(&self, is_wanted: impl Fn(&str) -> bool, with_groups: bool) -> Parties {
        let is_wanted_chat = |listed: &Listed| {
            (with_groups || !listed.chat.is_group) && listed.keys.iter().any(|key| is_wanted(key))
        };
        Parties {
            handles: self
                .handles
                .iter()
                .filter(|(_, handle)| is_wanted(&handle.key))
                .map(|(id, _)| *id)
                .collect(),
            chats: self
                .chats
                .iter()
                .filter(|(_, listed)| is_wanted_chat(listed))
                .map(|(id, _)| *id)
                .collect(),
        }
    }

    fn listed(&self, envelope: &Envelope) -> impl Iterator<Item = &Listed> {
        envelope.chats.iter().filter_map(|id| self.chats.get(id))
    }

    fn key(&self, name: &str) -> String {
        fold(&self.region.handle_key(name).unwrap_or_default())
    }
}

impl Hider {
    fn hides(&self, key: &str) -> bool {
        // The region may be unset or wrong for a number without a country code, and a slip must hide more.
        self.keys.contains(key) || self.numbers.iter().any(|number| could_be_national(number, key))
    }
}

impl ChatFilter<'_> {
    pub fn keeps(&self, envelope: &Envelope) -> bool {
        let is_in = |chats: &HashSet<i64>| envelope.chats.iter().any(|chat| chats.contains(chat));
        let is_in_group = || self.roster.listed(envelope).any(|listed| listed.chat.is_group);
        // In a group, the handle on what the owner sent is just one of its members.
        let involves = |people: &Parties| {
            is_in(&people.chats)
                || people.handles.contains(&envelope.handle) && !(envelope.is_from_me && is_in_group())
        };
        self.unread.is_none_or(|unread| unread == envelope.is_unread)
            && self.chats.as_ref().is_none_or(is_in)
            && self.people.as_ref().is_none_or(involves)
            && self.shows(envelope)
    }

    /// Hiding a one-to-one chat leaves what that person wrote in groups.
    pub fn shows(&self, envelope: &Envelope) -> bool {
        let is_hidden = envelope.chats.iter().any(|chat| self.hidden.chats.contains(chat))
            || envelope.room.as_ref().is_some_and(|room| self.hider.hides(&self.roster.key(room)))
            || self.hidden.handles.contains(&envelope.handle)
                && !self.roster.listed(envelope).any(|listed| listed.chat.is_group);
        !is_hidden
    }
}
