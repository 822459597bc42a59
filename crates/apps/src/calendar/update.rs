//! `calendar_update_event`.

use homeport_core::calendar::{EventPatch, Target};
use homeport_core::source::Edit;
use homeport_core::time::TypedDate;
use homeport_core::{Error, Result};
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Calendar;
use super::create::EventFields;
use super::overlaps::Overlaps;
use super::row::EventRow;
use super::series::{Part, Series, Span};
use super::times::carried_to_first;
use crate::agenda::alarms::{AlarmEdits, TimeAlarm};
use crate::agenda::{CollectionsView, fields};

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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Updated {
    updated: EventRow,
    /// Of a series.
    span: Option<Span>,
    /// Whom the calendar server tells.
    notified: Option<Vec<String>>,
    #[serde(flatten)]
    overlaps: Overlaps,
}

impl Tool for UpdateEvent {
    const NAME: &'static str = "calendar_update_event";
    const DESCRIPTION: &'static str = "Change or move an event. Only what is named changes; an empty text clears. \
        A series needs occurrenceDate (span thisEvent or futureEvents) or span allEvents.";
    const APP: Option<AppId> = Some(Calendar::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = Args;
    type Output = Updated;

    fn run(call: &Call<'_>, args: Args) -> Result<Updated> {
        let view = call.view::<Calendar>()?;
        let series = Series::for_writing(&view, &args.id)?;
        let means_series = args.occurrence_date.is_none() && args.names_only_rule_or_alarms();
        let span = args.span.unwrap_or(if means_series { Span::All } else { Span::This });
        let part = series.part(span, args.occurrence_date)?;
        let patch = args.into_patch(call, &view.calendars, &series, &part)?;

        let updated = view.update(&part, &patch)?;
        let may_clash =
            patch.times.is_some() || patch.availability.is_some() || matches!(patch.recurrence, Edit::Set(_));
        let is_series = !matches!(part.target, Target::This(_));
        Ok(Updated {
            updated: view.row(&updated),
            span: series.first.event.is_recurring.then_some(span),
            notified: call.notified(),
            overlaps: if may_clash { Overlaps::of(&view, &updated, is_series) } else { Overlaps::default() },
        })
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
        calendars: &CollectionsView<'_>,
        series: &Series<'_>,
        part: &Part,
    ) -> Result<EventPatch> {
        let (given, occurrence) = (self.fields, &part.occurrence);
        let given_zone = given.zone()?;
        let reading_zone = given_zone.as_ref().unwrap_or(call.zone());
        let series_zone = given_zone.clone().unwrap_or_else(|| series.own_zone());

        let old_times = (occurrence.start, occurrence.end);
        let mut times = given.times(self.start, reading_zone)?.replacing(old_times).map_err(|error| {
            match call.may_read() {
                true => error,
                // The message may quote the stored start.
                false => error.reworded("These times do not fit the event. Give both start and end."),
            }
        })?;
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
        let alarms = self.alarm_edits.apply(given.alarms, &base.event.alarms, call, &(), reading_zone)?;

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
