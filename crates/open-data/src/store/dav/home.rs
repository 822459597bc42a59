//! Finds the account's home from a bare URL, and lists, describes and makes the collections in it.

use homeport_core::collection::CollectionKind;
use homeport_core::{Error, ErrorKind, OrLog, Result};
use jiff::Timestamp;
use url::Url;

use super::client::Client;
use super::names::{last_segment, segment};
use super::xml::{self, Response};
use crate::store::{COLOR, Content, HOLDS, Properties, Purpose, StoredCollection, TITLE, color_of};

const DEFAULT_CALENDAR: &str = "c:schedule-default-calendar-URL";
const COMPONENTS: &str = "c:supported-calendar-component-set";

pub struct Home {
    url: Url,
    content: Content,
    principal: Url,
    /// The id of the calendar that the server prefers, as of the first contact.
    default_id: Option<String>,
    sends_invitations: bool,
    owner_addresses: Vec<String>,
}

pub struct Listed {
    pub collection: StoredCollection,
    /// Changes whenever the collection's items do, on servers that have one.
    pub tag: Option<String>,
    pub has_sync_tokens: bool,
    /// Whether it is a subscription whose events the server does not serve.
    pub is_only_a_link: bool,
    pub max_resource_bytes: Option<usize>,
}

impl Home {
    pub fn discover(client: &Client, content: Content) -> Result<Self> {
        let (service, home_set) = match content {
            Content::Cards => ("carddav", "r:addressbook-home-set"),
            Content::Events | Content::Todos => ("caldav", "c:calendar-home-set"),
        };
        let host = client.host();
        let absent =
            || Error::unavailable(format!("{host} has no {service} account at that URL. Check the URL."));
        let ask = |url: &Url, names: &[&str]| -> Result<_> {
            let (base, responses) = propfind(client, url, "0", names)?;
            Ok((base, responses.into_iter().next().ok_or_else(absent)?))
        };
        let principal_at = |url: Url| -> Result<Url> {
            let (base, found) = ask(&url, &["d:current-user-principal"])?;
            base.join(found.href_in("d:current-user-principal").ok_or_else(absent)?).map_err(|_| absent())
        };
        let well_known = client.start.join(&format!("/.well-known/{service}")).map_err(|_| absent())?;
        let mut urls = [well_known, client.start.clone()];
        if client.start.path() != "/" {
            urls.reverse();
        }
        let [first, second] = urls;
        let principal = principal_at(first).or_else(|error| {
            let is_vague = matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Invalid);
            principal_at(second)
                .map_err(|_| if is_vague { absent().context(&error).with_code(error.code()) } else { error })
        })?;

