//! What calendars and reminder lists share.
