//! A CalDAV or CardDAV account as a store.

mod card_versions;
mod client;
mod home;
mod items;
mod login;
mod mirror;
mod names;
mod xml;

use std::sync::Arc;

use homeport_core::source::Status;
use homeport_core::{Error, ErrorKind, OrLog, Result};
use homeport_system::net;
use url::Url;

use self::client::{Client, Reply};
use self::login::Login;
use self::mirror::Mirror;
use super::{Address, Changes, Content, Move, Properties, Resource, Store, StoredCollection, Version};

pub struct Dav(Arc<Mirror>);

#[derive(Debug, Clone)]
pub struct Account {
    /// Without a scheme, HTTPS is meant.
    pub url: String,
    /// Absent, with the command, for a server that has no logins.
    pub username: Option<String>,
    /// A program and its arguments. The first line that it prints is the password.
    pub password_command: Vec<String>,
}

impl Account {
    /// A command as typed in a shell, as the words that `password_command` takes. No shell runs it.
    pub fn command_from(typed: &str) -> Result<Vec<String>> {
        let words = shlex::split(typed)
            .ok_or_else(|| Error::invalid("That command has an unclosed quote. Type it again."))?;
        let expand = |word: String| match (word.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(user_home)) => user_home.join(rest).display().to_string(),
            _ => word,
        };
        Ok(words.into_iter().map(expand).collect())
    }
}

impl Dav {
    /// Checks the settings, and does no I/O.
    pub fn new(account: Account, content: Content) -> Result<Self> {
        let written = account.url.trim();
        let url = if written.contains("://") {
            Url::parse(written)
        } else {
            Url::parse(&format!("https://{written}"))
        };
        let url =
            url.map_err(|cause| Error::invalid(format!("url is not a web address: {cause}. Correct it.")))?;
        if !(url.scheme() == "https" || (url.scheme() == "http" && net::is_loopback(&url))) {
            return Err(Error::invalid(
                "url must start with https://, unless the server is on this machine.",
            ));
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Error::invalid("url must not hold a login. Use username and password_command."));
        }
        if account.username.is_some() == account.password_command.is_empty() {
            return Err(Error::invalid("username and password_command go together. Set both."));
        }
        let client = Client::new(url, Login::new(account.username, account.password_command));
        Ok(Self(Arc::new(Mirror::new(client, content))))
    }

    /// Logs in and lists the collections, without fetching any item.
    pub fn probe(&self) -> Result<Vec<StoredCollection>> {
        Ok(self.0.home()?.list(&self.0.client)?.into_iter().map(|listed| listed.collection).collect())
    }

    /// After a failure the copy may be behind: someone else wrote, or our write arrived unanswered.
    fn write(&self, method: &str, names: &[&str], headers: &[(&str, &str)], body: &[u8]) -> Result<Reply> {
        let url = self.0.home()?.url_of(names);
        self.0
            .client
            .send(method, &url, headers, body)
            .and_then(Reply::success)
            .inspect_err(|_| self.0.distrust())
    }

    /// Servers rewrite what they are given. If reading it back fails, the write has still happened.
    fn note_stored(&self, address: &Address, sent: &[u8]) -> Result<Resource> {
        let stored = match self.get(address).or_log("reading back a DAV item").flatten() {
            Some(stored) => stored,
            None => self.0.remote(&address.collection_id)?.resource(&address.name, "", sent),
        };
        self.0.note_write(address, Some(stored.clone()));
        Ok(stored)
    }

    fn if_match<'a>(&self, version: &'a Version) -> Result<(&'static str, &'a str)> {
        if version.0.is_empty() {
            let host = self.0.client.host();
            return Err(Error::denied(format!(
                "{host} gives no ETag, so a write could overwrite another. Edit it there."
            )));
        }
        Ok(("If-Match", &version.0))
    }
}

impl Store for Dav {
    fn content(&self) -> Content {
        self.0.content
    }

    fn status(&self) -> Status {
        match self.probe() {
            Ok(_) => Status::Ok(format!("account at {}", self.0.client.host())),
            Err(error) if error.kind() == ErrorKind::Denied => Status::Denied(error.to_string()),
            Err(error) => Status::Unreachable(error.to_string()),
        }
    }

