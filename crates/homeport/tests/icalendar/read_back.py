"""Prints, as JSON, the events of 2027 and the to-dos that Python's libraries find in a folder."""

import json
import sys
from datetime import UTC, date, datetime
from pathlib import Path

import icalendar
import recurring_ical_events


def shown(moment: date) -> str:
    if isinstance(moment, datetime):
        return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return moment.isoformat()


def texts(item: icalendar.Component) -> list[str]:
    return [str(item.get(name, "")) for name in ("SUMMARY", "DESCRIPTION")]


def check_zones(calendar: icalendar.Calendar) -> None:
    """A reader with no zone database must find the same offsets in the file's own definitions."""
    assert not calendar.get_missing_tzids()
    for definition in calendar.timezones:
        own, known = definition.to_tz(lookup_tzid=False), definition.to_tz()
        for month in range(5, 13):
            noon = datetime(2027, month, 15, 12, tzinfo=known)
            assert noon.replace(tzinfo=own).utcoffset() == noon.utcoffset(), (
                definition.tz_name
            )


events, todos = [], []
for path in Path(sys.argv[1]).rglob("*.ics"):
    calendar = icalendar.Calendar.from_ical(path.read_bytes())
    assert not any(component.errors for component in calendar.walk()), path
    check_zones(calendar)
    for event in recurring_ical_events.of(calendar).at(2027):
        events.append([shown(event.start), shown(event.end), *texts(event)])
    for todo in calendar.todos:
        todos.append([shown(todo.DUE), str(todo["STATUS"]), *texts(todo)])
json.dump({"events": sorted(events), "todos": sorted(todos)}, sys.stdout)
