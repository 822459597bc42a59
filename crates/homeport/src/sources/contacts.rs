//! Contacts from vCards in a folder or on a server, or from the Contacts app.

use std::sync::Arc;

use homeport_core::contacts::ContactSource;
use homeport_core::{Error, Result};
use homeport_open_data::cards::Cards;
use homeport_open_data::library::Library;
use homeport_open_data::store::Content;

use super::store;
use crate::config::Config;
use crate::platform;

pub fn open(config: &Config) -> Result<Arc<dyn ContactSource>> {
    match store::open(config, Content::Cards)? {
        Some(store) => Ok(Arc::new(Library::new(store, Cards))),
        None => platform::contacts().ok_or_else(|| {
            Error::unavailable(r#"The Contacts app needs a Mac. Under [contacts] in config.toml, set source to "folder" or "dav"."#)
        }),
    }
}
