//! Reading files as other programs and people write them.

use serde_json::json;

use crate::icalendar::support::{Fixture, calendar, event};

const BUDGET_REVIEW: &str =
    "SUMMARY:Budget review\nDTSTART:20270503T100000Z\nDURATION:PT1H\nRRULE:FREQ=WEEKLY;COUNT=3";

#[test]
fn a_moved_occurrence_shows_once_where_it_went() {
    let master = event("b", BUDGET_REVIEW);
    for slot in [":20270510T100000Z", ";TZID=Europe/Lisbon:20270510T110000", ";VALUE=DATE:20270510"] {
        let moved = event(
            "b",
            &format!("SUMMARY:Moved\nRECURRENCE-ID{slot}\nDTSTART:20270512T150000Z\nDURATION:PT1H"),
        );
        for parts in [format!("{master}{moved}"), format!("{moved}{master}")] {
            let mut fixture = Fixture::holding("UTC", &parts);
            assert_eq!(
                fixture.starts("2027-05-01", "2027-05-31"),
                ["05-03T10:00", "05-12T15:00", "05-17T10:00"]
            );
            assert!(fixture.starts("2027-05-10", "2027-05-10").is_empty());
            assert_eq!(fixture.starts("2027-05-12", "2027-05-12"), ["05-12T15:00"]);
        }
    }
}

#[test]
fn times_and_rules_mean_what_the_standard_says() {
    let berlin = "DTSTART;TZID=Europe/Berlin";
    let cases: [(&str, &[&str]); 13] = [
        (
            &format!("{berlin}:20270327T023000\nRRULE:FREQ=DAILY;COUNT=3"),
            &["03-27T01:30", "03-28T01:30", "03-29T00:30"],
        ),
        (&format!("{berlin}:20271031T023000"), &["10-31T00:30"]),
        (
            "DTSTART:20270131T090000Z\nRRULE:FREQ=MONTHLY;COUNT=3",
            &["01-31T09:00", "03-31T09:00", "05-31T09:00"],
        ),
        (
            &format!("{berlin}:20270503T230000\nRRULE:FREQ=DAILY;UNTIL=20270504"),
            &["05-03T21:00", "05-04T21:00"],
        ),
        ("DTSTART:20270505T090000Z\nRRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=2", &["05-05T09:00", "05-10T09:00"]),
        (
            &format!("{BUDGET_REVIEW}\nEXDATE;TZID=Asia/Tokyo:20270503T190000,20270517T190000"),
            &["05-10T10:00"],
        ),
        (&format!("{BUDGET_REVIEW}\nEXRULE:FREQ=WEEKLY;INTERVAL=2"), &["05-10T10:00"]),
        ("DTSTART:19000101T090000Z\nRRULE:FREQ=YEARLY;BYMONTH=1;BYDAY=1MO;COUNT=128", &["01-04T09:00"]),
        ("DTSTART:19000101T090000Z\nRRULE:FREQ=YEARLY;BYMONTH=1;BYDAY=1MO;COUNT=127", &[]),
        ("DTSTART;TZID=W. Europe Standard Time:20270701T120000", &["07-01T10:00"]),
        ("DTSTART;TZID=/mozilla.org/20050126_1/Asia/Tokyo:20270701T120000", &["07-01T03:00"]),
        ("DTSTART;TZID=(UTC+05:45) Ours:20270701T120000", &["07-01T06:15"]),
        // The file's copy of this zone is out of date.
        ("DTSTART;TZID=America/Sao_Paulo:20270105T120000", &["01-05T15:00"]),
    ];
    let zone = |name: &str, offset: &str| {
        format!(
            "BEGIN:VTIMEZONE\nTZID:{name}\nBEGIN:STANDARD\nDTSTART:16010101T000000\nTZOFFSETFROM:{offset}\n\
             TZOFFSETTO:{offset}\nEND:STANDARD\nEND:VTIMEZONE\n"
        )
    };
    let zones = zone("(UTC+05:45) Ours", "+0545") + &zone("America/Sao_Paulo", "-0200");
    let mut fixture = Fixture::new("UTC");
    for (lines, starts) in cases {
        fixture.save("a.ics", calendar(&(zones.clone() + &event("a", lines))));
        assert_eq!(fixture.starts("2027-01-01", "2027-12-31"), starts, "{lines}");
    }
}

