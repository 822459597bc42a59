//! The store that the section of Calendar, Reminders or Contacts names.

use homeport_core::{Error, Result};
use homeport_open_data::store::{Account, Content, Dav, Folder, Store};

use crate::config::sections::StoreKind;
use crate::config::sections::StoreSection;
use crate::config::{self, Config};

/// The configured folder or account, or `None` where Apple's frameworks are meant.
pub fn open(config: &Config, content: Content) -> Result<Option<Box<dyn Store>>> {
    let (name, section, default_folder) = match content {
        Content::Events => ("calendar", &config.file.calendar, "calendars"),
        Content::Todos => ("reminders", &config.file.reminders, "reminders"),
        Content::Cards => ("contacts", &config.file.contacts, "contacts"),
    };
    let open = || -> Result<Option<Box<dyn Store>>> {
        let kind = section.kind()?;
        let owner = section.owner_addresses(kind, content)?;
        Ok(match (kind, &section.path) {
            (StoreKind::Apple, _) => None,
            (StoreKind::Folder, Some(path)) => {
                Some(Box::new(Folder::new(config.path(path), content).owned_by(owner)))
            }
            (StoreKind::Folder, None) => Some(Box::new(
                Folder::made_on_demand(config.home.join(default_folder), content).owned_by(owner),
            )),
            (StoreKind::Dav, _) => Some(Box::new(Dav::new(section.account()?, content)?)),
        })
    };
    open().map_err(|error| error.context(format!("[{name}] in {}", config::FILE_NAME)))
}

impl StoreSection {
    /// A key that the source would ignore is refused, as it shows that another source was meant.
    pub fn kind(&self) -> Result<StoreKind> {
        let has_account = self.url.is_some() || self.username.is_some() || !self.password_command.is_empty();
        let kind = self.source.unwrap_or(match &self.path {
            _ if has_account => StoreKind::Dav,
            None if cfg!(target_os = "macos") => StoreKind::Apple,
            _ => StoreKind::Folder,
        });
        if self.path.is_some() && kind != StoreKind::Folder {
            return Err(Error::invalid(r#"path goes only with source = "folder". Remove one of them."#));
        }
        if has_account && kind != StoreKind::Dav {
            return Err(Error::invalid(r#"url, username and password_command go only with source = "dav"."#));
        }
        Ok(kind)
    }

    fn owner_addresses(&self, kind: StoreKind, content: Content) -> Result<Vec<String>> {
        if !self.addresses.is_empty() && (kind, content) != (StoreKind::Folder, Content::Events) {
            return Err(Error::invalid(r#"addresses goes only under [calendar], with source = "folder"."#));
        }
        let checked = |typed: &String| match typed.trim().trim_start_matches("mailto:") {
            address if address.contains('@') && !address.contains([' ', ',', '<']) => Ok(address.to_owned()),
            _ => Err(Error::invalid(r#"addresses takes bare e-mail addresses, as in ["me@example.org"]."#)),
        };
        self.addresses.iter().map(checked).collect()
    }

    fn account(&self) -> Result<Account> {
        let url =
            self.url.clone().ok_or_else(|| Error::invalid("url is missing. Run `homeport account add`."))?;
        Ok(Account { url, username: self.username.clone(), password_command: self.password_command.clone() })
    }
}
