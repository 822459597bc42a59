//! Whether a past change may be shown or undone under today's policy.

use std::cell::OnceCell;
use std::collections::HashMap;

use homeport_core::collection::Collections;
use homeport_core::hidden::Names;
use homeport_core::source::App;

use crate::call::{Call, Subject};
use crate::state::journal::Change;

pub fn is_visible(call: &Call<'_>, change: &Change) -> bool {
    Places::new(call).show(change)
}

/// Looks each app's places up once, and only if something is hidden there.
pub struct Places<'a> {
    call: &'a Call<'a>,
    calendars: OnceCell<Option<HashMap<String, String>>>,
    lists: OnceCell<Option<HashMap<String, String>>>,
}

impl<'a> Places<'a> {
    pub fn new(call: &'a Call<'a>) -> Self {
        Self { call, calendars: OnceCell::new(), lists: OnceCell::new() }
    }

    pub fn show(&self, change: &Change) -> bool {
        let Ok(rights) = self.call.rights() else { return false };
        (change.steps.iter()).all(|step| {
            rights.require_app(step.app).is_ok()
                && step.subjects.iter().all(|subject| self.show_subject(step.app, subject))
        })
    }

    fn show_subject(&self, app: App, subject: &Subject) -> bool {
        let (call, hidden) = (self.call, self.call.hidden());
        let outside = |names: &Names,
                       titles: &OnceCell<Option<HashMap<String, String>>>,
                       source: &dyn Fn() -> Option<&'a dyn Collections>| {
            names.is_empty() || {
                let titles = titles.get_or_init(|| {
                    Some(
                        source()?
                            .collections()
                            .ok()?
                            .items
                            .into_iter()
                            .map(|collection| (collection.id, collection.title))
                            .collect(),
                    )
                });
                titles.as_ref().is_some_and(|titles| {
                    subject.places.iter().all(|id| {
                        !names.contains(id) && !titles.get(id).is_some_and(|title| names.contains(title))
                    })
                })
            }
        };
        !hidden.sealed.contains(&subject.id)
            && match app {
                App::Calendar => outside(&hidden.calendars, &self.calendars, &|| {
                    call.calendar().ok().map(|source| source as _)
                }),
                App::Reminders => {
                    outside(&hidden.lists, &self.lists, &|| call.reminders().ok().map(|source| source as _))
                }
                _ => true,
            }
    }
}
