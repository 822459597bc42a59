//! What can be written of an event, with all-day times as plain dates, and the setters that get it there.

use homeport_core::Result;
use homeport_core::alarm::Place;
use homeport_core::calendar::{
    Availability, Event, EventPatch, EventStatus, Participant, ParticipantKind, ParticipantRole,
    ParticipantStatus,
};
use homeport_core::source::Edit;
use homeport_core::time::{Moment, local_instant};
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::components::zone_or;
use crate::event_kit::{EventSetter, Item, StoredEvent, StoredParticipant, alarms, case, rules};
use crate::state;

const SECOND: SignedDuration = SignedDuration::from_secs(1);
const AVAILABILITIES: [Availability; 4] =
    [Availability::Busy, Availability::Free, Availability::Tentative, Availability::Unavailable];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Details {
    pub item: Item,
    pub start: Moment,
    /// Of an all-day event, the last day.
    pub end: Moment,
    pub zone: Option<String>,
    place: Option<Place>,
    /// `None` where the account has no such thing.
    availability: Option<i64>,
}

impl Details {
    /// An event that was just made and has nothing set.
    pub fn blank() -> Self {
        let unset = Moment::At(Timestamp::MIN);
        Self { item: Item::default(), start: unset, end: unset, zone: None, place: None, availability: None }
    }

    pub fn of(stored: &StoredEvent, mac_zone: &TimeZone) -> Self {
        let (start, end) = stored.times(mac_zone);
        Self {
            item: stored.item.clone().tidied(),
            start,
            end,
            zone: stored.zone.clone().filter(|_| !stored.is_all_day),
            place: stored.place.clone(),
            availability: Some(stored.availability).filter(|availability| *availability >= 0),
        }
    }

    /// `server_zone` is for an event that becomes timed without naming a zone.
    pub fn patched(&self, patch: &EventPatch, server_zone: &TimeZone, mac_zone: &TimeZone) -> Result<Self> {
        let mut wanted = self.clone();
        (wanted.start, wanted.end) = patch.times.unwrap_or((self.start, self.end));
        wanted.zone = match &patch.time_zone {
            _ if wanted.start.is_day() => None,
            Some(name) => Some(name.clone()),
            None if self.start.is_day() || *self == Self::blank() => {
                server_zone.iana_name().or(mac_zone.iana_name()).map(str::to_owned)
            }
            None => self.zone.clone(),
        };
        if let Some(availability) = patch.availability {
            wanted.availability =
                AVAILABILITIES.iter().position(|case| *case == availability).map(|at| at as i64);
        }
        if !patch.location.is_keep() {
            wanted.place = None;
        }
        let (zone, start) = (wanted.own_zone(mac_zone), wanted.local_start(mac_zone));
        let item = &mut wanted.item;
        item.calendar_id = patch.calendar_id.clone().unwrap_or(item.calendar_id.clone());
        item.title = patch.title.clone().unwrap_or(item.title.clone());
        patch.location.clone().apply(&mut item.location);
        patch.notes.clone().apply(&mut item.notes);
        patch.url.clone().apply(&mut item.url);
        if let Some(alarms) = &patch.alarms {
            alarms::replace(&mut item.alarms, alarms);
        }
        match &patch.recurrence {
            Edit::Set(recurrence) => item.rules = vec![rules::stored(recurrence, wanted.start, &zone)?],
            Edit::Clear => item.rules.clear(),
            Edit::Keep => {
                let former = self.local_start(mac_zone);
                for rule in item.rules.iter_mut().filter(|_| former != start) {
                    rule.follow(former.date(), start.date())?;
                    // The end moves along if it would otherwise drop or add a last occurrence.
                    let shift = |until| {
                        let last = self.own_zone(mac_zone).to_datetime(until);
                        let reaches = |start: DateTime| start.time() <= last.time();
                        if former.date() == start.date() && reaches(former) == reaches(start) {
                            return until;
                        }
                        local_instant(last.saturating_add(start.duration_since(former)), &zone)
                    };
                    rule.until = rule.until.map(shift);
                }
            }
        }
        wanted.item = wanted.item.tidied();
        Ok(wanted)
    }

    /// The occurrence that a series with these details has in `slot`, if nobody edited it.
    pub fn in_slot(&self, slot: Moment) -> Self {
        let end = match (self.start, self.end, slot) {
            (Moment::Day(start), Moment::Day(end), Moment::Day(day)) => {
                Moment::Day(day.saturating_add(end.duration_since(start)))
            }
            (Moment::At(start), Moment::At(end), Moment::At(instant)) => {
                Moment::At(instant.checked_add(end.duration_since(start)).unwrap_or(instant))
            }
            _ => slot,
        };
        Self { start: slot, end, ..self.clone().without_rules() }
    }

    pub fn without_rules(mut self) -> Self {
        self.item.rules.clear();
        self
    }

