"""An independent client: prints what the account holds in March 2027, then adds an event and a to-do."""

import datetime
import json
import sys

import caldav

url, password = sys.argv[1:]
calendars = caldav.DAVClient(url=url, username="test", password=password).principal().calendars()
calendar = next(found for found in calendars if str(found.url).endswith("/calendar/"))
march = datetime.datetime(2027, 3, 1, tzinfo=datetime.UTC)
events = calendar.search(start=march, end=march + datetime.timedelta(days=31), event=True, expand=True)
seen = {
    "events": sorted(f"{event.component.start:%d} {event.component['SUMMARY']}" for event in events),
    "todos": [str(todo.component["SUMMARY"]) for todo in calendar.todos()],
    "calendars": sorted(str(found.get_display_name()) for found in calendars if found is not calendar),
}
calendar.add_event(dtstart=march.replace(day=20), dtend=march.replace(day=20, hour=1), summary="From Python")
calendar.add_todo(summary="Asked by Python")
print(json.dumps(seen))
