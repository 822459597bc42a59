//! What the tools for calendars and for lists themselves share: arguments, rows and previews.

use homeport_core::collection::{Collection, CollectionKind};
use homeport_core::{Error, Result};
use homeport_gate::Call;
use homeport_gate::results::flag;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::CollectionsView;

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CollectionRow {
    id: String,
    title: String,
    /// Its account.
    source: String,
    #[serde(rename = "type")]
    kind: CollectionKind,
    /// Whether its items can be changed.
    allows_modify: bool,
    /// Whether it can be neither renamed nor deleted.
    is_immutable: bool,
    /// Whether new items go here.
    is_default: bool,
    color: Option<String>,
    /// Whether someone else owns it and shares it with the owner.
    is_someone_elses: Option<bool>,
}

impl CollectionRow {
    pub fn of(collection: &Collection) -> Self {
        let Collection { id, title, account, kind, allows_modify, is_immutable, is_default, color, .. } =
            collection.clone();
        Self {
            id,
            title,
            source: account,
            kind,
            allows_modify,
            is_immutable,
            is_default,
            color,
            is_someone_elses: flag(collection.is_foreign),
        }
    }
}

/// An event or reminder that is gone.
#[derive(Serialize, JsonSchema)]
pub struct Named {
    pub id: String,
    pub title: String,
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

pub fn create(view: &CollectionsView<'_>, name: Option<&str>, color: Option<&str>) -> Result<CollectionRow> {
    let (title, color) = (title(name)?, color.map(hex_color).transpose()?);
    Ok(CollectionRow::of(&view.create(title, color.as_deref())?))
}

/// The collection that an action must be given.
pub fn required<'a>(
    view: &'a CollectionsView<'_>,
    title: Option<&str>,
    id: Option<&str>,
) -> Result<&'a Collection> {
    let noun = view.kind.noun;
    view.chosen(title, id)?
        .ok_or_else(|| Error::invalid(format!("This action needs `{noun}` or `{noun}Id`.")))
}

/// The `message` of a preview: how to go ahead, and how far an undo would reach.
pub fn preview_message(view: &CollectionsView<'_>, flag: &str) -> String {
    let undo = match view.lost_on_delete() {
        Some(lost) => format!("An undo could not restore: {}.", lost.trim_end_matches('.')),
        None => "changes_undo can take it back.".to_owned(),
    };
    format!("Nothing was changed. Repeat with {flag}: true to go ahead. {undo}")
}

/// [`preview_message`] for the deletion of a whole calendar or list.
pub fn deletion_message(view: &CollectionsView<'_>, doomed: &Collection, flag: &str) -> String {
    let mut message = preview_message(view, flag);
    if doomed.kind != CollectionKind::Local && view.lost_on_delete().is_none() {
        message.push_str(" If it is shared, an undo does not share it again.");
    }
    message
}

pub fn title(name: Option<&str>) -> Result<&str> {
    let title = name.unwrap_or_default().trim();
    if title.is_empty() || title.contains(char::is_control) {
        return Err(Error::invalid("This action needs `name`: one line of text."));
    }
    Ok(title)
}

fn hex_color(text: &str) -> Result<String> {
    let digits = text.trim().trim_start_matches('#').to_ascii_uppercase();
    match (digits.len(), digits.bytes().all(|digit| digit.is_ascii_hexdigit())) {
        (6, true) => Ok(format!("#{digits}")),
        (3, true) => Ok(std::iter::once('#').chain(digits.chars().flat_map(|digit| [digit; 2])).collect()),
        _ => Err(Error::invalid("Invalid `color`: it must be hexadecimal, such as #1E88E5.")),
    }
}
