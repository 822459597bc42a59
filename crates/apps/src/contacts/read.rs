//! Finding contacts, duplicates and groups.

use homeport_core::Result;
use homeport_core::contacts::{Contact, Group};
use homeport_core::source::Shared;
use homeport_core::text::fold;
use homeport_gate::arguments::count;
use homeport_gate::paging::{Cursor, Page, page};
use homeport_gate::results::{Fields, Json};
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::duplicates::Likeness;
use super::{ContactRow, Contacts};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Query {
    /// Part of a name, company, e-mail or phone number, in any format. Omit for everyone.
    #[serde(default)]
    search: String,
    /// Only those whose birthday is today or within this many days, soonest first.
    birthday_within_days: Option<u16>,
    #[serde(default)]
    fields: Fields<ContactRow>,
    /// 0 = all.
    #[serde(default = "count::<100>")]
    limit: usize,
    cursor: Option<Cursor>,
}

#[derive(Serialize, JsonSchema)]
pub struct Cards {
    contacts: Vec<Json<ContactRow>>,
    #[serde(flatten)]
    page: Page,
}

impl Tool for Query {
    const NAME: &'static str = "contacts_query";
    const DESCRIPTION: &'static str = "Find contacts, ignoring case, accents and punctuation.";
    const APP: Option<AppId> = Some(Contacts::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Self;
    type Output = Cards;

    fn run(call: &Call<'_>, args: Self) -> Result<Cards> {
        let directory = call.view::<Contacts>()?.directory_with_warnings()?;
        let mut found = if args.search.trim().is_empty() {
            directory.all().collect()
        } else {
            directory.search(&args.search)?
        };
        if let Some(days) = args.birthday_within_days {
            let today = call.zone().to_datetime(call.now()).date();
            let days_to_go = |contact: &&Shared<Contact>| contact.birthday?.days_from(today);
            found.retain(|contact| days_to_go(contact).is_some_and(|to_go| to_go <= days.into()));
            found.sort_by_cached_key(days_to_go);
        }
        let limit = if args.limit == 0 { usize::MAX } else { args.limit };
        let (contacts, mut page) = page(&found, limit, args.cursor, |contact| {
            args.fields.of(ContactRow::of(contact, directory.region()))
        });
        if found.is_empty() {
            page.more.message = Some("No contact matches.".into());
        }
        Ok(Cards { contacts, page })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FindDuplicates {
    /// Also those that share only a name.
    #[serde(default)]
    include_name_only: bool,
    #[serde(default = "count::<50>")]
    #[schemars(range(min = 1))]
    limit: usize,
    cursor: Option<Cursor>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DuplicateGroups {
    groups: Vec<Json<DuplicateGroup>>,
    /// How many contacts were compared.
    scanned: usize,
    /// The same as `total`.
    group_count: usize,
    #[serde(flatten)]
    page: Page,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DuplicateGroup {
    matched_on: Likeness,
    /// What they share; of a number, only its last digits.
    key: String,
    /// `low` if they share only a name, else `high`.
    confidence: &'static str,
    contacts: Vec<ContactRow>,
}

impl Tool for FindDuplicates {
    const NAME: &'static str = "contacts_duplicates";
    const DESCRIPTION: &'static str =
        "Find groups of contacts that share a phone number or e-mail, for contacts_merge.";
    const APP: Option<AppId> = Some(Contacts::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Self;
    type Output = DuplicateGroups;

    fn run(call: &Call<'_>, args: Self) -> Result<DuplicateGroups> {
        let directory = call.view::<Contacts>()?.directory_with_warnings()?;
        let found = directory.duplicates(args.include_name_only);
        let (groups, mut page) = page(found, args.limit, args.cursor, |group| {
            Json::from(DuplicateGroup {
                matched_on: group.matched_on,
                key: group.key.clone(),
                confidence: if group.matched_on == Likeness::Name { "low" } else { "high" },
                contacts: group
                    .contacts
                    .iter()
                    .map(|contact| ContactRow::of(contact, directory.region()))
                    .collect(),
            })
        });
        if found.is_empty() {
            page.more.message = Some("No duplicates were found.".into());
        }
        Ok(DuplicateGroups { groups, scanned: directory.all().len(), group_count: found.len(), page })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Groups {
    cursor: Option<Cursor>,
}

#[derive(Serialize, JsonSchema)]
pub struct GroupList {
    groups: Vec<Json<Group>>,
    #[serde(flatten)]
    page: Page,
}

impl Tool for Groups {
    const NAME: &'static str = "contacts_groups";
    const DESCRIPTION: &'static str = "List contact groups.";
    const APP: Option<AppId> = Some(Contacts::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Self;
    type Output = GroupList;

    fn run(call: &Call<'_>, args: Self) -> Result<GroupList> {
        let mut all = call.view::<Contacts>()?.groups()?;
        all.sort_by_cached_key(|group| (fold(&group.name), group.id.clone()));
        let (groups, page) = page(&all, usize::MAX, args.cursor, |group| group.clone().into());
        Ok(GroupList { groups, page })
    }
}
