//! `calendar_query`.

use homeport_core::Result;
use homeport_core::source::App;
use homeport_core::time::TypedDate;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{occurrences, times, view};
use crate::call::Call;
use crate::paging::{Cursor, page};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::agenda::{Visible, fields};
use crate::tools::shape::count;

pub struct QueryEvents;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    /// yyyy-MM-dd or yyyy-MM-ddTHH:mm, local unless it has an offset.
    start: TypedDate,
    /// A plain date includes that day.
    end: TypedDate,
    /// A calendar's title. Default: all calendars.
    calendar: Option<String>,
    calendar_id: Option<String>,
    /// Text in the title, location or notes.
    search: Option<String>,
    /// 0 returns only the counts.
    #[serde(default = "count::<200>")]
    limit: usize,
    cursor: Option<Cursor>,
}

impl Tool for QueryEvents {
    const NAME: &'static str = "calendar_query";
    const DESCRIPTION: &'static str = "List the events between two dates, one row per occurrence, by start. \
        For one day, give the same date twice.";
    const APP: Option<App> = Some(App::Calendar);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;

    fn run(call: &Call<'_>, args: Args) -> Result<Value> {
        let window = times::window(args.start, args.end, call.zone())?;
        let search = fields::search(args.search.as_deref())?;
        let calendars = Visible::calendars(call)?;
        let chosen = calendars.chosen(args.calendar.as_deref(), args.calendar_id.as_deref())?;
        let ids = chosen.map_or_else(|| calendars.ids(), |calendar| vec![&calendar.id]);
        let found = occurrences(call, &calendars, &ids, window, &|event| {
            search.as_ref().is_none_or(|search| search.matches(event.folded()))
        })?;
        let mut result =
            page("events", &found, args.limit, args.cursor, |one| view(one, &calendars, call.zone()));
        result["totalMatched"] = found.len().into();
        Ok(result)
    }
}
