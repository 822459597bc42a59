//! Asks a collection which items it holds or changed, and fetches them.

use std::collections::{BTreeMap, HashMap};

use homeport_core::{Error, ErrorKind, OrLog, Result};
use url::Url;

use super::card_versions;
use super::client::Client;
use super::home::{Home, propfind};
use super::names::last_segment;
use super::xml::{self, Response};
use crate::store::{Address, Resource, Version, lines};

const BATCH: usize = 200;
const MAX_PAGES: usize = 1_000;

pub struct RemoteCollection<'a> {
    pub client: &'a Client,
    pub home: &'a Home,
    pub id: &'a str,
}

#[derive(Default)]
pub struct Members {
    /// By name. `None` where it was deleted.
    pub versions: BTreeMap<String, Option<Version>>,
    /// Whether every item is named, and not only those that changed.
    pub is_whole: bool,
    pub token: Option<String>,
}

impl RemoteCollection<'_> {
    /// What changed since the token, or all there is if the server no longer knows it.
    pub fn members_since(&self, token: Option<&str>) -> Result<Members> {
        let members = match self.unless_refused(self.sync_report(token), "asking a DAV server for changes")? {
            None if token.is_some() => {
                self.unless_refused(self.sync_report(None), "starting a DAV sync afresh")?
            }
            members => members,
        };
        members.map_or_else(|| self.members(), Ok)
    }

    pub fn members(&self) -> Result<Members> {
        let (_, responses) = propfind(self.client, &self.url(), "1", &["d:getetag", "d:resourcetype"])?;
        let versions = responses.iter().filter_map(|found| self.member(found)).collect();
        Ok(Members { versions, is_whole: true, token: None })
    }

    /// One answer for each name, in order: `None` if it is gone, an error if the server will not give that one.
    pub fn fetch(&self, names: &[&str]) -> Result<Vec<Result<Option<Resource>>>> {
        let mut fetched = Vec::with_capacity(names.len());
        for names in names.chunks(BATCH) {
            // One item that is huge, or not fit for XML, spoils a whole batch.
            let batch = self
                .unless_refused(self.as_stored(names), "fetching a batch of DAV items")?
                .unwrap_or_default();
            let batch: HashMap<_, _> = batch.iter().map(|found| (last_segment(&found.href), found)).collect();
            for name in names {
                let found = batch.get(*name);
                let data = found.and_then(|found| Some((found.text("d:getetag")?, found.text(self.data())?)));
                fetched.push(match data {
                    Some((version, text)) => Ok(Some(self.resource(name, version, text.as_bytes()))),
                    None if found.is_some_and(|found| found.status == Some(404)) => Ok(None),
                    None => match self.get(name) {
                        Err(error) if !self.client.is_refusal(&error) => return Err(error),
                        answered => answered,
                    },
                });
            }
        }
        Ok(fetched)
    }

    pub fn url(&self) -> Url {
        self.home.url_of(&[self.id, ""])
    }

    /// `None` if the server refused, so that it is worth asking in a simpler way.
    fn unless_refused<T>(&self, answer: Result<T>, doing: &'static str) -> Result<Option<T>> {
        match answer {
            Err(error) if !self.client.is_refusal(&error) => Err(error),
            answer => Ok(answer.or_log(doing)),
        }
    }

    fn sync_report(&self, token: Option<&str>) -> Result<Members> {
        let mut members =
            Members { is_whole: token.is_none(), token: token.map(str::to_owned), ..Members::default() };
        for _ in 0..MAX_PAGES {
            let since = xml::element("d:sync-token", members.token.as_deref().unwrap_or_default());
            let wanted = format!("{since}<d:sync-level>1</d:sync-level>{}", xml::properties(&["d:getetag"]));
            let reply =
                self.client.xml("REPORT", &self.url(), "0", &xml::request("d:sync-collection", &wanted))?;
            let page = xml::multistatus(reply)?;
            members.versions.extend(page.responses.iter().filter_map(|found| self.member(found)));
            let is_stuck = std::mem::replace(&mut members.token, page.sync_token) == members.token;
            if !page.responses.iter().any(|found| found.status == Some(507)) {
                return Ok(members);
            } else if is_stuck {
                break;
            }
        }
        Err(Error::invalid(format!("{} lists changes without end.", self.client.host())))
    }

    fn member(&self, found: &Response) -> Option<(String, Option<Version>)> {
        let name = last_segment(&found.href);
        let is_collection = found.href.ends_with('/') || found.is_a("d:collection") || name == self.id;
        let version = Version(found.text("d:getetag").unwrap_or_default().to_owned());
        let is_item = !is_collection && !matches!(&*name, "" | "." | "..");
        is_item.then_some((name, Some(version).filter(|_| found.status != Some(404))))
    }

    /// Of two answers for one item, the later holds.
    fn as_stored(&self, names: &[&str]) -> Result<Vec<Response>> {
        let mut found = self.multiget(
            names,
            self.home.either(&["c:calendar-data"][..], &[card_versions::DATA, card_versions::SIZE]),
        )?;
        let doubtful = found.iter().filter(|it| card_versions::may_be_converted(it));
        let doubtful: BTreeMap<_, _> = doubtful.map(|it| (last_segment(&it.href), it)).collect();
        if !doubtful.is_empty() {
            let names: Vec<_> = doubtful.keys().map(String::as_str).collect();
            let again = self.multiget(&names, &[card_versions::DATA_AS_VERSION_4, card_versions::SIZE]);
            let mut again = self.unless_refused(again, "fetching cards as vCard 4")?.unwrap_or_default();
            again.retain(|it| {
                doubtful.get(&last_segment(&it.href)).is_some_and(|plain| card_versions::is_stored(it, plain))
            });
            found.extend(again);
        }
        Ok(found)
    }

    /// Preferred even for one item, since a proxy that compresses a GET also alters its ETag.
    fn multiget(&self, names: &[&str], data: &[&str]) -> Result<Vec<Response>> {
        let hrefs =
            names.iter().map(|name| xml::element("d:href", self.home.url_of(&[self.id, name]).path()));
        let wanted = xml::properties(&[&["d:getetag"], data].concat()) + &hrefs.collect::<String>();
        let body = xml::request(self.home.either("c:calendar-multiget", "r:addressbook-multiget"), &wanted);
        Ok(xml::multistatus(self.client.xml("REPORT", &self.url(), "1", &body)?)?.responses)
    }

    fn get(&self, name: &str) -> Result<Option<Resource>> {
        let url = self.home.url_of(&[self.id, name]);
        match self.client.send("GET", &url, &[("Accept-Encoding", "identity")], &[])?.success() {
            Ok(reply) => Ok(Some(self.resource(name, reply.header("etag").unwrap_or_default(), &reply.body))),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn data(&self) -> &'static str {
        self.home.either("c:calendar-data", card_versions::DATA)
    }

    /// XML turns CRLF into LF, so every body is brought back to the standard's form.
    pub fn resource(&self, name: &str, version: &str, text: &[u8]) -> Resource {
        Resource {
            address: Address { collection_id: self.id.to_owned(), name: name.to_owned() },
            version: Version(version.to_owned()),
            bytes: lines::with_ending(text.trim_ascii(), b"\r\n"),
            modified: None,
        }
    }
}