    /// In the order that EventKit needs: setting a zone clears all-day, and all-day rounds the dates.
    pub fn setters(&self, wanted: &Details, mac_zone: &TimeZone) -> Vec<EventSetter> {
        let is_all_day = wanted.start.is_day();
        let changes_kind = self.start.is_day() != is_all_day;
        let mut setters = Vec::new();
        if changes_kind {
            setters.push(EventSetter::AllDay(is_all_day));
        }
        let changes_zone = !is_all_day && (changes_kind || self.zone != wanted.zone);
        if changes_zone {
            setters.push(EventSetter::Zone(wanted.zone.clone()));
        }
        if changes_zone || (self.start, self.end) != (wanted.start, wanted.end) {
            let end = wanted.end.end(mac_zone);
            setters.push(EventSetter::Start(wanted.start.start(mac_zone)));
            setters.push(EventSetter::End(if is_all_day { end - SECOND } else { end }));
        }
        setters.extend(self.item.setters(&wanted.item).into_iter().map(EventSetter::Item));
        setters.extend(wanted.place.clone().filter(|_| self.place != wanted.place).map(EventSetter::Place));
        let availability = wanted.availability.filter(|_| self.availability != wanted.availability);
        setters.extend(availability.map(EventSetter::Availability));
        setters
    }

    /// EventKit can report success and ignore a change, such as making one all-day occurrence timed.
    pub fn expect_kept(&self, before: &Details, wanted: &Details) -> Result<()> {
        let mut fields = self.item.kept(&before.item, &wanted.item);
        fields.push(("start and end", (self.start, self.end) == (wanted.start, wanted.end)));
        let is_unasked = wanted.availability.is_none() || before.availability == wanted.availability;
        fields.push(("availability", is_unasked || self.availability == wanted.availability));
        state::expect_kept("Calendar", &fields)
    }

    fn own_zone(&self, mac_zone: &TimeZone) -> TimeZone {
        zone_or(self.zone.as_deref(), mac_zone)
    }

    fn local_start(&self, mac_zone: &TimeZone) -> DateTime {
        match self.start {
            Moment::Day(day) => day.to_datetime(Time::midnight()),
            Moment::At(instant) => self.own_zone(mac_zone).to_datetime(instant),
        }
    }
}

impl StoredEvent {
    /// An all-day event ends at 23:59:59 or, on older systems, the next midnight. A second earlier is its last day
    /// either way.
    pub(super) fn times(&self, mac_zone: &TimeZone) -> (Moment, Moment) {
        if !self.is_all_day {
            return (Moment::At(self.start), Moment::At(self.end));
        }
        let last = self.end.checked_sub(SECOND).unwrap_or(self.end).max(self.start);
        (day_of(self.start, mac_zone), day_of(last, mac_zone))
    }

    /// Its original start. That is a day in an all-day series and an instant in a timed one, even if this
    /// occurrence was changed to the other kind.
    pub(super) fn slot(&self, series_is_all_day: bool, mac_zone: &TimeZone) -> Moment {
        if series_is_all_day {
            day_of(self.occurrence_date, mac_zone)
        } else {
            Moment::At(self.occurrence_date)
        }
    }

    pub(super) fn repeats(&self) -> bool {
        !self.item.rules.is_empty()
    }

    pub(super) fn series_id(&self) -> &str {
        self.id.split_once("/RID=").map_or(&self.id, |(series, _)| series)
    }

    pub(super) fn shown(&self, mac_zone: &TimeZone) -> Event {
        use EventStatus::{Canceled, Confirmed, Tentative};
        let Details { item, start, end, zone, .. } = Details::of(self, mac_zone);
        Event {
            id: self.id.clone(),
            start,
            end,
            time_zone: zone,
            availability: case(&AVAILABILITIES, self.availability).unwrap_or(Availability::NotSupported),
            status: case(&[Confirmed, Tentative, Canceled], self.status - 1).unwrap_or(EventStatus::None),
            is_recurring: self.repeats(),
            recurrence: rules::shown(&item.rules, self.is_all_day, mac_zone),
            alarms: alarms::shown(&item.alarms),
            organizer: self.organizer.as_ref().map(participant),
            attendees: self.attendees.iter().map(participant).collect(),
            modified: self.modified,
            calendar_id: item.calendar_id,
            title: item.title,
            location: item.location,
            notes: item.notes,
            url: item.url,
        }
    }
}

fn day_of(instant: Timestamp, zone: &TimeZone) -> Moment {
    Moment::Day(Moment::At(instant).date(zone))
}

fn participant(stored: &StoredParticipant) -> Participant {
    use ParticipantKind::{Group, Person, Resource, Room};
    use ParticipantRole::{Chair, NonParticipant, Optional, Required};
    use ParticipantStatus::{Accepted, Completed, Declined, Delegated, InProcess, Pending, Tentative};
    let url = stored.url.as_deref().and_then(|url| url.split_once(':'));
    let email =
        url.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("mailto")).map(|(_, email)| email.to_owned());
    let statuses = [Pending, Accepted, Declined, Tentative, Delegated, Completed, InProcess];
    Participant {
        name: stored.name.clone().or(email.clone()).unwrap_or_default(),
        email,
        is_current_user: stored.is_current_user,
        role: case(&[Required, Optional, Chair, NonParticipant], stored.role - 1)
            .unwrap_or(ParticipantRole::Unknown),
        status: case(&statuses, stored.status - 1).unwrap_or(ParticipantStatus::Unknown),
        kind: case(&[Person, Room, Resource, Group], stored.kind - 1).unwrap_or(ParticipantKind::Unknown),
    }
}
