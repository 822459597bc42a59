//! iCalendar and vCard over a folder or a DAV server, and Markdown notes.
