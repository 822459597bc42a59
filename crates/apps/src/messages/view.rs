//! The sources of Messages, and the conversations that one caller may see and write to.

use std::sync::Arc;

use homeport_core::cache::{ByAddress, Cache};
use homeport_core::contacts::{Contact, ContactSource};
use homeport_core::journal::Restore;
use homeport_core::messages::{
    Chat, Concealed, Delivery, Latest, Message, MessageSender, MessageSource, Position, Selection,
};
use homeport_core::search::Relevance;
use homeport_core::source::{Configured, Listing, Shared, available};
use homeport_core::{Error, OrLog, Result, phone};
use homeport_gate::hiding::{Places, Restrictions};
use homeport_gate::search::{Hits, Person, Search};
use homeport_gate::{
    Access, AllowedRecipient, App, AppId, Call, Capability, Entry, PolicyKey, Quota, Subject, View,
    not_enrolled,
};
use homeport_system::sha256_hex;
use jiff::SignedDuration;

use super::places::{CARD, places};
use super::search::{self, MessageDetails, MessagesAbout};
use crate::contacts::Contacts;

const HISTORY_DAYS: &str = "messageHistoryDays";
const SHOW_CODES: &str = "showOneTimeCodes";

pub struct Messages {
    source: Configured<dyn MessageSource>,
    sender: Configured<dyn MessageSender>,
    /// Only for what a name in the policy stands for.
    contacts: Configured<dyn ContactSource>,
    places: Cache<PlaceInputs, Arc<Places>>,
}

/// The chats and the cards, as far as they can be read, and whether that is all of them.
type PlaceInputs = (Option<ByAddress<[Arc<Chat>]>>, Option<ByAddress<[Shared<Contact>]>>, bool);

impl Messages {
    pub fn new(
        source: Configured<dyn MessageSource>,
        sender: Configured<dyn MessageSender>,
        contacts: Configured<dyn ContactSource>,
    ) -> Self {
        Self { source, sender, contacts, places: Cache::default() }
    }
}

impl App for Messages {
    const ID: AppId = AppId("messages");
    const TOOLS: &[Entry] = super::TOOLS;
    const POLICY_KEYS: &[PolicyKey] = &[
        PolicyKey::Places { noun: "chat", hidden: "chats", write_only: None, named_by: &[Contacts::ID] },
        PolicyKey::Limit(HISTORY_DAYS),
        PolicyKey::Flag(SHOW_CODES),
    ];
    const IN_SEARCH: bool = true;
    const IN_OVERVIEW: bool = true;
    type View<'a> = MessagesView<'a>;

    fn view<'a>(&'a self, call: &'a Call<'a>, restrictions: Restrictions) -> Result<MessagesView<'a>> {
        if restrictions.unresolved().any(|name| !name.contains('@') && !phone::is_number(name)) {
            // A failure of Messages itself says more.
            available(&self.source)?.chats()?;
            return Err(Error::unavailable(
                "The policy hides a chat by a name that may be a contact's, and Contacts cannot be read in full, so \
                 no message is shown. The owner can run `homeport doctor`, or hide the chat by its number.",
            ));
        }
        let rights = call.rights()?;
        let days_ago =
            |days: u32| call.now().checked_sub(SignedDuration::from_hours(i64::from(days) * 24)).ok();
        let concealed = Concealed {
            chats: restrictions.names_and_ids().filter(|id| !id.starts_with(CARD)).collect(),
            messages_since: rights.limit(HISTORY_DAYS).and_then(days_ago),
            show_one_time_codes: rights.policy.flag(SHOW_CODES),
        };
        Ok(MessagesView { call, app: self, concealed })
    }

    /// A card must be recorded while Messages cannot be read, and a group while Contacts cannot.
    fn places(&self) -> Result<Arc<Places>> {
        let chats = available(&self.source).and_then(|source| source.chats()).or_log("listing chats");
        let cards = available(&self.contacts).and_then(|source| source.contacts()).or_log("listing contacts");
        let is_whole = |cards: &Listing<_>| cards.warnings.iter().all(|warning| warning.place.is_none());
        let is_complete = chats.is_some() && cards.as_ref().is_some_and(is_whole);
        let cards = cards.map(|cards| cards.items);
        let inputs = (chats.as_ref().map(ByAddress::of), cards.as_ref().map(ByAddress::of), is_complete);
        Ok(self.places.get(inputs, || {
            let places = places(chats.as_deref().unwrap_or_default(), cards.as_deref().unwrap_or_default());
            Arc::new(if is_complete { places } else { places.incomplete() })
        }))
    }

    fn capabilities(&self) -> Vec<Capability<'_>> {
        vec![
            Capability { name: "messages", source: available(&self.source).map(|source| source as _) },
            Capability { name: "messagesSend", source: available(&self.sender).map(|source| source as _) },
        ]
    }

    fn restorer(&self) -> Option<Result<&dyn Restore>> {
        None
    }

    fn unreadable(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// A number hides its chat in any format.
    fn hides_by_other_means(&self, entry: &str) -> Result<bool> {
        let source = available(&self.source)?;
        let total = |concealed| Ok::<_, Error>(source.latest(&Selection::all(&concealed), None, 1)?.total);
        Ok(total(Concealed { chats: [entry].into_iter().collect(), ..Concealed::default() })?
            < total(Concealed::default())?)
    }

    fn format_1_sets(name: &str) -> Vec<String> {
        vec![format!("hidden chat {}", sha256_hex(name))]
    }
}

