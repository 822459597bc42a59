//! How a contact appears in results.

use std::collections::HashSet;

use homeport_core::contacts::{Birthday, Contact, Labelled};
use homeport_core::phone::{self, Region};
use homeport_gate::results::{flag, list, text};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

#[derive(Serialize, JsonSchema)]
pub struct ContactBrief {
    id: String,
    name: String,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContactRow {
    #[serde(flatten)]
    brief: ContactBrief,
    given_name: Option<String>,
    middle_name: Option<String>,
    family_name: Option<String>,
    nickname: Option<String>,
    organization: Option<String>,
    department: Option<String>,
    job_title: Option<String>,
    phones: Option<Vec<Phone>>,
    /// Each distinct number in international form.
    phones_e164: Option<Vec<String>>,
    emails: Option<Vec<Labelled>>,
    urls: Option<Vec<Labelled>>,
    postal_addresses: Option<Vec<Labelled>>,
    birthday: Option<Birthday>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Phone {
    #[serde(flatten)]
    as_stored: Labelled,
    e164: Option<String>,
    is_shortcode: Option<bool>,
}

impl ContactBrief {
    pub fn of(contact: &Contact) -> Self {
        Self { id: contact.id.clone(), name: contact.name.clone() }
    }
}

impl ContactRow {
    pub fn of(contact: &Contact, region: Region) -> Self {
        let phone = |stored: &Labelled| {
            let e164 = region.e164(&stored.value);
            let is_shortcode = flag(e164.is_none() && phone::is_short_code(&stored.value));
            Phone { as_stored: stored.clone(), e164, is_shortcode }
        };
        let (phones, mut seen) = (contact.phones.iter().map(phone).collect::<Vec<_>>(), HashSet::new());
        let distinct =
            phones.iter().filter_map(|phone| phone.e164.as_ref()).filter(|number| seen.insert(*number));
        Self {
            brief: ContactBrief::of(contact),
            given_name: text(&contact.given_name),
            middle_name: text(&contact.middle_name),
            family_name: text(&contact.family_name),
            nickname: text(&contact.nickname),
            organization: text(&contact.organization),
            department: text(&contact.department),
            job_title: text(&contact.job_title),
            phones_e164: list(distinct.cloned()),
            phones: list(phones),
            emails: list(contact.emails.clone()),
            urls: list(contact.urls.clone()),
            postal_addresses: list(contact.postal_addresses.clone()),
            birthday: contact.birthday,
        }
    }
}
