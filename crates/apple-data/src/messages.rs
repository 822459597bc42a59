//! Messages, from chat.db.
