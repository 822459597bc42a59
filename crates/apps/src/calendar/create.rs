//! `calendar_create_event`, and the fields that an update shares with it.

use homeport_core::Result;
use homeport_core::calendar::{Availability, NewEvent};
use homeport_core::time::{TypedDate, zone_named};
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Calendar;
use super::overlaps::Overlaps;
use super::row::EventRow;
use super::times::GivenTimes;
use crate::agenda::alarms::{self, TimeAlarm};
use crate::agenda::fields;
use crate::agenda::recurrence::GivenRule;

pub struct CreateEvent;

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    title: String,
    /// yyyy-MM-ddTHH:mm, or yyyy-MM-dd for an all-day event.
    start: TypedDate,
    #[serde(flatten)]
    fields: EventFields,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EventFields {
    /// For an all-day event, its last day.
    pub end: Option<String>,
    pub all_day: Option<bool>,
    /// A calendar's title.
    pub calendar: Option<String>,
    pub calendar_id: Option<String>,
    pub location: Option<String>,
    pub notes: Option<String>,
    pub url: Option<String>,
    /// IANA name; also reads times that have no offset.
    pub time_zone: Option<String>,
    pub availability: Option<GivenAvailability>,
    pub recurrence: Option<GivenRule>,
    /// The whole set.
    pub alarms: Option<Vec<TimeAlarm>>,
}

impl EventFields {
    pub fn zone(&self) -> Result<Option<TimeZone>> {
        self.time_zone
            .as_deref()
            .map(zone_named)
            .transpose()
            .map_err(|error| error.context("Invalid `timeZone`"))
    }

    pub fn times<'a>(&self, start: Option<TypedDate>, zone: &'a TimeZone) -> Result<GivenTimes<'a>> {
        Ok(GivenTimes { start, end: fields::date("end", self.end.as_deref())?, all_day: self.all_day, zone })
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum GivenAvailability {
    Busy,
    Free,
    Tentative,
    Unavailable,
}

impl From<GivenAvailability> for Availability {
    fn from(given: GivenAvailability) -> Self {
        match given {
            GivenAvailability::Busy => Availability::Busy,
            GivenAvailability::Free => Availability::Free,
            GivenAvailability::Tentative => Availability::Tentative,
            GivenAvailability::Unavailable => Availability::Unavailable,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Created {
    created: EventRow,
    #[serde(flatten)]
    overlaps: Overlaps,
}

impl Tool for CreateEvent {
    const NAME: &'static str = "calendar_create_event";
    const DESCRIPTION: &'static str = "Create an event or a repeating series, by default an hour long and in the \
        default calendar. Reports what it overlaps. Invites nobody.";
    const APP: Option<AppId> = Some(Calendar::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS;
    type Args = Args;
    type Output = Created;

    fn run(call: &Call<'_>, Args { title, start, fields: given }: Args) -> Result<Created> {
        let given_zone = given.zone()?;
        let zone = given_zone.as_ref().unwrap_or(call.zone());
        let (start, end) = given.times(Some(start), zone)?.for_new_event(start)?;
        let view = call.view::<Calendar>()?;
        let event = NewEvent {
            calendar_id: view
                .calendars
                .destination(given.calendar.as_deref(), given.calendar_id.as_deref())?
                .id
                .clone(),
            title: fields::title(title)?,
            start,
            end,
            time_zone: given_zone
                .as_ref()
                .filter(|_| !start.is_day())
                .and_then(TimeZone::iana_name)
                .map(Into::into),
            location: fields::edited(&fields::text("location", given.location)?, None),
            notes: fields::edited(&fields::text("notes", given.notes)?, None),
            url: fields::edited(&fields::url(given.url)?, None),
            availability: given.availability.map(Into::into),
            recurrence: given.recurrence.map(|rule| rule.checked(call, start, zone)).transpose()?,
            alarms: alarms::checked(given.alarms.unwrap_or_default(), &(), zone)?,
        };
        let created = view.create(&event)?;
        call.audit("id", created.event.id.as_str());
        Ok(Created { created: view.row(&created), overlaps: Overlaps::of(&view, &created, true) })
    }
}
