//! All that a tool is given: the sources that its caller may use, what is hidden from them, and the ways to write,
//! to ask the owner and to report.

mod owner;
mod writes;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use homeport_core::calendar::CalendarSource;
use homeport_core::contacts::ContactSource;
use homeport_core::hidden::Hidden;
use homeport_core::language_model::LanguageModel;
use homeport_core::messages::MessageSource;
use homeport_core::notes::NoteSource;
use homeport_core::recordings::{RecordingSource, Transcriber};
use homeport_core::reminders::ReminderSource;
use homeport_core::shortcuts::ShortcutSource;
use homeport_core::source::App;
use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use owner::AllowedRecipient;
pub use owner::{not_enrolled, shell_word};
use serde_json::{Map, Value};

use crate::caller::{Caller, Client};
pub(crate) use crate::policy::Quota;
use crate::policy::Rights;
use crate::server::{Server, Settings};
use crate::sources::available;
pub use crate::state::journal::Subject;

const SEALED: &str = "sealed";
const WARNINGS_SHOWN: usize = 10;

pub struct Call<'a> {
    pub(crate) server: &'a Server,
    pub caller: &'a Caller,
    pub tool: &'static str,
    /// For progress and cancellation. Unlike the call, it can be shared with other threads.
    pub client: &'a dyn Client,
    now: Timestamp,
    rights: Result<Rights>,
    hidden: OnceCell<(Hidden, Result<()>)>,
    writes: writes::Writes,
    warnings: RefCell<Vec<String>>,
    audit_extras: RefCell<Map<String, Value>>,
    audit_always: Cell<bool>,
    forbidden: Cell<bool>,
    is_long: AtomicBool,
}