        let (base, found) = ask(
            &principal,
            &[home_set, "c:calendar-user-address-set", DEFAULT_CALENDAR, "c:schedule-inbox-URL"],
        )?;
        let url = base.join(found.href_in(home_set).ok_or_else(absent)?).map_err(|_| absent())?;
        let addresses =
            found.get("c:calendar-user-address-set").into_iter().flat_map(|set| set.all("d:href"));
        let addresses =
            addresses.filter_map(|href| href.to_lowercase().strip_prefix("mailto:").map(str::to_owned));
        let login =
            client.login.username.iter().filter(|name| name.contains('@')).map(|name| name.to_lowercase());
        // A server that does not say is taken to send them.
        let schedules = || -> Result<bool> {
            let options = client.send("OPTIONS", &url, &[], &[])?;
            Ok(options.offers("calendar-auto-schedule") || !options.offers("calendar-access"))
        };
        let sends_invitations = content != Content::Cards && schedules()?;
        // RFC 6638 puts it on the inbox, and sabre on the principal.
        let in_inbox = || {
            let inbox = base.join(found.href_in("c:schedule-inbox-URL")?).ok()?;
            let (_, inbox) = ask(&inbox, &[DEFAULT_CALENDAR]).or_log("asking for the default calendar")?;
            inbox.href_in(DEFAULT_CALENDAR).map(last_segment)
        };
        let default_id = (content == Content::Events)
            .then(|| found.href_in(DEFAULT_CALENDAR).map(last_segment).or_else(in_inbox))
            .flatten();
        let owner_addresses = addresses.chain(login).collect();
        Ok(Self { url, content, principal, default_id, sends_invitations, owner_addresses })
    }

    /// Every collection that may hold this content.
    pub fn list(&self, client: &Client) -> Result<Vec<Listed>> {
        let max_size = self.either("c:max-resource-size", "r:max-resource-size");
        let names = [
            "d:resourcetype",
            "d:displayname",
            "d:current-user-privilege-set",
            "d:sync-token",
            "s:getctag",
            "a:calendar-color",
            "d:owner",
            "c:schedule-calendar-transp",
            DEFAULT_CALENDAR,
            COMPONENTS,
            max_size,
        ];
        let (_, responses) = propfind(client, &self.url, "1", &names)?;
        let preferred = responses.iter().find_map(|found| found.href_in(DEFAULT_CALENDAR)).map(last_segment);
        let preferred = preferred.or(self.default_id.clone()).filter(|_| self.content == Content::Events);
        // A server may spell one principal in two ways, and the home's owner is the account too.
        let home = responses.iter().find(|found| self.is_at(&found.href, &self.url));
        let home_owner = home.and_then(|home| self.url.join(home.href_in("d:owner")?).ok());
        let is_ours =
            |owner: &str| [&self.principal].into_iter().chain(&home_owner).any(|own| self.is_at(owner, own));
        let describe = |found: &Response| {
            let id = last_segment(&found.href);
            let purpose = match components(found) {
                _ if self.content == Content::Cards => Purpose::ThisContent,
                names if names.is_empty() => Purpose::Unrestricted,
                names => Purpose::stated(names.contains(&self.content.component())),
            };
            let is_only_a_link = !self.is_own_kind(found);
            let title = found.text("d:displayname");
            let title_problem = (title.is_none() && !found.is_unset("d:displayname"))
                .then(|| format!("{} did not give it. Name it again there.", client.host()));
            let privileges = found.get("d:current-user-privilege-set");
            let may_write = ["d:all", "d:write", "d:write-content", "d:bind"];
            let collection = StoredCollection {
                lasting_id: None,
                title: title.unwrap_or(&id).to_owned(),
                title_problem,
                is_title_guessed: false,
                color: found.text("a:calendar-color").and_then(color_of),
                account: client.host().to_owned(),
                kind: if found.is_a("s:subscribed") {
                    CollectionKind::Subscribed
                } else {
                    CollectionKind::CalDav
                },
                writable: !is_only_a_link
                    && privileges.is_none_or(|held| may_write.iter().any(|name| held.has(name))),
                // Sabre names the sharee as the owner, and Nextcloud does not mark a share.
                is_foreign: found.is_a("s:shared")
                    || found.href_in("d:owner").is_some_and(|owner| !is_ours(owner)),
                is_transparent: found
                    .get("c:schedule-calendar-transp")
                    .is_some_and(|it| it.has("c:transparent")),
                is_preferred: preferred.as_ref() == Some(&id),
                made_at: made_at(&id),
                purpose,
                single_file: None,
                sends_invitations: self.sends_invitations,
                owner_addresses: self.owner_addresses.clone(),
                id,
            };
            Listed {
                collection,
                tag: found.text("s:getctag").or(found.text("d:sync-token")).map(str::to_owned),
                is_only_a_link,
                has_sync_tokens: found.text("d:sync-token").is_some(),
                max_resource_bytes: found.text(max_size).and_then(|size| size.parse().ok()),
            }
        };
        let collections = responses.iter().filter(|found| {
            self.is_own_kind(found) || self.content == Content::Events && found.is_a("s:subscribed")
        });
        Ok(collections
            .map(describe)
            .filter(|listed| listed.collection.purpose.accepts_this_content())
            .collect())
    }

    pub fn properties(&self, client: &Client, id: &str) -> Result<Option<Properties>> {
        let mut names = self.property_names().map(|(_, property)| property).to_vec();
        names.extend([COMPONENTS, "d:resourcetype"]);
        Ok(self.describe(client, id, &names)?.filter(|found| !self.is_another_kind(found)).map(|found| {
            let texts = self.property_names().into_iter();
            let texts =
                texts.filter_map(|(name, property)| Some((name.to_owned(), found.text(property)?.into())));
            let holds = Some(components(&found).join(" ")).filter(|holds| !holds.is_empty());
            texts.chain(holds.map(|holds| (HOLDS.to_owned(), holds.into()))).collect()
        }))
    }

    pub fn is_taken_by_another_kind(&self, client: &Client, id: &str) -> Result<bool> {
        Ok(self.describe(client, id, &["d:resourcetype"])?.is_some_and(|found| self.is_another_kind(&found)))
    }

    pub fn put_properties(&self, client: &Client, id: &str, properties: &Properties) -> Result<()> {
        let (url, earlier) = (self.url_of(&[id, ""]), self.properties(client, id)?);
        let (mut set, mut remove) = (String::new(), String::new());
        for (name, property) in self.property_names() {
            match properties.get(name) {
                value if value == earlier.as_ref().and_then(|earlier| earlier.get(name)) => {}
                Some(value) => set += &xml::element(property, &String::from_utf8_lossy(value)),
                None => remove += &format!("<d:remove>{}</d:remove>", xml::properties(&[property])),
            }
        }
        let (method, root) = if earlier.is_some() {
            ("PROPPATCH", "d:propertyupdate")
        } else if self.content == Content::Cards {
            set += "<d:resourcetype><d:collection/><r:addressbook/></d:resourcetype>";
            ("MKCOL", "d:mkcol")
        } else {
            if let Some(holds) = properties.get(HOLDS).map(|holds| String::from_utf8_lossy(holds)) {
                let names = holds.split(' ').map(html_escape::encode_double_quoted_attribute);
                let list: String = names.map(|name| format!(r#"<c:comp name="{name}"/>"#)).collect();
                set += &format!("<{COMPONENTS}>{list}</{COMPONENTS}>");
            }
            ("MKCALENDAR", "c:mkcalendar")
        };
        if set.is_empty() && remove.is_empty() && earlier.is_some() {
            return Ok(());
        }
        let body = xml::request(root, &format!("<d:set><d:prop>{set}</d:prop></d:set>{remove}"));
        let reply = client.xml(method, &url, "0", &body)?.success()?;
        if reply.status == 207
            && xml::multistatus(reply)?.responses.iter().any(|found| found.has_failed_property)
        {
            return Err(Error::denied(format!(
                "{} refuses that name or colour. Change it there.",
                client.host()
            )));
        }
        Ok(())
    }

    /// Built from names and never taken from a reply, so that no name can lead out of the home.
    pub fn url_of(&self, names: &[&str]) -> Url {
        let mut url = self.url.clone();
        let segments: Vec<_> =
            names.iter().filter(|name| !matches!(**name, "." | "..")).map(|name| segment(name)).collect();
        url.set_path(&format!("{}/{}", self.url.path().trim_end_matches('/'), segments.join("/")));
        url
    }

    pub fn either<T>(&self, for_calendars: T, for_cards: T) -> T {
        if self.content == Content::Cards { for_cards } else { for_calendars }
    }

    fn describe(&self, client: &Client, id: &str, names: &[&str]) -> Result<Option<Response>> {
        match propfind(client, &self.url_of(&[id, ""]), "0", names) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            answered => Ok(answered?.1.into_iter().next().filter(|found| found.status != Some(404))),
        }
    }

    fn is_own_kind(&self, found: &Response) -> bool {
        found.is_a(self.either("c:calendar", "r:addressbook"))
    }

    fn is_another_kind(&self, found: &Response) -> bool {
        found.get("d:resourcetype").is_some() && !self.is_own_kind(found)
    }

    /// However either is escaped.
    fn is_at(&self, href: &str, url: &Url) -> bool {
        let names = |url: &Url| {
            url.path()
                .split('/')
                .filter(|name| !name.is_empty())
                .map(|name| last_segment(name).to_lowercase())
                .collect::<Vec<_>>()
        };
        self.url.join(href).is_ok_and(|other| names(&other) == names(url))
    }

    fn property_names(&self) -> [(&'static str, &'static str); 4] {
        let description = self.either("c:calendar-description", "r:addressbook-description");
        [
            (TITLE, "d:displayname"),
            (COLOR, "a:calendar-color"),
            ("description", description),
            ("order", "a:calendar-order"),
        ]
    }
}

/// Also returns the address that answered, which relative links start from.
pub fn propfind(client: &Client, url: &Url, depth: &str, names: &[&str]) -> Result<(Url, Vec<Response>)> {
    let reply = client.xml("PROPFIND", url, depth, &xml::request("d:propfind", &xml::properties(names)))?;
    Ok((reply.url.clone(), xml::multistatus(reply)?.responses))
}

/// A name for a new collection, which [`made_at`] reads back.
pub fn new_id() -> String {
    format!("homeport-{}-{}", Timestamp::now().as_millisecond(), homeport_system::random_hex(4))
}

fn made_at(id: &str) -> Option<Timestamp> {
    Timestamp::from_millisecond(id.strip_prefix("homeport-")?.split_once('-')?.0.parse().ok()?).ok()
}

fn components(found: &Response) -> Vec<&str> {
    found.get(COMPONENTS).into_iter().flat_map(|set| set.all("c:comp")).collect()
}
