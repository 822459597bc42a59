//! `calendar_query`.

use homeport_core::Result;
use homeport_core::source::App;
use homeport_core::time::TypedDate;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{FIELDS, occurrences, times, view};
use crate::call::Call;
use crate::paging::{Cursor, page};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::agenda::{Visible, fields};
use crate::tools::shape::{Fields, count, explain_phrase};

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
    fields: Fields,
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
        args.fields.check(FIELDS)?;
        let window = times::window(args.start, args.end, call.zone())?;
        let search = fields::search(args.search.as_deref())?;
        let calendars = Visible::calendars(call)?;
        let chosen = calendars.chosen(args.calendar.as_deref(), args.calendar_id.as_deref())?;
        let ids = chosen.map_or_else(|| calendars.ids(), |calendar| vec![&calendar.id]);
        let found = occurrences(call, &calendars, &ids, window, &|event| {
            search.as_ref().is_none_or(|search| search.matches(event.folded()))
        })?;
        let mut result = page("events", &found, args.limit, args.cursor, |one| {
            args.fields.of(view(one, &calendars, call.zone()))
        });
        explain_phrase(&mut result, args.search.as_deref());
        result["totalMatched"] = found.len().into();
        Ok(result)
    }
}