    fn changes(&self, exact: bool) -> Result<Changes> {
        self.0.changes(exact)
    }

    fn rewrites(&self) -> bool {
        true
    }

    fn get(&self, address: &Address) -> Result<Option<Resource>> {
        self.0.remote(&address.collection_id)?.fetch(&[&address.name])?.remove(0)
    }

    fn put(&self, address: &Address, bytes: Vec<u8>, expected: Option<&Version>) -> Result<Resource> {
        if let Some(limit) =
            self.0.max_resource_bytes(&address.collection_id).filter(|limit| bytes.len() > *limit)
        {
            return Err(Error::invalid(format!(
                "The server takes items of up to {limit} bytes. Shorten this one."
            )));
        }
        let media_type = self.0.home()?.either("text/calendar; charset=utf-8", "text/vcard; charset=utf-8");
        let condition = expected.map_or(Ok(("If-None-Match", "*")), |version| self.if_match(version))?;
        let headers = [("Content-Type", media_type), condition];
        self.write("PUT", &[&address.collection_id, &address.name], &headers, &bytes)?;
        self.note_stored(address, &bytes)
    }

    fn delete(&self, address: &Address, expected: &Version) -> Result<()> {
        self.write("DELETE", &[&address.collection_id, &address.name], &[self.if_match(expected)?], &[])?;
        self.0.note_write(address, None);
        Ok(())
    }

    fn mover(&self) -> Option<&dyn Move> {
        Some(self)
    }

    /// A calendar in Nextcloud's trash bin keeps its address, so an undo has to make it again at another.
    fn current_id(&self, collection_id: &str) -> Result<String> {
        const MOST_RESTORED: usize = 10;
        let mut ids =
            (0..=MOST_RESTORED).map(|times| format!("{collection_id}{}", "-restored".repeat(times)));
        if let Some(listed) = ids.clone().find(|id| self.0.has_collection(id)) {
            return Ok(listed);
        }
        let free = ids.find_map(|id| {
            let is_taken = self.0.home().and_then(|home| home.is_taken_by_another_kind(&self.0.client, &id));
            is_taken.map(|is_taken| (!is_taken).then_some(id)).transpose()
        });
        free.unwrap_or_else(|| Err(Error::conflict("It is in the server's trash bin. Restore it there.")))
    }

    fn propose_collection(&self, title: &str) -> Result<(String, Properties)> {
        Ok((home::new_id(), self.0.content.properties(title)))
    }

    fn properties(&self, collection_id: &str) -> Result<Option<Properties>> {
        self.0.home()?.properties(&self.0.client, collection_id)
    }

    fn put_collection(&self, id: &str, properties: &Properties) -> Result<()> {
        let outcome = self.0.home()?.put_properties(&self.0.client, id, properties);
        self.0.distrust();
        outcome
    }

    fn delete_collection(&self, id: &str) -> Result<()> {
        // A DELETE would take the contents along.
        if !self.0.remote(id)?.members()?.versions.is_empty() {
            let noun = self.0.content.collection_noun();
            return Err(Error::conflict(format!(
                "The {noun} is not empty any more, so it stays. Look at it again."
            )));
        }
        self.write("DELETE", &[id, ""], &[], &[])?;
        self.0.distrust();
        Ok(())
    }
}

impl Move for Dav {
    fn move_to(&self, resource: &Resource, to: &Address) -> Result<()> {
        let (from, destination) = (&resource.address, self.0.home()?.url_of(&[&to.collection_id, &to.name]));
        let headers =
            [("Destination", destination.as_str()), ("Overwrite", "F"), self.if_match(&resource.version)?];
        self.write("MOVE", &[&from.collection_id, &from.name], &headers, &[]).map_err(|error| match error
            .kind()
        {
            ErrorKind::Invalid => {
                error.context("The server cannot move it, and a copy would cancel it for the attendees")
            }
            _ => error,
        })?;
        self.0.note_write(from, None);
        self.note_stored(to, &resource.bytes).map(drop)
    }
}
