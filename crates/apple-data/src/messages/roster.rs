//! Who is in which chat, and which conversations a caller asked for and may see.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use homeport_core::messages::{Chat, Concealed, Selection, Who};
use homeport_core::names::Names;
use homeport_core::phone::{Region, could_be_national, is_number, without_filter_suffix};
use homeport_core::text::fold_name;

/// Every handle and chat, by row id.
#[derive(Debug, Default)]
pub struct Roster {
    region: Region,
    handles: HashMap<i64, Handle>,
    chats: HashMap<i64, ChatEntry>,
    /// Made on first need, once all are added.
    listed: OnceLock<Arc<[Arc<Chat>]>>,
}

/// Everything that a message is filtered by, apart from its date and text. Many messages share one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Envelope {
    /// Usually one, but there may be none or several.
    pub chats: Vec<i64>,
    /// For a row that is linked to no chat, the group that it names itself. Used only to hide the row.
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
struct ChatEntry {
    chat: Arc<Chat>,
    folded_name: String,
    /// The key of its identifier and, in a one-to-one chat, of the other person. One conversation has a chat for
    /// each service, and these are what they share.
    keys: Vec<String>,
}

/// Handles and chats by row id.
#[derive(Debug, Default)]
pub struct RowIds {
    pub handles: HashSet<i64>,
    pub chats: HashSet<i64>,
}

/// The handle keys of hidden conversations.
struct HiddenKeys {
    keys: HashSet<String>,
    /// As the policy spells them, for those that lack a country code.
    numbers: Vec<String>,
}

/// A selection's conditions on envelopes, worked out once.
pub struct ChatFilter<'a> {
    roster: &'a Roster,
    hidden_keys: HiddenKeys,
    hidden: RowIds,
    pub people: Option<RowIds>,
    pub chats: Option<HashSet<i64>>,
    pub unread: Option<bool>,
}

impl Roster {
    pub fn new(region: Region) -> Self {
        Self { region, ..Self::default() }
    }

    pub fn add_handle(&mut self, id: i64, address: &str) {
        self.handles
            .insert(id, Handle { address: without_filter_suffix(address).into(), key: self.key(address) });
    }

    pub fn add_chat(&mut self, id: i64, mut chat: Chat) {
        chat.identifier = without_filter_suffix(&chat.identifier).to_owned();
        let others = chat.participants.iter().filter(|_| !chat.is_group).map(AsRef::as_ref);
        let mut keys: Vec<String> =
            others.chain([chat.identifier.as_str()]).map(|name| self.key(name)).collect();
        keys.retain(|key| !key.is_empty());
        keys.dedup();
        self.chats.insert(
            id,
            ChatEntry { folded_name: fold_name(chat.display_name.trim()), chat: Arc::new(chat), keys },
        );
    }

    pub fn address(&self, handle: i64) -> Option<Arc<str>> {
        self.handles.get(&handle).map(|handle| handle.address.clone())
    }

    /// Equal for one address on different services.
    pub fn key_of(&self, handle: i64) -> Option<&str> {
        self.handles.get(&handle).map(|handle| handle.key.as_str())
    }

    pub fn chat_of(&self, envelope: &Envelope) -> Option<&Arc<Chat>> {
        self.chats_of(envelope).next().map(|entry| &entry.chat)
    }

    /// The sender of a received message, or the recipient of one sent to a single person.
    pub fn other_party(&self, envelope: &Envelope) -> Option<Arc<str>> {
        match self.chat_of(envelope) {
            Some(chat) if chat.is_group => self.address(envelope.handle).filter(|_| !envelope.is_from_me),
            chat => self.address(envelope.handle).or_else(|| chat?.participants.first().cloned()),
        }
    }

    pub fn filter(&self, selection: &Selection<'_>) -> ChatFilter<'_> {
        let hidden_keys = self.hidden_keys(selection.hidden);
        let hidden = match selection.hidden.chats.is_empty() {
            true => RowIds::default(),
            false => self.row_ids(|key| hidden_keys.contains(key), true),
        };
        ChatFilter {
            roster: self,
            people: selection.who.map(|who| self.people(who)),
            chats: selection.chat.map(|name| self.chats_called(name, &hidden)),
            unread: selection.unread,
            hidden_keys,
            hidden,
        }
    }

    /// Keeps the conversation that a message is in, on every service.
    pub fn filter_around(&self, envelope: &Envelope, hidden: &Concealed) -> ChatFilter<'_> {
        let mut filter = self.filter(&Selection::all(hidden));
        match self.chats_of(envelope).next() {
            Some(ChatEntry { keys, .. }) => {
                let mut chats = self.row_ids(|key| keys.iter().any(|own| own == key), true).chats;
                chats.extend(&envelope.chats);
                filter.chats = Some(chats);
            }
            None => {
                filter.people = Some(self.row_ids(|key| Some(key) == self.key_of(envelope.handle), false))
            }
        }
        filter
    }

