//! `calendar_update_event`.

use homeport_core::calendar::{EventPatch, Target};
use homeport_core::source::{App, Edit};
use homeport_core::text::first_chars;
use homeport_core::time::TypedDate;
use homeport_core::{Error, Result};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::create::EventFields;
use super::overlaps::report_overlaps;
use super::series::{Part, Series, Span};
use super::times::carried_to_first;
use super::{invitations, subject, view};
use crate::call::Call;
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::agenda::alarms::{AlarmEdits, TimeAlarm};
use crate::tools::agenda::{Visible, fields, recurrence};
use crate::tools::shape::without_empty;

pub struct UpdateEvent;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    id: String,
    /// Default: thisEvent.
    span: Option<Span>,
    /// Which occurrence of a series, from calendar_query.
    occurrence_date: Option<TypedDate>,
    title: Option<String>,
    /// Of the occurrence named, else of the first. Without end, the length is kept.
    start: Option<TypedDate>,
    #[serde(flatten)]
    fields: EventFields,
    #[serde(default)]
    clear_recurrence: bool,
    #[serde(flatten)]
    alarm_edits: AlarmEdits<TimeAlarm>,
}

impl Tool for UpdateEvent {
    const NAME: &'static str = "calendar_update_event";
    const DESCRIPTION: &'static str = "Change or move an event. Only what is named changes; an empty text clears. \
        A series needs occurrenceDate (span thisEvent or futureEvents) or span allEvents.";
    const APP: Option<App> = Some(App::Calendar);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = Args;

    fn run(call: &Call<'_>, args: Args) -> Result<Value> {
        let calendars = Visible::calendars(call)?;
        let series = Series::for_writing(call, &calendars, &args.id)?;
        let means_series = args.occurrence_date.is_none() && args.names_only_rule_or_alarms();
        let span = args.span.unwrap_or(if means_series { Span::All } else { Span::This });
        let part = series.part(span, args.occurrence_date)?;
        let patch = args.into_patch(call, &calendars, &series, &part)?;

        let only_alarms = patch == EventPatch { alarms: patch.alarms.clone(), ..EventPatch::default() };
        let notified = match only_alarms {
            true => Vec::new(),
            false => {
                let (event, changes) =
                    (part.described(call.zone()), described(&patch, &calendars, call.zone()));
                invitations::approve(call, &format!("change {event} to have {changes}"), || {
                    invitations::reached_by(call, &calendars, &part, patch.calendar_id.as_deref())
                })?
            }
        };
        let (source, event) = (call.calendar()?, &series.first.event);
        let mut subject = subject(&part.occurrence.event, notified.clone());
        subject.places.extend(patch.calendar_id.clone());
        let updated = call.write(App::Calendar, subject, |journal| {
            source.update_event(&event.id, part.target, &patch, journal)
        })?;
        calendars.pass_on(call, &updated.warnings);

        let mut result = without_empty(json!({
            "updated": view(&updated.items, &calendars, call.zone()),
            "span": event.is_recurring.then_some(span),
            "notified": notified,
        }));
        if patch.times.is_some() || patch.availability.is_some() || matches!(patch.recurrence, Edit::Set(_)) {
            report_overlaps(
                call,
                &calendars,
                &updated.items,
                !matches!(part.target, Target::This(_)),
                &mut result,
            );
        }
        Ok(result)
    }
}

impl Args {
    fn names_only_rule_or_alarms(&self) -> bool {
        let EventFields {
            end,
            all_day,
            calendar,
            calendar_id,
            location,
            notes,
            url,
            time_zone,
            availability,
            ..
        } = &self.fields;
        [&self.title, end, calendar, calendar_id, location, notes, url, time_zone]
            .iter()
            .all(|text| text.is_none())
            && self.start.is_none()
            && all_day.is_none()
            && availability.is_none()
    }