pub struct MessagesView<'a> {
    pub call: &'a Call<'a>,
    app: &'a Messages,
    concealed: Concealed,
}

impl MessagesView<'_> {
    /// Every message that the caller may see, to be narrowed.
    pub fn all(&self) -> Selection<'_> {
        Selection::all(&self.concealed)
    }

    /// The newest `limit` matches that come before a position, newest first.
    pub fn latest(&self, selection: Selection<'_>, before: Option<Position>, limit: usize) -> Result<Latest> {
        self.source()?.latest(&Selection { hidden: &self.concealed, ..selection }, before, limit)
    }

    /// By relevance and then recency. With an empty query, the messages last written or edited in the window.
    pub fn best(&self, selection: Selection<'_>, limit: usize) -> Result<Vec<(Relevance, Message)>> {
        self.source()?.best(&Selection { hidden: &self.concealed, ..selection }, limit)
    }

    /// A message amid its neighbours. Never empty.
    pub fn around(&self, id: i64, limit: usize) -> Result<Vec<Message>> {
        let messages = self.source()?.around(id, limit, &self.concealed)?;
        if messages.is_empty() {
            return Err(Error::not_found(format!(
                "No message has the id {id}. Find it again with messages_query."
            )));
        }
        Ok(messages)
    }

    /// A hidden chat cannot be written to, and is refused in the same words as a stranger.
    pub fn check_not_hidden(&self, to: &AllowedRecipient) -> Result<()> {
        if !self.concealed.chats.is_empty() && self.source()?.hides(to.handle(), &self.concealed)? {
            return Err(not_enrolled(Some(to.handle())));
        }
        Ok(())
    }

    /// Sends the text, once. Returns a function that says what has become of it, if that can be known.
    pub fn send<'s>(
        &'s self,
        to: &'s AllowedRecipient,
        body: &'s str,
    ) -> Result<Option<impl Fn() -> Option<Delivery> + 's>> {
        self.check_not_hidden(to)?;
        let sender = available(&self.app.sender).map_err(|missing| {
            let message = format!("Not sent. {missing}");
            missing.reworded(message)
        })?;
        // Sending needs no access to the database; without it, the outcome just stays unknown.
        let before =
            self.source().and_then(|source| Ok((source, source.end()?))).or_log("preparing to watch a send");
        self.call.check_cancelled()?;
        self.call.spend(Quota::Sends, 1)?;
        self.call.act_once(|| sender.send(to.handle(), body))?;
        // The message is already on its way, so a failed look must not turn into an error that invites a retry.
        Ok(before.map(|(source, end)| {
            move || source.delivery(end, to.handle(), body).or_log("watching a send")?
        }))
    }

    fn source(&self) -> Result<&dyn MessageSource> {
        available(&self.app.source)
    }
}

impl<'a> View<'a> for MessagesView<'a> {
    type Details = MessageDetails;
    type Overview = MessagesAbout;

    fn search(self, search: &'a Search<'a>) -> Result<Hits<'a, MessageDetails>> {
        search::hits(&self, search)
    }

    fn overview(self, person: &Person, limit: usize) -> Result<MessagesAbout> {
        search::about(&self, person, limit)
    }

    /// The journal holds nothing of this app.
    fn access(&self, _: &Subject) -> Access {
        Access::Hidden
    }

    fn check_undo(&self, _: &Subject) -> Result<()> {
        Ok(())
    }
}
