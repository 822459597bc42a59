//! Creating, changing, deleting and merging contacts.

use homeport_core::contacts::{Contact, ContactPatch, List, ListEdit, Merge};
use homeport_core::source::{App, Edit};
use homeport_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::fields::{NameFields, TypedValue, check_count, checked};
use super::{directory, find, view};
use crate::call::{Call, Quota, Subject};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::shape::without_empty;

const DUPLICATES_SHOWN: usize = 5;

#[derive(Deserialize, JsonSchema)]
pub struct Create {
    #[serde(flatten)]
    names: NameFields,
    /// Labels: mobile, iphone, home, work, main, fax, workfax, or your own.
    #[serde(default)]
    phones: Vec<TypedValue>,
    #[serde(default)]
    emails: Vec<TypedValue>,
    #[serde(default)]
    urls: Vec<TypedValue>,
}

impl Tool for Create {
    const NAME: &'static str = "contacts_create";
    const DESCRIPTION: &'static str = "Create a contact. Needs givenName, familyName or organization.";
    const APP: Option<App> = Some(App::Contacts);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS;
    type Args = Self;

    fn run(call: &Call<'_>, args: Self) -> Result<Value> {
        let region = call.settings().region;
        let values = |list, typed| {
            ListEdit { add: checked(list, typed)?, ..ListEdit::default() }.apply(list, &[], region)
        };
        let patch = ContactPatch {
            phones: values(List::Phones, &args.phones)?,
            emails: values(List::Emails, &args.emails)?,
            urls: values(List::Urls, &args.urls)?,
            ..args.names.patch()?
        };
        let new = Contact::default().patched(&patch);
        if [&new.given_name, &new.family_name, &new.organization].iter().all(|text| text.is_empty()) {
            return Err(Error::invalid(
                "A contact needs a name. Give `givenName`, `familyName` or `organization`.",
            ));
        }
        let (source, others) = (call.contacts()?, directory(call)?);
        let created =
            call.write(App::Contacts, subject(&new), |journal| source.create_contact(&patch, journal))?;
        call.audit("id", created.id.as_str());
        // Otherwise a device that may only write could look up whose number this is.
        let alike = if call.rights()?.has(Scope::Read) { others.alike(&created) } else { Vec::new() };
        let alike: Value = alike.iter().take(DUPLICATES_SHOWN).map(|other| brief(other)).collect();
        Ok(without_empty(json!({ "created": view(&created, region), "possibleDuplicates": alike })))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Update {
    id: String,
    #[serde(flatten)]
    edits: Edits,
    /// Needed for set…, remove…, and add… to a list that is not empty.
    #[serde(default)]
    confirm_replace: bool,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Edits {
    #[serde(flatten)]
    names: NameFields,
    clear_birthday: Option<bool>,
    add_phones: Option<Vec<TypedValue>>,
    add_emails: Option<Vec<TypedValue>>,
    add_urls: Option<Vec<TypedValue>>,
    set_phones: Option<Vec<TypedValue>>,
    set_emails: Option<Vec<TypedValue>>,
    set_urls: Option<Vec<TypedValue>>,
    remove_phones: Option<Vec<String>>,
    remove_emails: Option<Vec<String>>,
    remove_urls: Option<Vec<String>>,
}

impl Edits {
    fn argument_names(&self) -> Vec<String> {
        let Value::Object(arguments) = json!(self) else { return Vec::new() };
        arguments.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, _)| name).collect()
    }

    fn of(&self, list: List) -> Result<ListEdit> {
        let (add, set, remove) = match list {
            List::Phones => (&self.add_phones, &self.set_phones, &self.remove_phones),
            List::Emails => (&self.add_emails, &self.set_emails, &self.remove_emails),
            List::Urls => (&self.add_urls, &self.set_urls, &self.remove_urls),
            List::PostalAddresses => (&None, &None, &None),
        };
        let remove = remove.clone().unwrap_or_default();
        check_count(list, remove.len())?;
        Ok(ListEdit {
            set: set.as_deref().map(|set| checked(list, set)).transpose()?,
            add: checked(list, add.as_deref().unwrap_or_default())?,
            remove,
        })
    }
}

impl Tool for Update {
    const NAME: &'static str = "contacts_update";
    const DESCRIPTION: &'static str = "Change a contact. Only what is named changes; an empty text clears a field. \
        add… and remove… edit a list; set… replaces it.";
    const APP: Option<App> = Some(App::Contacts);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.idempotent();
    type Args = Self;

