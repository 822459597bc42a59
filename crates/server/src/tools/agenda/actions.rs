//! Listing, creating, renaming and deleting calendars and lists themselves.

use homeport_core::collection::{Collection, CollectionKind};
use homeport_core::hidden::Names;
use homeport_core::{Error, Result};
use serde_json::{Value, json};

use super::Visible;
use super::visible::is_named;
use crate::call::{Call, Quota, Subject};
use crate::tools::shape::without_empty;

pub fn view(collection: &Collection) -> Value {
    without_empty(json!({
        "id": collection.id,
        "title": collection.title,
        "source": collection.account,
        "type": collection.kind,
        "allowsModify": collection.allows_modify,
        "isImmutable": collection.is_immutable,
        "isDefault": collection.is_default,
        "color": collection.color,
    }))
}

/// Audits an action's text arguments, and refuses those that it would ignore.
pub fn admit(call: &Call<'_>, action: &str, takes: &[&str], given: &[(&str, &Option<String>)]) -> Result<()> {
    if action != "list" {
        call.audit("action", action);
    }
    for (name, value) in given {
        let Some(value) = value.as_deref().filter(|value| !value.is_empty()) else { continue };
        if !takes.contains(name) {
            let takes = if takes.is_empty() { "no other argument".to_owned() } else { takes.join(", ") };
            return Err(Error::invalid(format!(
                "`{name}` does not go with action {action}, which takes {takes}."
            )));
        }
        if *name != "color" {
            call.audit(name, value);
        }
    }
    Ok(())
}

pub fn create(call: &Call<'_>, visible: &Visible, name: Option<&str>, color: Option<&str>) -> Result<Value> {
    let (title, color) = (new_title(call, visible, name)?, color.map(hex_color).transpose()?);
    let source = visible.kind.source(call)?;
    let subject = Subject { title: title.to_owned(), ..Subject::default() };
    let created = call.write(visible.kind.app(), subject, |journal| {
        source.create_collection(title, color.as_deref(), journal)
    })?;
    Ok(json!({ "created": view(&created) }))
}

pub fn rename(call: &Call<'_>, visible: &Visible, old: &Collection, name: Option<&str>) -> Result<Value> {
    if name.is_some_and(|name| name.trim() == old.title) {
        return Ok(json!({ "renamed": false, "message": "It already has that name." }));
    }
    let title = new_title(call, visible, name)?;
    check_mutable(visible, old)?;
    if hidden_from_anyone(call)?.contains(&old.title) {
        return Err(Error::denied(
            "The owner's policy refers to this name, so only the owner can change it.",
        ));
    }
    let source = visible.kind.source(call)?;
    let subject = Subject { title: title.to_owned(), ..subject(old) };
    let new =
        call.write(visible.kind.app(), subject, |journal| source.rename_collection(&old.id, title, journal))?;
    Ok(json!({ "renamed": { "from": old.title, "to": new.title, "id": new.id } }))
}

/// The collection that an action must be given.
pub fn required<'a>(visible: &'a Visible, title: Option<&str>, id: Option<&str>) -> Result<&'a Collection> {
    let noun = visible.kind.noun();
    visible
        .chosen(title, id)?
        .ok_or_else(|| Error::invalid(format!("This action needs `{noun}` or `{noun}Id`.")))
}

pub fn check_mutable(visible: &Visible, collection: &Collection) -> Result<()> {
    if collection.is_immutable {
        let (noun, title) = (visible.kind.noun(), &collection.title);
        return Err(Error::denied(format!(
            "The {noun} \"{title}\" cannot be renamed or deleted here. Use the app or account that it comes from."
        )));
    }
    Ok(())
}

/// One folder can be both a calendar and a list, so a name that is hidden for either protects both.
pub fn check_nothing_hidden(call: &Call<'_>, collection: &Collection, holds_sealed: bool) -> Result<()> {
    let hidden = call.hidden();
    if holds_sealed || is_named(&hidden.calendars, collection) || is_named(&hidden.lists, collection) {
        return Err(Error::denied(format!(
            "\"{}\" is protected, so only the owner can delete or merge it, in its own app.",
            collection.title
        )));
    }
    Ok(())
}

pub fn delete(call: &Call<'_>, visible: &Visible, subject: Subject, items: usize) -> Result<Value> {
    let source = visible.kind.source(call)?;
    call.spend(Quota::Deletions, items.max(1))?;
    let (id, title) = (subject.id.clone(), subject.title.clone());
    call.write(visible.kind.app(), subject, |journal| source.delete_collection(&id, false, journal))?;
    Ok(json!({ "deleted": title }))
}

pub fn subject(collection: &Collection) -> Subject {
    let Collection { id, title, .. } = collection.clone();
    Subject { places: vec![id.clone()], id, title, notifies: Vec::new() }
}

/// The `message` of a preview: how to go ahead, and how far an undo would reach.
pub fn preview_message(call: &Call<'_>, visible: &Visible, flag: &str) -> Result<String> {
    let undo = match visible.kind.source(call)?.lost_on_delete() {
        Some(lost) => format!("An undo could not restore: {}.", lost.trim_end_matches('.')),
        None => "changes_undo can take it back.".to_owned(),
    };
    Ok(format!("Nothing was changed. Repeat with {flag}: true to go ahead. {undo}"))
}

/// [`preview_message`] for the deletion of a whole calendar or list.
pub fn deletion_message(
    call: &Call<'_>,
    visible: &Visible,
    doomed: &Collection,
    flag: &str,
) -> Result<String> {
    let mut message = preview_message(call, visible, flag)?;
    if doomed.kind != CollectionKind::Local && visible.kind.source(call)?.lost_on_delete().is_none() {
        message.push_str(" If it is shared, an undo does not share it again.");
    }
    Ok(message)
}

/// The refusal of a hidden name depends on the policy alone, so it does not tell whether such a collection exists.
fn new_title<'a>(call: &Call<'_>, visible: &Visible, name: Option<&'a str>) -> Result<&'a str> {
    let title = name.unwrap_or_default().trim();
    if title.is_empty() || title.contains(char::is_control) {
        return Err(Error::invalid("This action needs `name`: one line of text."));
    }
    if visible.kind.hidden(call).contains(title) {
        return Err(Error::denied("That name cannot be used here. Choose another."));
    }
    if visible.all.iter().any(|one| one.title == title) {
        call.warn(format!("Another {} has this name, so both must now be named by id.", visible.kind.noun()));
    }
    Ok(title)
}

/// Hiding goes by name, so a rename by one device would show the collection to another.
fn hidden_from_anyone(call: &Call<'_>) -> Result<Names> {
    let policy = &call.rights()?.policy;
    let everyone = policy.nodes.values().map(|node| &node.hidden).chain([&policy.hidden]);
    Ok(everyone.flat_map(|hidden| hidden.calendars.iter().chain(&hidden.lists)).collect())
}

fn hex_color(text: &str) -> Result<String> {
    let digits = text.trim().trim_start_matches('#').to_ascii_uppercase();
    match (digits.len(), digits.bytes().all(|digit| digit.is_ascii_hexdigit())) {
        (6, true) => Ok(format!("#{digits}")),
        (3, true) => Ok(std::iter::once('#').chain(digits.chars().flat_map(|digit| [digit; 2])).collect()),
        _ => Err(Error::invalid("Invalid `color`: it must be hexadecimal, such as #1E88E5.")),
    }
}
