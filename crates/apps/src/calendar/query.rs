//! `calendar_query`.

use homeport_core::Result;
use homeport_core::time::TypedDate;
use homeport_gate::arguments::count;
use homeport_gate::paging::{Cursor, Page, page};
use homeport_gate::results::{Fields, Json};
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::row::EventRow;
use super::{Calendar, times};
use crate::agenda::fields;

pub struct QueryEvents;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    /// yyyy-MM-dd or yyyy-MM-ddTHH:mm.
    start: TypedDate,
    /// A plain date includes that day.
    end: TypedDate,
    /// A calendar's title. Default: all calendars.
    calendar: Option<String>,
    calendar_id: Option<String>,
    /// A phrase in the title, location or notes.
    search: Option<String>,
    /// 0 returns only the counts.
    #[serde(default = "count::<200>")]
    limit: usize,
    cursor: Option<Cursor>,
    #[serde(default)]
    fields: Fields<EventRow>,
}

#[derive(Serialize, JsonSchema)]
pub struct Events {
    events: Vec<Json<EventRow>>,
    #[serde(flatten)]
    page: Page,
}

impl Tool for QueryEvents {
    const NAME: &'static str = "calendar_query";
    const DESCRIPTION: &'static str = "List the events between two dates, one row per occurrence, by start. \
        For one day, give the same date twice.";
    const APP: Option<AppId> = Some(Calendar::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;
    type Output = Events;

    fn run(call: &Call<'_>, args: Args) -> Result<Events> {
        let window = times::window(args.start, args.end, call.zone())?;
        let search = fields::search(args.search.as_deref())?;
        let view = call.view::<Calendar>()?;
        let chosen = view.calendars.chosen(args.calendar.as_deref(), args.calendar_id.as_deref())?;
        let found = view.occurrences(chosen.map(|calendar| &*calendar.id).as_slice(), window, &|event| {
            search.as_ref().is_none_or(|search| search.matches(event.folded()))
        })?;
        let (events, mut page) = page(&found, args.limit, args.cursor, |one| args.fields.of(view.row(one)));
        page.explain_phrase(args.search.as_deref());
        Ok(Events { events, page })
    }
}
