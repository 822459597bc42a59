//! The policy as it is written.

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;

use homeport_core::{Error, Result};
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::format::Entry;
use crate::app::AppId;
use crate::tool::Scope;

pub const FILE_NAME: &str = "policy.json";

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Policy {
    pub allowed_users: Vec<String>,
    pub nodes: BTreeMap<String, Node>,
    pub local_scopes: Option<Vec<Scope>>,
    pub allowed_recipients: Vec<String>,
    pub(super) apps: Option<Vec<String>>,
    pub(super) hidden: BTreeMap<String, Vec<String>>,
    /// The quotas, and the keys that apps declare.
    #[serde(flatten)]
    pub(super) others: Map<String, Value>,
    /// The names of places, from the top and from every node.
    #[serde(skip)]
    pub(super) entries: Vec<Entry>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    #[serde(deserialize_with = "addresses")]
    pub address: Vec<IpAddr>,
    #[serde(default)]
    pub scopes: Vec<Scope>,
    pub(super) apps: Option<Vec<String>>,
    #[serde(default)]
    pub(super) hidden: BTreeMap<String, Vec<String>>,
    #[serde(flatten)]
    pub(super) others: Map<String, Value>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a text or a list of texts")]
pub(super) enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl OneOrMany {
    fn into_vec(self) -> Vec<String> {
        match self {
            OneOrMany::One(one) => vec![one],
            OneOrMany::Many(many) => many,
        }
    }
}

fn addresses<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<IpAddr>, D::Error> {
    let parse = |text: &String| {
        let address = text.trim().parse::<IpAddr>();
        address
            .map(|address| address.to_canonical())
            .map_err(|_| de::Error::custom(format!("\"{text}\" is not an IP address")))
    };
    OneOrMany::deserialize(deserializer)?.into_vec().iter().map(parse).collect()
}

impl Policy {
    /// Checks all but the keys that apps declare.
    pub(super) fn parse(text: &str) -> Result<Policy> {
        let WithoutComments(document) = serde_json::from_str(text).map_err(malformed)?;
        if !document.is_object() {
            return Err(malformed("it must be one JSON object"));
        }
        let policy: Policy = serde_path_to_error::deserialize(document).map_err(malformed)?;
        let mut owners = HashMap::new();
        for (name, node) in &policy.nodes {
            for address in &node.address {
                if let Some(other) = owners.insert(address, name).filter(|other| *other != name) {
                    return Err(malformed(format!(
                        "the nodes {other} and {name} share the address {address}"
                    )));
                }
            }
        }
        Ok(policy)
    }

    pub fn device_at(&self, address: IpAddr) -> Option<&str> {
        let address = address.to_canonical();
        self.nodes.iter().find(|(_, node)| node.address.contains(&address)).map(|(name, _)| name.as_str())
    }

    /// The value of a [`PolicyKey::Texts`](crate::PolicyKey::Texts).
    pub fn texts(&self, key: &str) -> Vec<String> {
        let texts = self.others.get(key).and_then(|value| OneOrMany::deserialize(value).ok());
        texts.map(OneOrMany::into_vec).unwrap_or_default()
    }

    /// The value of a [`PolicyKey::Flag`](crate::PolicyKey::Flag).
    pub fn flag(&self, key: &str) -> bool {
        self.others.get(key).is_some_and(|value| value == true)
    }

    pub(crate) fn has_entries(&self) -> bool {
        !self.entries.is_empty()
    }

    /// For every device.
    pub(crate) fn entries_in(&self, app: AppId) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.app == app)
    }
}

#[track_caller]
pub(super) fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("{FILE_NAME} is malformed: {cause}. Correct it; `homeport doctor` checks it."))
}

/// JSON without the keys that start with `_`. A repeated key is an error, since keeping either value could drop a
/// restriction.
struct WithoutComments(Value);

impl<'de> Deserialize<'de> for WithoutComments {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Reader).map(WithoutComments)
    }
}

struct Reader;

impl<'de> Visitor<'de> for Reader {
    type Value = Value;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .map(|item| item.map(|WithoutComments(item)| item))
            .collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some((key, WithoutComments(value))) = entries.next_entry::<String, _>()? {
            if !key.starts_with('_') && fields.insert(key.clone(), value).is_some() {
                return Err(de::Error::custom(format!("the key `{key}` appears twice")));
            }
        }
        Ok(fields.into())
    }
}
