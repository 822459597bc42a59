//! The sources that a server is given.

use std::sync::Arc;

use homeport_core::calendar::CalendarSource;
use homeport_core::contacts::ContactSource;
use homeport_core::journal::Restore;
use homeport_core::language_model::LanguageModel;
use homeport_core::messages::{MessageSender, MessageSource};
use homeport_core::notes::NoteSource;
use homeport_core::recordings::{RecordingSource, Transcriber};
use homeport_core::reminders::ReminderSource;
use homeport_core::shortcuts::ShortcutSource;
use homeport_core::source::{App, Source, Status};
use homeport_core::{Error, Result};

/// A source that is not set up is the error that says how to set it up.
pub struct Sources {
    pub calendar: Result<Arc<dyn CalendarSource>>,
    pub reminders: Result<Arc<dyn ReminderSource>>,
    pub contacts: Result<Arc<dyn ContactSource>>,
    pub notes: Result<Arc<dyn NoteSource>>,
    pub messages: Result<Arc<dyn MessageSource>>,
    pub sender: Result<Arc<dyn MessageSender>>,
    pub recordings: Result<Arc<dyn RecordingSource>>,
    pub transcriber: Result<Arc<dyn Transcriber>>,
    pub language_model: Result<Arc<dyn LanguageModel>>,
    pub shortcuts: Result<Arc<dyn ShortcutSource>>,
    /// The state of things outside the sources, such as the signature and `tailscale serve`.
    pub system_checks: Box<dyn Fn() -> Vec<(&'static str, Status)> + Send + Sync>,
}

impl Default for Sources {
    fn default() -> Self {
        fn missing<T>() -> Result<T> {
            Err(Error::unavailable("No source is set up for this. Add one to config.toml."))
        }
        Self {
            calendar: missing(),
            reminders: missing(),
            contacts: missing(),
            notes: missing(),
            messages: missing(),
            sender: missing(),
            recordings: missing(),
            transcriber: missing(),
            language_model: missing(),
            shortcuts: missing(),
            system_checks: Box::new(Vec::new),
        }
    }
}

pub(crate) fn available<T: ?Sized>(source: &Result<Arc<T>>) -> Result<&T> {
    source.as_deref().map_err(Clone::clone)
}

impl Sources {
    /// Each source under its capability name, with the app that it serves. The language model serves several.
    pub(crate) fn all(&self) -> [(&'static str, Option<App>, Result<&dyn Source>); 10] {
        [
            ("calendar", Some(App::Calendar), available(&self.calendar).map(|source| source as _)),
            ("reminders", Some(App::Reminders), available(&self.reminders).map(|source| source as _)),
            ("contacts", Some(App::Contacts), available(&self.contacts).map(|source| source as _)),
            ("notes", Some(App::Notes), available(&self.notes).map(|source| source as _)),
            ("messages", Some(App::Messages), available(&self.messages).map(|source| source as _)),
            ("messagesSend", Some(App::Messages), available(&self.sender).map(|source| source as _)),
            ("voicememos", Some(App::VoiceMemos), available(&self.recordings).map(|source| source as _)),
            ("transcription", Some(App::VoiceMemos), available(&self.transcriber).map(|source| source as _)),
            ("localModel", None, available(&self.language_model).map(|source| source as _)),
            ("shortcuts", Some(App::Shortcuts), available(&self.shortcuts).map(|source| source as _)),
        ]
    }

    pub(crate) fn catch_up(&self, app: App) -> Result<()> {
        let of_app = self.all().into_iter().filter(|(_, serves, _)| *serves == Some(app));
        of_app.filter_map(|(_, _, source)| source.ok()).try_for_each(Source::catch_up)
    }

    pub(crate) fn restorer(&self, app: App) -> Result<&dyn Restore> {
        match app {
            App::Calendar => available(&self.calendar).map(|source| source as _),
            App::Reminders => available(&self.reminders).map(|source| source as _),
            App::Contacts => available(&self.contacts).map(|source| source as _),
            App::Notes => available(&self.notes).map(|source| source as _),
            App::Messages | App::VoiceMemos | App::Shortcuts => {
                Err(Error::invalid(format!("Nothing in {} can be undone.", app.name())))
            }
        }
    }
}
