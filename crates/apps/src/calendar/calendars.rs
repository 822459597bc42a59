//! `calendar_calendars`.

use homeport_core::Result;
use homeport_core::collection::Collection;
use homeport_core::time::Window;
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use jiff::ToSpan;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Calendar, CalendarView};
use crate::agenda::actions::{self, CollectionRow};
use crate::agenda::invitations::{Effect, People, WouldNotify};

pub struct Calendars;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    action: Option<Action>,
    /// For create.
    name: Option<String>,
    /// For create: #RRGGBB.
    color: Option<String>,
    /// For delete: its title.
    calendar: Option<String>,
    calendar_id: Option<String>,
    #[serde(default)]
    confirm_delete: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    List,
    Create,
    Delete,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Output {
    Listed {
        calendars: Vec<CollectionRow>,
    },
    Created {
        created: CollectionRow,
    },
    Preview {
        deleted: bool,
        would_delete: String,
        /// Occurrences from a year ago to a year ahead.
        events_within_a_year: usize,
        #[serde(flatten)]
        notice: WouldNotify,
    },
    Deleted {
        /// Its title; false in a preview.
        deleted: String,
        /// Whom the calendar server tells.
        notified: Option<Vec<String>>,
    },
}

impl Tool for Calendars {
    const NAME: &'static str = "calendar_calendars";
    const DESCRIPTION: &'static str = "List the calendars (default), create one, or delete one with all its events \
        (only a preview without confirmDelete).";
    const APP: Option<AppId> = Some(Calendar::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = Args;
    type Output = Output;

    fn scope(args: &Args) -> Scope {
        if args.action.is_none_or(|action| action == Action::List) { Scope::Read } else { Scope::Write }
    }

    fn run(
        call: &Call<'_>,
        Args { action, name, color, calendar, calendar_id, confirm_delete }: Args,
    ) -> Result<Output> {
        let given =
            [("name", &name), ("color", &color), ("calendar", &calendar), ("calendarId", &calendar_id)];
        let view = call.view::<Calendar>()?;
        match action.unwrap_or(Action::List) {
            Action::List => {
                actions::admit(call, "list", &[], &given)?;
                Ok(Output::Listed { calendars: view.calendars.all.iter().map(CollectionRow::of).collect() })
            }
            Action::Create => {
                actions::admit(call, "create", &["name", "color"], &given)?;
                Ok(Output::Created {
                    created: actions::create(&view.calendars, name.as_deref(), color.as_deref())?,
                })
            }
            Action::Delete => {
                actions::admit(call, "delete", &["calendar", "calendarId"], &given)?;
                call.audit("confirmed", confirm_delete);
                let calendar =
                    actions::required(&view.calendars, calendar.as_deref(), calendar_id.as_deref())?;
                delete(&view, calendar, confirm_delete)
            }
        }
    }
}

fn delete(view: &CalendarView<'_>, calendar: &Collection, confirmed: bool) -> Result<Output> {
    let CalendarView { call, calendars, .. } = view;
    calendars.check_mutable(calendar)?;
    calendars.check_nothing_hidden(calendar, false)?;
    let events = || view.events(|event| (event.calendar_id == calendar.id).then_some(()));
    let reached = || {
        calendars.reached(events()?.iter().map(|(event, ())| People::from(&***event)), Effect::Other, None)
    };
    if !confirmed {
        let today = call.now().to_zoned_datetime(call.zone().clone());
        let (start, end) =
            (today.saturating_sub(1.year()).timestamp(), today.saturating_add(1.year()).timestamp());
        let near = view.occurrences(&[&calendar.id], Window { start, end }, &|_| true)?;
        return Ok(Output::Preview {
            deleted: false,
            would_delete: calendar.title.clone(),
            events_within_a_year: near.len(),
            notice: WouldNotify::after(
                actions::deletion_message(calendars, calendar, "confirmDelete"),
                reached()?,
            ),
        });
    }
    calendars.delete(calendar, events()?.len(), reached)?;
    Ok(Output::Deleted { deleted: calendar.title.clone(), notified: call.notified() })
}
