//! Creating, changing, deleting and merging contacts.

use homeport_core::contacts::{Contact, ContactPatch, List, ListEdit};
use homeport_core::source::Edit;
use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use homeport_gate::results::list;
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::fields::{NameFields, TypedValue, check_count, checked};
use super::merge::Merge;
use super::row::ContactBrief;
use super::{ContactRow, Contacts, Directory};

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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Created {
    created: ContactRow,
    /// Contacts that share its name, a number or an address.
    possible_duplicates: Option<Vec<ContactBrief>>,
}

impl Tool for Create {
    const NAME: &'static str = "contacts_create";
    const DESCRIPTION: &'static str = "Create a contact. Needs givenName, familyName or organization.";
    const APP: Option<AppId> = Some(Contacts::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::ADDS;
    type Args = Self;
    type Output = Created;

    fn run(call: &Call<'_>, args: Self) -> Result<Created> {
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
        let view = call.view::<Contacts>()?;
        let directory = view.directory()?;
        let created = view.create(&patch)?;
        call.audit("id", created.id.as_str());
        // Otherwise a device that may only write could look up whose number this is.
        let alike = if call.may_read() { directory.alike(&created) } else { Vec::new() };
        let possible_duplicates =
            list(alike.iter().take(DUPLICATES_SHOWN).map(|other| ContactBrief::of(other)));
        Ok(Created { created: ContactRow::of(&created, region), possible_duplicates })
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

#[derive(Serialize, JsonSchema)]
pub struct Updated {
    updated: ContactRow,
}

impl Tool for Update {
    const NAME: &'static str = "contacts_update";
    const DESCRIPTION: &'static str = "Change a contact. Only what is named changes; an empty text clears a field. \
        add… and remove… edit a list; set… replaces it.";
    const APP: Option<AppId> = Some(Contacts::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.idempotent();
    type Args = Self;
    type Output = Updated;

    fn run(call: &Call<'_>, args: Self) -> Result<Updated> {
        let view = call.view::<Contacts>()?;
        let directory = view.directory()?;
        let named = args.edits.argument_names();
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
                    "Nothing was changed. This alters the contact's {}{}. Check with the user, then repeat with \
                     `confirmReplace: true`.",
                    list.name(),
                    call.if_readable(format!(
                        ", now {}",
                        current.iter().map(|entry| &*entry.value).collect::<Value>()
                    ))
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
        Ok(Updated { updated: ContactRow::of(&**view.update(contact, &patch)?, directory.region()) })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Delete {
    id: String,
    #[serde(default)]
    confirm_delete: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Deleted {
    Preview {
        deleted: bool,
        would_delete: Box<ContactRow>,
        message: String,
    },
    Done {
        /// False in a preview.
        deleted: ContactBrief,
    },
}

impl Tool for Delete {
    const NAME: &'static str = "contacts_delete";
    const DESCRIPTION: &'static str = "Delete a contact. Only previews without confirmDelete.";
    const APP: Option<AppId> = Some(Contacts::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.idempotent();
    type Args = Self;
    type Output = Deleted;

    fn run(call: &Call<'_>, args: Self) -> Result<Deleted> {
        let view = call.view::<Contacts>()?;
        let directory = view.directory()?;
        call.audit("confirmed", args.confirm_delete);
        let contact = find(&directory, &args.id)?;
        call.audit("id", contact.id.as_str());
        if !args.confirm_delete {
            return Ok(Deleted::Preview {
                deleted: false,
                would_delete: Box::new(ContactRow::of(contact, directory.region())),
                message: preview_message("confirmDelete", view.lost_on_delete()),
            });
        }
        view.delete(contact)?;
        Ok(Deleted::Done { deleted: ContactBrief::of(contact) })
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

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Merged {
    Preview {
        merged: bool,
        would_keep: ContactRow,
        would_delete: Vec<ContactRow>,
        would_lose: Option<Vec<String>>,
        message: String,
    },
    Done {
        merged: bool,
        kept: ContactRow,
        deleted: Vec<ContactBrief>,
        /// What the one card had no room for.
        lost: Option<Vec<String>>,
    },
}

impl Tool for MergeContacts {
    const NAME: &'static str = "contacts_merge";
    const DESCRIPTION: &'static str =
        "Merge contacts into one, uniting their fields and groups. Only previews without confirmMerge.";
    const APP: Option<AppId> = Some(Contacts::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES;
    type Args = Self;
    type Output = Merged;

    fn run(call: &Call<'_>, args: Self) -> Result<Merged> {
        let view = call.view::<Contacts>()?;
        let directory = view.directory()?;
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
        lost.extend(view.lost_on_merge(keep, &others)?);
        if !args.confirm_merge {
            return Ok(Merged::Preview {
                merged: false,
                would_keep: ContactRow::of(&merged, region),
                would_delete: others.iter().map(|other| ContactRow::of(other, region)).collect(),
                would_lose: list(lost),
                message: preview_message("confirmMerge", view.lost_on_delete()),
            });
        }
        let kept = ContactRow::of(&**view.merge(keep, &others, &patch)?, region);
        Ok(Merged::Done {
            merged: true,
            kept,
            deleted: others.into_iter().map(ContactBrief::of).collect(),
            lost: list(lost),
        })
    }
}

fn find<'a>(directory: &'a Directory, id: &str) -> Result<&'a Contact> {
    directory.get(id).map(|contact| &***contact).ok_or_else(|| {
        Error::not_found(format!(
            "No contact has the id \"{}\". Find it with contacts_query.",
            first_chars(id, 100)
        ))
    })
}

fn preview_message(flag: &str, lost_on_undo: Option<&str>) -> String {
    let caveat =
        lost_on_undo.map(|what| format!(" An undo could not bring back {what}.")).unwrap_or_default();
    format!("Nothing was changed. Repeat with `{flag}: true` to go ahead.{caveat}")
}
