//! `calendar_availability`.

use homeport_core::availability::{Clashes, DailyHours, blocks_time, free_stretches, time_taken};
use homeport_core::calendar::{Event, Occurrence, ParticipantStatus};
use homeport_core::collection::CollectionKind;
use homeport_core::source::App;
use homeport_core::time::{TypedDate, Window, render_instant};
use homeport_core::{Error, Result};
use jiff::civil::Time;
use jiff::{RoundMode, SignedDuration, TimestampRound, Unit};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{brief, occurrences, times};
use crate::call::Call;
use crate::paging::{Cursor, fitting, mark_cut};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::agenda::Visible;
use crate::tools::shape::count;

const MAX_DAYS: i64 = 732;
const EVENTS_NAMED: usize = 10;

pub struct FindAvailability;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    start: TypedDate,
    /// A plain date includes that day.
    end: TypedDate,
    /// The shortest free stretch worth listing.
    #[schemars(range(min = 1))]
    duration_minutes: Option<u32>,
    /// Titles or ids. Default: all.
    #[serde(default)]
    calendars: Vec<String>,
    /// HH:mm; only time after it is free, each day.
    day_start: Option<String>,
    /// HH:mm.
    day_end: Option<String>,
    #[serde(default = "count::<100>")]
    #[schemars(range(min = 1))]
    limit: usize,
    cursor: Option<Cursor>,
}

impl Tool for FindAvailability {
    const NAME: &'static str = "calendar_availability";
    const DESCRIPTION: &'static str = "Find free time and double bookings between two dates. Free, declined and \
        cancelled events block nothing.";
    const APP: Option<App> = Some(App::Calendar);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;

    fn run(call: &Call<'_>, args: Args) -> Result<Value> {
        let zone = call.zone();
        let window = times::window(args.start, args.end, zone)?;
        if window.end.duration_since(window.start).as_hours() / 24 > MAX_DAYS {
            return Err(Error::invalid("start and end are over two years apart. Ask for a shorter period."));
        }
        let hours = daily_hours(args.day_start.as_deref(), args.day_end.as_deref())?;
        let calendars = Visible::calendars(call)?;
        let named = args.calendars.iter().map(|name| Ok(calendars.named(name)?.id.as_str()));
        let named: Vec<&str> = named.collect::<Result<_>>()?;
        let mut ids = calendars.ids();
        ids.retain(|id| named.is_empty() || named.contains(id));
        let (events, busy) = busy_times(call, &calendars, &ids, window)?;

        let shortest = SignedDuration::from_mins(args.duration_minutes.unwrap_or(0).into());
        let free = free_stretches(still_to_come(window, args.start, call), hours, &busy, shortest, zone);
        let clashes = Clashes::among(&busy);
        let stretch =
            |start, end| json!({ "start": render_instant(start, zone), "end": render_instant(end, zone) });
        let conflict = |(one, other): (usize, usize)| {
            let mut conflict = stretch(busy[other].start, busy[one].end.min(busy[other].end));
            conflict["events"] = [one, other].map(|index| brief(&events[index], &calendars, zone)).into();
            conflict
        };

        // Both lists are paged side by side, so that one cursor serves them and the first page shows some of each.
        let (skipped, longest) = (args.cursor.unwrap_or_default().0, free.len().max(clashes.count()));
        let mut pairs = clashes.pairs(skipped);
        let rows = fitting((skipped..longest).take(args.limit).map(|index| {
            json!([free.get(index).map(|free| stretch(free.start, free.end)), pairs.next().map(conflict)])
        }));
        let column = |index: usize| {
            rows.iter().map(|row| &row[index]).filter(|cell| !cell.is_null()).collect::<Vec<_>>()
        };
        let mut result = json!({
            "free": column(0),
            "freeTotal": free.len(),
            "conflicts": column(1),
            "conflictsTotal": clashes.count(),
        });
        let whole_days: Vec<_> = events.iter().filter(|one| one.start.is_day()).collect();
        list_some(&mut result, "blockedAllDayBy", &whole_days, call, &calendars);
        if events.iter().any(|one| may_be_declined(&one.event, &calendars)) {
            call.warn(
                "A meeting that someone declined counts as busy, since its folder does not say who the owner is. \
                 The owner can set `addresses` under [calendar] in config.toml.",
            );
        }
        if skipped + rows.len() < longest {
            mark_cut(&mut result, (skipped + rows.len()).to_string());
        }
        Ok(result)
    }
}

/// The first few under `key`, with their total if there are more.
pub(super) fn list_some(
    result: &mut Value,
    key: &str,
    found: &[&Occurrence],
    call: &Call<'_>,
    calendars: &Visible,
) {
    if !found.is_empty() {
        result[key] = found.iter().take(EVENTS_NAMED).map(|one| brief(one, calendars, call.zone())).collect();
    }
    if found.len() > EVENTS_NAMED {
        result[format!("{key}Total")] = found.len().into();
    }
}

/// Today's date as the start means from now on, since nobody can book the hours that have passed.
fn still_to_come(window: Window, start: TypedDate, call: &Call<'_>) -> Window {
    let is_today = start == TypedDate::Day(call.zone().to_datetime(call.now()).date());
    let five_minutes = TimestampRound::new().smallest(Unit::Minute).increment(5).mode(RoundMode::Ceil);
    let soon = call.now().round(five_minutes).ok().filter(|_| is_today);
    Window { start: soon.map_or(window.start, |soon| soon.min(window.end)), ..window }
}

fn may_be_declined(event: &Event, calendars: &Visible) -> bool {
    event.attendees.iter().any(|attendee| attendee.status == ParticipantStatus::Declined)
        && !event.attendees.iter().chain(&event.organizer).any(|person| person.is_current_user)
        && calendars.get(&event.calendar_id).is_some_and(|calendar| calendar.kind == CollectionKind::Local)
}

/// The occurrences that take time, by start, and the time that each takes.
pub(super) fn busy_times(
    call: &Call<'_>,
    calendars: &Visible,
    ids: &[&str],
    window: Window,
) -> Result<(Vec<Occurrence>, Vec<Window>)> {
    let found = occurrences(call, calendars, ids, window, &|event| blocks_time(event))?;
    Ok(found.into_iter().filter_map(|one| time_taken(&one, call.zone()).map(|taken| (one, taken))).unzip())
}

fn daily_hours(start: Option<&str>, end: Option<&str>) -> Result<Option<DailyHours>> {
    let time = |name: &str, text: Option<&str>| match text.map(str::trim) {
        None | Some("24:00") => Ok(Time::midnight()),
        Some(text) => {
            Time::strptime("%H:%M", text).or_else(|_| Time::strptime("%H:%M:%S", text)).map_err(|_| {
                Error::invalid(format!(
                    "Invalid `{name}`: it must be a time of day on the 24-hour clock, such as 09:00."
                ))
            })
        }
    };
    let hours = DailyHours { start: time("dayStart", start)?, end: time("dayEnd", end)? };
    match (hours.start == hours.end, hours.start == Time::midnight()) {
        (true, true) => Ok(None),
        (true, false) => {
            Err(Error::invalid("dayStart and dayEnd are the same. Leave both out for whole days."))
        }
        (false, _) => Ok(Some(hours)),
    }
}