/// For tools.
impl<'a> Call<'a> {
    pub fn calendar(&self) -> Result<&'a dyn CalendarSource> {
        self.source(App::Calendar, &self.server.sources.calendar)
    }

    pub fn reminders(&self) -> Result<&'a dyn ReminderSource> {
        self.filter().1.clone()?;
        self.source(App::Reminders, &self.server.sources.reminders)
    }

    pub fn contacts(&self) -> Result<&'a dyn ContactSource> {
        self.source(App::Contacts, &self.server.sources.contacts)
    }

    pub fn notes(&self) -> Result<&'a dyn NoteSource> {
        self.filter().1.clone()?;
        self.source(App::Notes, &self.server.sources.notes)
    }

    pub fn messages(&self) -> Result<&'a dyn MessageSource> {
        self.source(App::Messages, &self.server.sources.messages)
    }

    /// The only way to send: a function that takes the text.
    pub fn sender_to(&self, recipient: &AllowedRecipient) -> Result<impl Fn(&str) -> Result<()>> {
        let sender = self.source(App::Messages, &self.server.sources.sender)?;
        Ok(|body: &str| sender.send(recipient.handle(), body))
    }

    pub fn recordings(&self) -> Result<&'a dyn RecordingSource> {
        self.source(App::VoiceMemos, &self.server.sources.recordings)
    }

    pub fn transcriber(&self) -> Result<&'a dyn Transcriber> {
        self.source(App::VoiceMemos, &self.server.sources.transcriber)
    }

    pub fn shortcuts(&self) -> Result<&'a dyn ShortcutSource> {
        self.source(App::Shortcuts, &self.server.sources.shortcuts)
    }

    pub fn language_model(&self) -> Result<&'a dyn LanguageModel> {
        available(&self.server.sources.language_model)
    }

    fn source<T: ?Sized>(&self, app: App, source: &'a Result<Arc<T>>) -> Result<&'a T> {
        self.rights()?.require_app(app)?;
        self.recover_once(app);
        available(source)
    }

    pub fn hidden(&self) -> &Hidden {
        &self.filter().0
    }

    /// With the error, if the sealed ids cannot be read: the apps that they belong to are then refused.
    fn filter(&self) -> &(Hidden, Result<()>) {
        self.hidden.get_or_init(|| {
            let mut hidden = self.rights.as_ref().map(|rights| rights.hidden(self.now)).unwrap_or_default();
            let read = self.remembered(SEALED).map(|sealed| hidden.sealed.clone_from(&sealed));
            (hidden, read)
        })
    }

    pub fn settings(&self) -> &'a Settings {
        &self.server.settings
    }

    pub fn zone(&self) -> &'a TimeZone {
        &self.server.settings.zone
    }

    /// When the call began.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// The one value of this type that lives as long as the server, for caches. Every caller shares it.
    pub fn kept<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.server.kept()
    }

    /// A named set of ids that survives restarts.
    pub fn remembered(&self, set: &str) -> Result<Arc<HashSet<String>>> {
        Ok(self.server.state.summary()?.remembered.get(set).cloned().unwrap_or_default())
    }

    /// Writes to disk only if some are new.
    pub fn remember<'i>(&self, set: &str, ids: impl IntoIterator<Item = &'i str>) -> Result<()> {
        let known = self.remembered(set)?;
        let new: Vec<&str> = ids.into_iter().filter(|id| !known.contains(*id)).collect();
        if new.is_empty() { Ok(()) } else { self.server.state.remember(set, &new, true) }
    }

    /// Hides a note or reminder from every later call, for good.
    pub fn seal(&self, id: &str) -> Result<()> {
        self.remember(SEALED, [id])
    }

    /// Before anything slow. Later calls on stdio go ahead, and the app's write lock is let go until the next write.
    pub fn let_others_pass(&self) {
        self.unlock();
        self.is_long.store(true, Ordering::Relaxed);
        self.client.let_others_pass();
    }

    /// Whether the client gave up, or the daemon is stopping and this call is a long one. A closure, so that it can
    /// be handed to a source.
    pub fn cancellation(&self) -> impl Fn() -> bool + Sync {
        let (client, server, is_long) = (self.client, self.server, &self.is_long);
        move || client.is_cancelled() || (server.is_stopping() && is_long.load(Ordering::Relaxed))
    }

    pub fn check_cancelled(&self) -> Result<()> {
        if self.cancellation()() { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Adds to the result's `warnings`.
    pub fn warn(&self, text: impl Into<String>) {
        self.warnings.borrow_mut().push(text.into());
    }

    /// Adds a field to the audit line: an id, a count, a flag or a collection's name, never content.
    pub fn audit(&self, key: &str, value: impl Into<Value>) {
        let (value, hidden) = (value.into(), self.hidden());
        let names = [
            &hidden.calendars,
            &hidden.lists,
            &hidden.chats,
            &hidden.note_folders,
            &hidden.write_only_note_folders,
        ];
        let value = match value.as_str() {
            Some(text) if names.iter().any(|names| names.contains(text)) => return,
            Some(text) => first_chars(text, 200).into(),
            None if value.is_null() => return,
            None => value,
        };
        self.audit_extras.borrow_mut().insert(key.to_owned(), value);
    }
}

/// For the gate.
impl<'a> Call<'a> {
    pub(crate) fn new(
        server: &'a Server,
        caller: &'a Caller,
        tool: &'static str,
        client: &'a dyn Client,
    ) -> Self {
        Self {
            server,
            caller,
            tool,
            client,
            now: Timestamp::now(),
            rights: server.policy.rights_of(caller),
            hidden: OnceCell::new(),
            writes: writes::Writes::default(),
            warnings: RefCell::default(),
            audit_extras: RefCell::default(),
            audit_always: Cell::new(true),
            forbidden: Cell::new(false),
            is_long: AtomicBool::new(false),
        }
    }

    pub(crate) fn rights(&self) -> Result<&Rights> {
        self.rights.as_ref().map_err(Clone::clone)
    }

    pub(crate) fn authorise(&self, check: impl FnOnce(&Rights) -> Result<()>) -> Result<()> {
        self.rights().and_then(check).inspect_err(|_| self.forbidden.set(true))
    }

    pub(crate) fn was_forbidden(&self) -> bool {
        self.forbidden.get()
    }

    pub(crate) fn attach_warnings(&self, result: &mut Value) {
        let mut seen = HashSet::new();
        let mut warnings = self.warnings.take();
        warnings.retain(|warning| seen.insert(warning.clone()));
        let mut shown: Vec<String> = warnings
            .iter()
            .take(WARNINGS_SHOWN)
            .map(|warning| first_chars(warning, 300).to_owned())
            .collect();
        if warnings.len() > WARNINGS_SHOWN {
            shown.push(format!("There are {} more warnings.", warnings.len() - WARNINGS_SHOWN));
        }
        if !shown.is_empty() {
            result["warnings"] = shown.into();
        }
    }

    pub(crate) fn audit_only_if_acted(&self) {
        self.audit_always.set(false);
    }

    /// `None` if the call leaves no audit line.
    pub(crate) fn into_audit_extras(self) -> Option<Map<String, Value>> {
        (self.audit_always.get() || self.has_acted()).then(|| self.audit_extras.take())
    }
}
