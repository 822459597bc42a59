//! VALARM, with alarms at a place in both Apple's form and that of RFC 9074.

use homeport_core::alarm::{Alarm, Place, Proximity};

use super::clock::{Clock, Length, Point, Stamp, format_offset, timestamp, utc_text};
use super::component::Component;
use super::line::Line;
use super::schedule::Timing;
use super::zones::Zones;

/// The long-past time that Apple gives an alarm that no time sets off.
const NO_TIME: &str = "19760401T005545Z";
const DEFAULT_RADIUS: f64 = 100.0;

/// Offsets count from an event's start and from a to-do's due time, whichever edge the stored alarm names.
pub fn read(part: &Component, zones: &Zones) -> Vec<Alarm> {
    if part.children().next().is_none() {
        return Vec::new();
    }
    let edges = Edges::of(part, zones);
    part.children().filter_map(|child| read_one(child, edges, zones)).collect()
}

/// Leaves alone the alarms that are wanted already, and those that are never shown.
pub fn set(part: &mut Component, wanted: &[Alarm], zones: &Zones) {
    let edges = Edges::of(part, zones);
    let mut missing = wanted.to_vec();
    part.retain_children(|child| {
        read_one(child, edges, zones).is_none_or(|alarm| {
            missing.retain(|other| *other != alarm);
            wanted.contains(&alarm)
        })
    });
    for alarm in &missing {
        part.add_child(write(alarm, part.is("VTODO")));
    }
}

/// Moves the alarms that are set for an instant by so much on a wall clock.
pub fn shift(part: &mut Component, seconds: i64, clock: &Clock, zones: &Zones) {
    let clock = if let Clock::Days(home) = clock { &Clock::Floating(home.clone()) } else { clock };
    for child in part.children_mut() {
        if let Some(Alarm::Absolute(instant)) = read_one(child, Edges::default(), zones) {
            let moved = Stamp::utc(clock.point(clock.wall(Point(instant.as_second())) + seconds).0);
            child.rewrite("TRIGGER", |line| Some(moved.onto(line)));
        }
    }
}

/// How far a part's start and end are from where its offsets count.
#[derive(Clone, Copy, Default)]
struct Edges {
    start: i64,
    end: i64,
}

impl Edges {
    fn of(part: &Component, zones: &Zones) -> Edges {
        let length =
            Timing::read(part, zones).ok().flatten().map_or(0, |timing| timing.length.nominal_seconds());
        if part.is("VTODO") { Edges { start: -length, end: 0 } } else { Edges { start: 0, end: length } }
    }
}

fn read_one(alarm: &Component, edges: Edges, zones: &Zones) -> Option<Alarm> {
    let is_snooze = alarm.all("RELATED-TO").any(|line| line.has_parameter("RELTYPE", "SNOOZE"));
    if !alarm.is("VALARM") || alarm.has("ACTION", "NONE") || is_snooze {
        return None;
    }
    if let Some(proximity) = alarm.value("X-APPLE-PROXIMITY").or_else(|| alarm.value("PROXIMITY")) {
        let proximity = match proximity.to_ascii_uppercase().as_str() {
            "ARRIVE" => Proximity::Arrive,
            "DEPART" => Proximity::Leave,
            _ => return None,
        };
        return Some(Alarm::Location(read_place(alarm)?, proximity));
    }
    let trigger = alarm.line("TRIGGER").filter(|trigger| trigger.value() != NO_TIME)?;
    if let Some(stamp) = zones.stamp(trigger) {
        return Some(Alarm::Absolute(timestamp(stamp.instant())));
    }
    let edge = if trigger.has_parameter("RELATED", "END") { edges.end } else { edges.start };
    Some(Alarm::Relative(edge + Length::parse(trigger.value())?.nominal_seconds()))
}

fn read_place(alarm: &Component) -> Option<Place> {
    let (line, title) = match alarm.children().find(|child| child.is("VLOCATION")) {
        Some(place) => (place.line("URL")?, place.text("NAME")),
        None => {
            let line = alarm.line("X-APPLE-STRUCTURED-LOCATION")?;
            (line, line.parameter("X-TITLE").map(Into::into))
        }
    };
    let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    let uri = line.text();
    let mut coordinates = uri.strip_prefix("geo:")?.split([',', ';']).map(number);
    let stated = line.parameter("X-APPLE-RADIUS").and_then(|radius| number(&radius));
    let radius = stated.or_else(|| number(uri.split_once(";u=")?.1)).filter(|&radius| radius > 0.0);
    Some(Place {
        title: title.unwrap_or_default(),
        latitude: coordinates.next()??,
        longitude: coordinates.next()??,
        radius: radius.unwrap_or(DEFAULT_RADIUS),
    })
}

fn write(alarm: &Alarm, from_due: bool) -> Component {
    let mut written = Component::new("VALARM");
    written.set_value("ACTION", "DISPLAY");
    written.set_value("DESCRIPTION", "Reminder");
    let at = |value: &str| Line::new("TRIGGER", value).with_parameter("VALUE", Some("DATE-TIME"));
    match alarm {
        Alarm::Relative(seconds) => {
            written.add(
                Line::new("TRIGGER", &format_offset(*seconds))
                    .with_parameter("RELATED", from_due.then_some("END")),
            );
        }
        Alarm::Absolute(instant) => written.add(at(&utc_text(*instant))),
        Alarm::Location(place, proximity) => {
            written.add(at(NO_TIME));
            written.set_value(
                "X-APPLE-PROXIMITY",
                if *proximity == Proximity::Arrive { "ARRIVE" } else { "DEPART" },
            );
            written.add(
                Line::new(
                    "X-APPLE-STRUCTURED-LOCATION",
                    &format!("geo:{},{}", place.latitude, place.longitude),
                )
                .with_parameter("VALUE", Some("URI"))
                .with_parameter("X-APPLE-RADIUS", Some(&place.radius.to_string()))
                .with_parameter("X-TITLE", Some(&place.title)),
            );
        }
    }
    written
}
