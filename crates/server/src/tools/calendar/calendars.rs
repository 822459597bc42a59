//! `calendar_calendars`.

use homeport_core::Result;
use homeport_core::collection::Collection;
use homeport_core::source::App;
use homeport_core::time::Window;
use jiff::ToSpan;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{invitations, occurrences};
use crate::call::{Call, Subject};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::agenda::{Visible, actions};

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

impl Tool for Calendars {
    const NAME: &'static str = "calendar_calendars";
    const DESCRIPTION: &'static str = "List the calendars (default), create one, or delete one with all its events \
        (only a preview without confirmDelete).";
    const APP: Option<App> = Some(App::Calendar);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = Args;

    fn scope(args: &Args) -> Scope {
        if args.action.is_none_or(|action| action == Action::List) { Scope::Read } else { Scope::Write }
    }

    fn run(
        call: &Call<'_>,
        Args { action, name, color, calendar, calendar_id, confirm_delete }: Args,
    ) -> Result<Value> {
        let given =
            [("name", &name), ("color", &color), ("calendar", &calendar), ("calendarId", &calendar_id)];
        let calendars = Visible::calendars(call)?;
        match action.unwrap_or(Action::List) {
            Action::List => {
                actions::admit(call, "list", &[], &given)?;
                Ok(json!({ "calendars": calendars.all.iter().map(actions::view).collect::<Value>() }))
            }
            Action::Create => {
                actions::admit(call, "create", &["name", "color"], &given)?;
                actions::create(call, &calendars, name.as_deref(), color.as_deref())
            }
            Action::Delete => {
                actions::admit(call, "delete", &["calendar", "calendarId"], &given)?;
                call.audit("confirmed", confirm_delete);
                let calendar = actions::required(&calendars, calendar.as_deref(), calendar_id.as_deref())?;
                delete(call, &calendars, calendar, confirm_delete)
            }
        }
    }
}

fn delete(call: &Call<'_>, calendars: &Visible, calendar: &Collection, confirmed: bool) -> Result<Value> {
    actions::check_mutable(calendars, calendar)?;
    actions::check_nothing_hidden(call, calendar, false)?;
    let events = || -> Result<Vec<_>> {
        let all = call.calendar()?.events()?.items;
        Ok(all.iter().filter(|event| event.calendar_id == calendar.id).cloned().collect())
    };
    let reached = || match calendar.sends_invitations {
        true => Ok(invitations::others_in(events()?.iter().map(|event| &***event))),
        false => Ok(Vec::new()),
    };
    if !confirmed {
        let today = call.now().to_zoned_datetime(call.zone().clone());
        let (start, end) =
            (today.saturating_sub(1.year()).timestamp(), today.saturating_add(1.year()).timestamp());
        let near = occurrences(call, calendars, &[&calendar.id], Window { start, end }, &|_| true)?;
        let mut preview = json!({
            "deleted": false,
            "wouldDelete": calendar.title,
            "eventsWithinAYear": near.len(),
            "message": actions::deletion_message(call, calendars, calendar, "confirmDelete")?,
        });
        invitations::add_to_preview(&mut preview, reached()?);
        return Ok(preview);
    }
    let action = format!("delete the calendar {:?} and all its events", calendar.title);
    let subject =
        Subject { notifies: invitations::approve(call, &action, reached)?, ..actions::subject(calendar) };
    actions::delete(call, calendars, subject, events()?.len())
}