    fn run(call: &Call<'_>, args: Self) -> Result<Value> {
        let (directory, named) = (directory(call)?, args.edits.argument_names());
        call.audit("edits", named.clone());
        call.audit("confirmed", args.confirm_replace);
        let contact = find(&directory, &args.id)?;
        call.audit("contact", contact.id.as_str());
        if named.is_empty() {
            return Err(Error::invalid("There is nothing to change. Name at least one field."));
        }
        let edited = |list: List| {
            let (edit, current) = (args.edits.of(list)?, list.of(contact));
            let is_risky =
                edit.set.is_some() || !edit.remove.is_empty() || !(edit.add.is_empty() || current.is_empty());
            if is_risky && !args.confirm_replace {
                return Err(Error::invalid(format!(
                    "Nothing was changed. This alters the contact's {}, now {}. Check with the user, then repeat with \
                     `confirmReplace: true`.",
                    list.name(),
                    current.iter().map(|entry| entry.value.as_str()).collect::<Value>()
                )));
            }
            edit.apply(list, current, directory.region())
        };
        let mut patch = ContactPatch {
            phones: edited(List::Phones)?,
            emails: edited(List::Emails)?,
            urls: edited(List::Urls)?,
            ..args.edits.names.patch()?
        };
        if args.edits.clear_birthday == Some(true) {
            patch.birthday = Edit::Clear;
        }
        if contact.patched(&patch).name.is_empty() && !contact.name.is_empty() {
            return Err(Error::invalid(
                "This would leave the contact without any name. Keep one, or use contacts_delete.",
            ));
        }
        let source = call.contacts()?;
        let updated = call.write(App::Contacts, subject(contact), |journal| {
            source.update_contact(&contact.id, &patch, journal)
        })?;
        Ok(json!({ "updated": view(&updated, directory.region()) }))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Delete {
    id: String,
    #[serde(default)]
    confirm_delete: bool,
}

impl Tool for Delete {
    const NAME: &'static str = "contacts_delete";
    const DESCRIPTION: &'static str = "Delete a contact. Only previews without confirmDelete.";
    const APP: Option<App> = Some(App::Contacts);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.idempotent();
    type Args = Self;

    fn run(call: &Call<'_>, args: Self) -> Result<Value> {
        let (source, directory) = (call.contacts()?, directory(call)?);
        call.audit("confirmed", args.confirm_delete);
        let contact = find(&directory, &args.id)?;
        call.audit("id", contact.id.as_str());
        if !args.confirm_delete {
            return Ok(json!({
                "deleted": false,
                "wouldDelete": view(contact, directory.region()),
                "message": preview_message("confirmDelete", source.lost_on_delete()),
            }));
        }
        call.spend(Quota::Deletions, 1)?;
        call.write(App::Contacts, subject(contact), |journal| source.delete_contact(&contact.id, journal))?;
        Ok(json!({ "deleted": brief(contact) }))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MergeContacts {
    keep_id: String,
    /// These are deleted.
    #[schemars(length(max = 100))]
    merge_ids: Vec<String>,
    #[serde(default)]
    confirm_merge: bool,
}

impl Tool for MergeContacts {
    const NAME: &'static str = "contacts_merge";
    const DESCRIPTION: &'static str =
        "Merge contacts into one, uniting their fields and groups. Only previews without confirmMerge.";
    const APP: Option<App> = Some(App::Contacts);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES;
    type Args = Self;

    fn run(call: &Call<'_>, args: Self) -> Result<Value> {
        let (source, directory) = (call.contacts()?, directory(call)?);
        call.audit("confirmed", args.confirm_merge);
        let (keep, region) = (find(&directory, &args.keep_id)?, directory.region());
        call.audit("keepId", keep.id.as_str());
        let mut seen = std::collections::HashSet::from([&*keep.id]);
        let ids: Vec<&str> = args.merge_ids.iter().map(String::as_str).filter(|id| seen.insert(id)).collect();
        if ids.is_empty() {
            return Err(Error::invalid(
                "There is nothing to merge. Put another contact than `keepId` in `mergeIds`.",
            ));
        }
        let others = ids.iter().map(|id| find(&directory, id)).collect::<Result<Vec<_>>>()?;
        call.audit("mergeIds", ids.clone());
        let Merge { patch, merged, mut lost } = Merge::plan(keep, &others, region);
        lost.extend(source.lost_on_merge(&keep.id, &ids)?);

        let (mut result, lost_key) = if args.confirm_merge {
            call.spend(Quota::Deletions, ids.len())?;
            let subjects = [keep].iter().chain(&others).map(|contact| subject(contact)).collect();
            let kept = call.write_about(App::Contacts, subjects, |journal| {
                source.merge_contacts(&keep.id, &ids, &patch, journal)
            })?;
            let deleted: Value = others.into_iter().map(brief).collect();
            (json!({ "merged": true, "kept": view(&kept, region), "deleted": deleted }), "lost")
        } else {
            let preview = json!({
                "merged": false,
                "wouldKeep": view(&merged, region),
                "wouldDelete": others.iter().map(|other| view(other, region)).collect::<Value>(),
                "message": preview_message("confirmMerge", source.lost_on_delete()),
            });
            (preview, "wouldLose")
        };
        if !lost.is_empty() {
            result[lost_key] = lost.into();
        }
        Ok(result)
    }
}

fn subject(contact: &Contact) -> Subject {
    Subject { id: contact.id.clone(), title: contact.name.clone(), ..Subject::default() }
}

fn brief(contact: &Contact) -> Value {
    json!({ "id": contact.id, "name": contact.name })
}

fn preview_message(flag: &str, lost_on_undo: Option<&str>) -> String {
    let caveat =
        lost_on_undo.map(|what| format!(" An undo could not bring back {what}.")).unwrap_or_default();
    format!("Nothing was changed. Repeat with `{flag}: true` to go ahead.{caveat}")
}
