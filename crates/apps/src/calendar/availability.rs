//! `calendar_availability`.

use homeport_core::calendar::{Event, Occurrence, ParticipantStatus};
use homeport_core::collection::{Collection, CollectionKind};
use homeport_core::time::{TypedDate, Window, render_instant};
use homeport_core::{Error, Result};
use homeport_gate::arguments::count;
use homeport_gate::paging::{self, Cursor, More, PAGE_CHARS};
use homeport_gate::results::list;
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use jiff::civil::Time;
use jiff::{RoundMode, SignedDuration, TimestampRound, Unit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::free_time::{Clashes, DailyHours, blocks_time, free_stretches, time_taken};
use super::row::EventBrief;
use super::{Calendar, CalendarView, times};
use crate::agenda::CollectionsView;

const MAX_DAYS: i64 = 732;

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
    /// Titles or ids. Default: all that count as busy.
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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FreeTime {
    free: Vec<Stretch>,
    free_total: usize,
    /// Times when two events overlap.
    conflicts: Vec<Conflict>,
    conflicts_total: usize,
    /// The first ten all-day events that take time.
    blocked_all_day_by: Option<Vec<EventBrief>>,
    blocked_all_day_by_total: Option<usize>,
    /// Calendars that their account says do not make the owner busy. Name one in `calendars` to count it.
    calendars_not_counted: Option<Vec<String>>,
    #[serde(flatten)]
    more: More,
}

#[derive(Serialize, JsonSchema)]
struct Stretch {
    start: String,
    end: String,
}

#[derive(Serialize, JsonSchema)]
struct Conflict {
    #[serde(flatten)]
    during: Stretch,
    events: [EventBrief; 2],
}

impl Tool for FindAvailability {
    const NAME: &'static str = "calendar_availability";
    const DESCRIPTION: &'static str = "Find free time and double bookings between two dates. Free, declined and \
        cancelled events block nothing.";
    const APP: Option<AppId> = Some(Calendar::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;
    type Output = FreeTime;

    fn run(call: &Call<'_>, args: Args) -> Result<FreeTime> {
        let zone = call.zone();
        let window = times::window(args.start, args.end, zone)?;
        if window.end.duration_since(window.start).as_hours() / 24 > MAX_DAYS {
            return Err(Error::invalid("start and end are over two years apart. Ask for a shorter period."));
        }
        let hours = daily_hours(args.day_start.as_deref(), args.day_end.as_deref())?;
        let view = call.view::<Calendar>()?;
        let named = args.calendars.iter().map(|name| Ok(view.calendars.named(name)?.id.as_str()));
        let named: Vec<&str> = named.collect::<Result<_>>()?;
        let is_counted = |calendar: &Collection| match named.is_empty() {
            true => !calendar.is_transparent,
            false => named.contains(&calendar.id.as_str()),
        };
        let (events, busy) = busy_times(&view, is_counted, window)?;
        let not_counted =
            view.calendars.all.iter().filter(|calendar| named.is_empty() && !is_counted(calendar));

        let shortest = SignedDuration::from_mins(args.duration_minutes.unwrap_or(0).into());
        let free = free_stretches(still_to_come(window, args.start, call), hours, &busy, shortest, zone);
        let clashes = Clashes::among(&busy);
        let stretch =
            |start, end| Stretch { start: render_instant(start, zone), end: render_instant(end, zone) };
        let conflict = |(one, other): (usize, usize)| Conflict {
            during: stretch(busy[other].start, busy[one].end.min(busy[other].end)),
            events: [one, other].map(|index| view.brief(&events[index])),
        };

        // Both lists are paged side by side, so that one cursor serves them and the first page shows some of each.
        let (skipped, longest) = (args.cursor.unwrap_or_default().0, free.len().max(clashes.count()));
        let mut pairs = clashes.pairs(skipped);
        let (mut rows, mut used) = (Vec::new(), 0);
        for index in (skipped..longest).take(args.limit) {
            let row = (free.get(index).map(|free| stretch(free.start, free.end)), pairs.next().map(conflict));
            used += paging::size(&row) + 1;
            if used > PAGE_CHARS && !rows.is_empty() {
                break;
            }
            rows.push(row);
        }
        let end = skipped + rows.len();
        let (stretches, conflicts): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let whole_days: Vec<_> = events.iter().filter(|one| one.start.is_day()).collect();
        let (blocked_all_day_by, blocked_all_day_by_total) = view.first_briefs(&whole_days);
        if events.iter().any(|one| may_be_declined(&one.event, &view.calendars)) {
            call.warn(
                "A meeting that someone declined counts as busy, since its folder does not say who the owner is. \
                 The owner can set `addresses` under [calendar] in config.toml.",
            );
        }
        Ok(FreeTime {
            free: stretches.into_iter().flatten().collect(),
            free_total: free.len(),
            calendars_not_counted: list(not_counted.map(|calendar| calendar.title.clone())),
            conflicts: conflicts.into_iter().flatten().collect(),
            conflicts_total: clashes.count(),
            blocked_all_day_by,
            blocked_all_day_by_total,
            more: More::after((end < longest).then_some(end)),
        })
    }
}

/// Today's date as the start means from now on, since nobody can book the hours that have passed.
fn still_to_come(window: Window, start: TypedDate, call: &Call<'_>) -> Window {
    let is_today = start == TypedDate::Day(call.zone().to_datetime(call.now()).date());
    let five_minutes = TimestampRound::new().smallest(Unit::Minute).increment(5).mode(RoundMode::Ceil);
    let soon = call.now().round(five_minutes).ok().filter(|_| is_today);
    Window { start: soon.map_or(window.start, |soon| soon.min(window.end)), ..window }
}

fn may_be_declined(event: &Event, calendars: &CollectionsView<'_>) -> bool {
    event.attendees.iter().any(|attendee| attendee.status == ParticipantStatus::Declined)
        && !event.attendees.iter().chain(&event.organizer).any(|person| person.is_current_user)
        && calendars.get(&event.calendar_id).is_some_and(|calendar| calendar.kind == CollectionKind::Local)
}

/// The occurrences that take time, by start, and the time that each takes.
pub(super) fn busy_times(
    view: &CalendarView<'_>,
    is_counted: impl Fn(&Collection) -> bool,
    window: Window,
) -> Result<(Vec<Occurrence>, Vec<Window>)> {
    let counted: Vec<_> =
        view.calendars.all.iter().filter(|it| is_counted(it)).map(|it| it.id.as_str()).collect();
    // With no calendar named, this would look in all.
    let found = view.occurrences(&counted, window, &|event| !counted.is_empty() && blocks_time(event))?;
    Ok(found
        .into_iter()
        .filter_map(|one| time_taken(&one, view.call.zone()).map(|taken| (one, taken)))
        .unzip())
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