    pub fn hides(&self, handle: &str, hidden: &Concealed) -> bool {
        self.hidden_keys(hidden).contains(&self.key(handle))
    }

    pub fn chats(&self) -> Arc<[Arc<Chat>]> {
        let list = || self.chats.values().map(|entry| Arc::clone(&entry.chat)).collect();
        Arc::clone(self.listed.get_or_init(list))
    }

    fn hidden_keys(&self, hidden: &Concealed) -> HiddenKeys {
        let names: Names = hidden.chats.iter().map(without_filter_suffix).collect();
        let mut keys: HashSet<String> = names.iter().map(|name| self.key(name)).collect();
        for ChatEntry { chat, folded_name, keys: own } in self.chats.values().filter(|_| !names.is_empty()) {
            if !folded_name.is_empty() && names.contains(without_filter_suffix(folded_name))
                || names.contains(without_filter_suffix(&chat.guid))
            {
                keys.extend(own.iter().cloned());
            }
        }
        HiddenKeys { keys, numbers: names.iter().filter(|name| is_number(name)).map(str::to_owned).collect() }
    }

    fn people(&self, who: Who<'_>) -> RowIds {
        match who {
            Who::Handles(handles) => {
                let keys: HashSet<String> = handles.iter().map(|handle| self.key(handle)).collect();
                let national: Vec<&String> =
                    keys.iter().filter(|key| is_number(key) && !key.starts_with('+')).collect();
                let is_theirs = |key: &str| {
                    keys.contains(key) || national.iter().any(|number| could_be_national(number, key))
                };
                self.row_ids(is_theirs, false)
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
                self.row_ids(is_match, false)
            }
        }
    }

    /// By identifier or whole name or, failing that, by a part of the name.
    fn chats_called(&self, name: &str, hidden: &RowIds) -> HashSet<i64> {
        let (folded, key) = (fold_name(name.trim()), self.key(name));
        let visible = |test: &dyn Fn(&ChatEntry) -> bool| -> HashSet<i64> {
            let found = self.chats.iter().filter(|(id, entry)| !hidden.chats.contains(id) && test(entry));
            found.map(|(id, _)| *id).collect()
        };
        let exact = visible(&|entry| {
            entry.folded_name == folded
                || entry.keys.contains(&key)
                || without_filter_suffix(&entry.chat.guid) == without_filter_suffix(name)
        });
        if exact.is_empty() { visible(&|entry| entry.folded_name.contains(&folded)) } else { exact }
    }

    fn row_ids(&self, is_wanted: impl Fn(&str) -> bool, with_groups: bool) -> RowIds {
        let is_wanted_chat = |entry: &ChatEntry| {
            (with_groups || !entry.chat.is_group) && entry.keys.iter().any(|key| is_wanted(key))
        };
        RowIds {
            handles: self
                .handles
                .iter()
                .filter(|(_, handle)| is_wanted(&handle.key))
                .map(|(id, _)| *id)
                .collect(),
            chats: self.chats.iter().filter(|(_, entry)| is_wanted_chat(entry)).map(|(id, _)| *id).collect(),
        }
    }

    fn chats_of(&self, envelope: &Envelope) -> impl Iterator<Item = &ChatEntry> {
        envelope.chats.iter().filter_map(|id| self.chats.get(id))
    }

    fn key(&self, name: &str) -> String {
        fold_name(&self.region.handle_key(name).unwrap_or_default())
    }
}

impl HiddenKeys {
    fn contains(&self, key: &str) -> bool {
        // The region may be unset or wrong for a number without a country code, and a mistake must hide more, not less.
        self.keys.contains(key) || self.numbers.iter().any(|number| could_be_national(number, key))
    }
}

impl ChatFilter<'_> {
    pub fn keeps(&self, envelope: &Envelope) -> bool {
        let is_in = |chats: &HashSet<i64>| envelope.chats.iter().any(|chat| chats.contains(chat));
        let is_in_group = || self.roster.chats_of(envelope).any(|entry| entry.chat.is_group);
        // In a group, the handle on what the owner sent is just one of its members.
        let involves = |people: &RowIds| {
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
            || envelope.room.as_ref().is_some_and(|room| self.hidden_keys.contains(&self.roster.key(room)))
            || self.hidden.handles.contains(&envelope.handle)
                && !self.roster.chats_of(envelope).any(|entry| entry.chat.is_group);
        !is_hidden
    }
}
