# shellcheck shell=bash
# Python's iCalendar readers, which check what Homeport writes.
export ICALENDAR_PYTHON="$TOOLS/icalendar/bin/python"
if ! "$ICALENDAR_PYTHON" -c 'import recurring_ical_events' 2>/dev/null; then
    python3 -m venv "$TOOLS/icalendar"
    "$ICALENDAR_PYTHON" -m pip install --quiet icalendar==7.3.3 recurring-ical-events==3.10.3
fi
