//! Finding contacts, duplicates and groups.

use homeport_core::Result;
use homeport_core::contacts::{Contact, Likeness};
use homeport_core::source::{App, Shared};
use homeport_core::text::fold;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{FIELDS, directory_with_warnings, view};
use crate::call::Call;
use crate::paging::{Cursor, page};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::shape::{Fields, count};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Query {
    /// Part of a name, company, e-mail or phone number, in any format. Omit for everyone.
    #[serde(default)]
    search: String,
    /// Only those whose birthday is today or within this many days, soonest first.
    birthday_within_days: Option<u16>,
    #[serde(default)]
    fields: Fields,
    /// 0 = all.
    #[serde(default = "count::<100>")]
    limit: usize,
    cursor: Option<Cursor>,
}

impl Tool for Query {
    const NAME: &'static str = "contacts_query";
    const DESCRIPTION: &'static str = "Find contacts, ignoring case, accents and punctuation.";
    const APP: Option<App> = Some(App::Contacts);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Self;

    fn run(call: &Call<'_>, args: Self) -> Result<Value> {
        args.fields.check(FIELDS)?;
        let directory = directory_with_warnings(call)?;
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
        let mut result = page("contacts", &found, limit, args.cursor, |contact| {
            args.fields.of(view(contact, directory.region()))
        });
        if found.is_empty() {
            result["message"] = "No contact matches.".into();
        }
        Ok(result)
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

impl Tool for FindDuplicates {
    const NAME: &'static str = "contacts_duplicates";
    const DESCRIPTION: &'static str =
        "Find groups of contacts that share a phone number or e-mail, for contacts_merge.";
    const APP: Option<App> = Some(App::Contacts);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Self;

    fn run(call: &Call<'_>, args: Self) -> Result<Value> {
        let directory = directory_with_warnings(call)?;
        let groups = directory.duplicates(args.include_name_only);
        let mut result = page("groups", groups, args.limit, args.cursor, |group| {
            json!({
                "matchedOn": group.matched_on,
                "key": group.key,
                "confidence": if group.matched_on == Likeness::Name { "low" } else { "high" },
                "contacts": group.contacts.iter().map(|contact| view(contact, directory.region())).collect::<Value>(),
            })
        });
        result["scanned"] = directory.all().len().into();
        result["groupCount"] = groups.len().into();
        if groups.is_empty() {
            result["message"] = "No duplicates were found.".into();
        }
        Ok(result)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Groups {
    cursor: Option<Cursor>,
}

impl Tool for Groups {
    const NAME: &'static str = "contacts_groups";
    const DESCRIPTION: &'static str = "List contact groups.";
    const APP: Option<App> = Some(App::Contacts);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Self;

    fn run(call: &Call<'_>, args: Self) -> Result<Value> {
        let mut groups = call.contacts()?.groups()?;
        groups.warnings.into_iter().for_each(|warning| call.warn(warning.text));
        groups.items.sort_by_cached_key(|group| (fold(&group.name), group.id.clone()));
        Ok(page("groups", &groups.items, usize::MAX, args.cursor, |group| json!(group)))
    }
}