#[test]
fn a_day_follows_the_wall_clock_and_a_floating_time_the_server() {
    let day = event("a", "DTSTART:20270327T120000\nDURATION:P1D");
    let hours = event("b", "DTSTART:20270327T120100\nDURATION:PT24H");
    let events = Fixture::holding("Europe/Berlin", &(day + &hours)).events("2027-03-28", "2027-03-28");
    assert_eq!(events[0]["end"], "2027-03-28T12:00:00+02:00");
    assert_eq!(events[1]["end"], "2027-03-28T13:01:00+02:00");
}

#[test]
fn people_alarms_and_states_are_read() {
    let lines = "SUMMARY:Review\nDTSTART:20270503T100000Z\nDTEND:20270503T110000Z\nSTATUS:CANCELLED\n\
                 X-MICROSOFT-CDO-BUSYSTATUS:OOF\nORGANIZER;CN=\"Reis; Ana: ^'A^'\":MAILTO:ana@example.org\n\
                 ATTENDEE;CUTYPE=ROOM;ROLE=OPT-PARTICIPANT;PARTSTAT=DECLINED:mailto:attic@example.org\n\
                 BEGIN:VALARM\nACTION:DISPLAY\nTRIGGER;RELATED=END:-PT5M\nEND:VALARM\n\
                 BEGIN:VALARM\nACTION:NONE\nTRIGGER;VALUE=DATE-TIME:19760401T005545Z\nEND:VALARM";
    let found = &Fixture::holding("UTC", &event("a", lines)).events("2027-05-03", "2027-05-03")[0];
    assert_eq!((&found["status"], &found["availability"]), (&json!("canceled"), &json!("unavailable")));
    assert_eq!(found["organizer"]["name"], "Reis; Ana: \"A\"");
    let room = &found["attendees"][0];
    assert_eq!(
        [&room["email"], &room["role"], &room["status"], &room["type"]],
        ["attic@example.org", "optional", "declined", "room"]
    );
    assert_eq!(found["alarms"], json!([{"relativeOffset": 3300}]));
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let clean = calendar(&event("a", &BUDGET_REVIEW.replace("Budget review", "Révision")));
    let utf16: Vec<u8> = format!("\u{FEFF}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let middle = clean.find('é').unwrap() + 1;
    let folded_in_a_letter = [&clean.as_bytes()[..middle], b"\r\n\t", &clean.as_bytes()[middle..]].concat();
    let lower_case = clean.to_lowercase().replace("révision", "Révision");
    for (name, bytes) in [
        ("Calendrier d'été.ICS", clean.clone().into_bytes()),
        ("marked.ics", format!("\u{FEFF}{clean}").into_bytes()),
        ("unix.ics", clean.replace("\r\n", "\n").into_bytes()),
        ("unended.ics", clean.trim_end().into()),
        ("spaced.ics", clean.replace("\r\n", "\r\n\r\n").into_bytes()),
        ("twice-converted.ics", clean.replace("\r\n", "\r\r\n").into_bytes()),
        ("padded.ics", clean.replace("Z\r\n", "Z \r\n").replace("VEVENT\r", "VEVENT \r").into_bytes()),
        ("lower.ics", lower_case.into_bytes()),
        ("notepad.ics", utf16),
        ("folded.ics", folded_in_a_letter),
    ] {
        let mut fixture = Fixture::new("UTC");
        fixture.save(name, bytes);
        let found = fixture.query("2027-05-01", "2027-05-31");
        assert_eq!(
            (&found["events"][0]["title"], &found["count"]),
            (&json!("Révision"), &json!(3)),
            "{name}"
        );
        assert!(found.get("warnings").is_none(), "{name}: {found}");

        let id = &found["events"][0]["id"];
        fixture.call(
            "calendar_delete_event",
            json!({"id": id, "occurrenceDate": "2027-05-10", "confirmDelete": true}),
        );
        assert_eq!(fixture.starts("2027-05-01", "2027-05-31"), ["05-03T10:00", "05-17T10:00"], "{name}");
    }
}

#[test]
fn what_is_broken_costs_only_itself_and_is_named() {
    let start = "DTSTART:20270504T100000";
    let nested = "BEGIN:X\n".repeat(50_000) + &"END:X\n".repeat(50_000);
    for (lines, is_served, named) in [
        ("DTSTART:20270230T100000Z".to_owned(), false, "DTSTART"),
        ("SUMMARY:No start".to_owned(), false, "DTSTART"),
        (format!("{start}\nDURATION:soon"), false, "DURATION"),
        (format!("{start}\n{nested}"), false, "nest"),
        (format!("{start}\nRRULE:FREQ=SOMETIMES"), true, "rule"),
        (format!("{start}\nEXDATE:yesterday"), true, "EXDATE"),
        ("DTSTART;TZID=Mars/Olympus:20270504T100000".to_owned(), true, "Mars/Olympus"),
        (format!("{start}\nSUMMARY:Caf~"), true, "UTF-8"),
    ] {
        let mut fixture = Fixture::new("UTC");
        let text = calendar(&(event("bad", &lines) + &event("good", BUDGET_REVIEW)));
        fixture.save(
            "mixed.ics",
            "\u{FEFF}"
                .bytes()
                .chain(text.bytes())
                .map(|byte| if byte == b'~' { 0xE9 } else { byte })
                .collect::<Vec<_>>(),
        );
        let found = fixture.query("2027-05-01", "2027-05-31");
        assert_eq!(found["count"], 3 + u8::from(is_served), "{named}");
        let warnings = found["warnings"].to_string();
        assert!(warnings.contains("mixed.ics") && warnings.contains(named), "{named}: {warnings}");
    }
}

#[test]
fn rules_that_never_yield_or_never_rest_cannot_crowd_out_an_ordinary_one() {
    let sixty = (0..60).map(|number| number.to_string()).collect::<Vec<_>>().join(",");
    let rules = [
        "FREQ=SECONDLY",
        "FREQ=SECONDLY;BYSETPOS=2",
        "FREQ=SECONDLY;BYDAY=MO;COUNT=4000000000",
        "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30",
        "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30;COUNT=2",
        &format!("FREQ=YEARLY;BYDAY=MO,TU;BYMINUTE={sixty};BYSECOND={sixty}"),
    ];
    let hostile = (0..3_000)
        .map(|n| event(&n.to_string(), &format!("DTSTART:19700101T000000Z\nRRULE:{}", rules[n % 6])));
    let mut fixture = Fixture::holding("UTC", &hostile.collect::<String>());
    fixture.save("b.ics", calendar(&event("good", BUDGET_REVIEW)));
    let found = fixture.query("2027-05-10", "2027-05-16");
    assert!(found["warnings"].to_string().contains("too dense"), "{}", found["warnings"]);

    let ordinary = fixture
        .call("calendar_query", json!({"start": "2027-05-10", "end": "2027-05-16", "search": "budget"}));
    assert_eq!(ordinary["count"], 1);
    fixture.save("a.ics", calendar(&event("tick", "DTSTART:19700101T000000Z\nRRULE:FREQ=SECONDLY")));
    assert_eq!(
        fixture.query("2027-05-10T12:00:00Z", "2027-05-10T12:00:10Z")["events"][0]["start"],
        "2027-05-10T12:00:00+00:00"
    );
}
