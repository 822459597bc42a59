//! An event's properties other than its times, read into a record and written from a patch.

use homeport_core::calendar::{
    Availability, Event, EventPatch, EventStatus, Participant, ParticipantKind, ParticipantRole,
    ParticipantStatus,
};
use homeport_core::recurrence::Recurrence;

use super::alarms;
use super::clock::Clock;
use super::component::Component;
use super::draft::{agree, edit_text, modified};
use super::line::Line;
use super::schedule::Timing;
use super::zones::Zones;
use crate::library::Origin;

/// TRANSP knows only busy and free. Outlook's property is the one that other programs read for the rest.
const BUSY_STATUS: &str = "X-MICROSOFT-CDO-BUSYSTATUS";

/// What the parts of one item have in common.
pub struct Series<'a, 'text> {
    pub origin: &'a Origin<'a>,
    pub zones: &'a Zones<'text>,
    pub is_recurring: bool,
    pub recurrence: Option<Recurrence>,
}

pub fn read(part: &Component, timing: &Timing, series: &Series) -> Event {
    let (start, end) = timing.own_instance().moments();
    let participant = |line| participant(line, &series.origin.collection.owner_addresses);
    let statuses = [
        ("CONFIRMED", EventStatus::Confirmed),
        ("TENTATIVE", EventStatus::Tentative),
        ("CANCELLED", EventStatus::Canceled),
    ];
    Event {
        id: series.origin.id.to_owned(),
        calendar_id: series.origin.collection.id.clone(),
        title: part.text("SUMMARY").unwrap_or_default(),
        start,
        end,
        time_zone: match &timing.start.clock {
            Clock::Zoned(zone) => Some(zone.iana_name().unwrap_or(&zone.name).to_owned()),
            _ => None,
        },
        location: part.text("LOCATION"),
        notes: part.text("DESCRIPTION"),
        url: part.value("URL").map(str::to_owned),
        availability: availability(part),
        status: pick(part.value("STATUS").unwrap_or_default(), &statuses, EventStatus::None),
        is_recurring: series.is_recurring,
        recurrence: series.recurrence.clone(),
        alarms: alarms::read(part, series.zones),
        organizer: part.line("ORGANIZER").map(participant),
        attendees: part.all("ATTENDEE").map(participant).collect(),
        modified: modified(part).or(series.origin.modified),
    }
}

/// With `model`, a field changes only where the part had the model's value: one that was edited by hand stays.
pub fn write(part: &mut Component, patch: &EventPatch, model: Option<&Component>, zones: &Zones) {
    let title = patch.title.clone().into();
    for (name, edit) in [
        ("SUMMARY", &title),
        ("LOCATION", &patch.location),
        ("DESCRIPTION", &patch.notes),
        ("URL", &patch.url),
    ] {
        if model.is_none_or(|model| model.text(name) == part.text(name)) {
            edit_text(part, name, edit);
        }
    }
    if let Some(wanted) = patch.availability
        && model.is_none_or(|model| agree(model, part, &["TRANSP", BUSY_STATUS]))
    {
        set_availability(part, wanted);
    }
    if let Some(wanted) = &patch.alarms
        && model.is_none_or(|model| alarms::read(model, zones) == alarms::read(part, zones))
    {
        alarms::set(part, wanted, zones);
    }
}

fn availability(part: &Component) -> Availability {
    if part.has("TRANSP", "TRANSPARENT") {
        return Availability::Free;
    }
    let free = if part.line("TRANSP").is_some() { Availability::Busy } else { Availability::Free };
    let states = [("FREE", free), ("TENTATIVE", Availability::Tentative), ("OOF", Availability::Unavailable)];
    pick(part.value(BUSY_STATUS).unwrap_or_default(), &states, Availability::Busy)
}

fn set_availability(part: &mut Component, availability: Availability) {
    part.set_value("TRANSP", if availability == Availability::Free { "TRANSPARENT" } else { "OPAQUE" });
    match availability {
        Availability::Tentative => part.set_value(BUSY_STATUS, "TENTATIVE"),
        Availability::Unavailable => part.set_value(BUSY_STATUS, "OOF"),
        Availability::Free => part.rewrite(BUSY_STATUS, |line| Some(line.with_value("FREE"))),
        _ => part.rewrite(BUSY_STATUS, |line| Some(line.with_value("BUSY"))),
    }
}

pub fn participant(line: &Line, owner_addresses: &[String]) -> Participant {
    let mailto =
        line.value().split_at_checked(7).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("mailto:"));
    let email =
        mailto.map(|(_, address)| address.to_owned()).or_else(|| line.parameter("EMAIL").map(Into::into));
    let parameter = |name, default: &'static str| line.parameter(name).unwrap_or(default.into());
    let (role, status) =
        if line.is("ORGANIZER") { ("CHAIR", "ACCEPTED") } else { ("REQ-PARTICIPANT", "NEEDS-ACTION") };
    let roles = [
        ("REQ-PARTICIPANT", ParticipantRole::Required),
        ("OPT-PARTICIPANT", ParticipantRole::Optional),
        ("CHAIR", ParticipantRole::Chair),
        ("NON-PARTICIPANT", ParticipantRole::NonParticipant),
    ];
    let statuses = [
        ("NEEDS-ACTION", ParticipantStatus::Pending),
        ("ACCEPTED", ParticipantStatus::Accepted),
        ("DECLINED", ParticipantStatus::Declined),
        ("TENTATIVE", ParticipantStatus::Tentative),
        ("DELEGATED", ParticipantStatus::Delegated),
        ("COMPLETED", ParticipantStatus::Completed),
        ("IN-PROCESS", ParticipantStatus::InProcess),
    ];
    let kinds = [
        ("INDIVIDUAL", ParticipantKind::Person),
        ("ROOM", ParticipantKind::Room),
        ("RESOURCE", ParticipantKind::Resource),
        ("GROUP", ParticipantKind::Group),
    ];
    let name = line.parameter("CN").filter(|name| !name.is_empty());
    Participant {
        name: name.as_deref().or(email.as_deref()).unwrap_or(line.value()).to_owned(),
        is_current_user: (email.as_ref())
            .is_some_and(|email| owner_addresses.iter().any(|own| own.eq_ignore_ascii_case(email))),
        email,
        role: pick(&parameter("ROLE", role), &roles, ParticipantRole::Unknown),
        status: pick(&parameter("PARTSTAT", status), &statuses, ParticipantStatus::Unknown),
        kind: pick(&parameter("CUTYPE", "INDIVIDUAL"), &kinds, ParticipantKind::Unknown),
    }
}

fn pick<T: Copy>(word: &str, meanings: &[(&str, T)], otherwise: T) -> T {
    meanings
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(word))
        .map_or(otherwise, |&(_, meaning)| meaning)
}