    fn into_patch(
        self,
        call: &Call<'_>,
        calendars: &Visible,
        series: &Series<'_>,
        part: &Part,
    ) -> Result<EventPatch> {
        let (given, occurrence) = (self.fields, &part.occurrence);
        let given_zone = given.zone()?;
        let reading_zone = given_zone.as_ref().unwrap_or(call.zone());
        let series_zone = given_zone.clone().unwrap_or_else(|| series.own_zone());

        let old_times = (occurrence.start, occurrence.end);
        let mut times = given.times(self.start, reading_zone)?.replacing(old_times)?;
        if self.occurrence_date.is_none() {
            series.check_means_first(times)?;
        }
        let (moves, base) =
            (times != old_times, if part.target == Target::Whole { &series.first } else { occurrence });
        if base.original_start != occurrence.original_start {
            times = carried_to_first(base.start, occurrence.start, times, &series_zone);
        }
        let start = if moves { times.0 } else { base.start };
        if start.is_day() && given_zone.is_some() && self.start.is_none() && given.all_day.is_none() {
            return Err(Error::invalid(
                "An all-day event has no time zone. Give start with a time of day too.",
            ));
        }
        let destination = calendars.chosen(given.calendar.as_deref(), given.calendar_id.as_deref())?;
        let names_place_or_time =
            destination.is_some() || self.start.is_some() || given.end.is_some() || given.all_day.is_some();
        let destination = destination.filter(|calendar| calendar.id != occurrence.event.calendar_id);
        let rule = given.recurrence.map(|rule| rule.checked(call, start, &series_zone)).transpose()?;
        let alarms = self.alarm_edits.apply(given.alarms, &base.event.alarms, call, reading_zone)?;

        let patch = EventPatch {
            calendar_id: destination
                .map(|to| calendars.writable(&to.id))
                .transpose()?
                .map(|to| to.id.clone()),
            title: self.title.map(fields::title).transpose()?,
            times: moves.then_some(times),
            time_zone: given_zone
                .as_ref()
                .filter(|_| !start.is_day())
                .and_then(TimeZone::iana_name)
                .map(Into::into),
            location: fields::text("location", given.location)?,
            notes: fields::text("notes", given.notes)?,
            url: fields::url(given.url)?,
            availability: given.availability.map(Into::into),
            recurrence: if self.clear_recurrence { Edit::Clear } else { rule.into() },
            alarms: alarms.map(|edited| edited.alarms),
        };
        if patch == EventPatch::default() && !names_place_or_time {
            return Err(Error::invalid(
                "Nothing to change. Give at least one field, such as title or start.",
            ));
        }
        if matches!(part.target, Target::This(_))
            && (patch.calendar_id.is_some() || !patch.recurrence.is_keep())
        {
            return Err(Error::invalid(
                "One occurrence cannot have a calendar or recurrence of its own. Use span futureEvents or allEvents.",
            ));
        }
        Ok(patch)
    }
}

/// What the attendees would be sent, for the owner to read. It is JSON, so that no text can pass for the question.
fn described(patch: &EventPatch, calendars: &Visible, zone: &TimeZone) -> Value {
    const SHOWN_CHARS: usize = 2_000;
    let shown = |text: &str| match text.chars().count().saturating_sub(SHOWN_CHARS) {
        0 => text.to_owned(),
        more => format!("{}… and {more} more characters", first_chars(text, SHOWN_CHARS)),
    };
    let text = |edit: &Edit<String>| {
        (!edit.is_keep()).then(|| shown(&fields::edited(edit, None).unwrap_or_default()))
    };
    without_empty(json!({
        "calendar": patch.calendar_id.as_deref().map(|id| calendars.title_of(id)),
        "title": patch.title.as_deref().map(shown),
        "start": patch.times.map(|(start, _)| start.render(zone)),
        "end": patch.times.map(|(_, end)| end.render(zone)),
        "timeZone": patch.time_zone,
        "location": text(&patch.location),
        "notes": text(&patch.notes),
        "url": text(&patch.url),
        "availability": patch.availability,
        "recurrence": match &patch.recurrence {
            Edit::Keep => Value::Null,
            Edit::Clear => "none".into(),
            Edit::Set(rule) => recurrence::view(rule, zone),
        },
    }))
}
