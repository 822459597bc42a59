//! Checks on the plain fields of events and reminders.

use homeport_core::search::Query;
use homeport_core::source::Edit;
use homeport_core::time::TypedDate;
use homeport_core::{Error, Result};

/// For dates inside flattened arguments, where serde would not say which one is wrong.
pub fn date(name: &str, text: Option<&str>) -> Result<Option<TypedDate>> {
    text.map(str::parse).transpose().map_err(|error: Error| error.context(format!("Invalid `{name}`")))
}

pub fn title(title: String) -> Result<String> {
    match text("title", Some(title))? {
        Edit::Set(title) if !title.trim().is_empty() => Ok(title),
        _ => Err(Error::invalid("Invalid `title`: it cannot be empty.")),
    }
}

/// An empty text clears the field.
pub fn text(name: &str, text: Option<String>) -> Result<Edit<String>> {
    let cannot_be_stored = |character: char| character.is_ascii_control() && !"\t\n\r".contains(character);
    match text {
        Some(text) if text.is_empty() => Ok(Edit::Clear),
        Some(text) if text.contains(cannot_be_stored) => {
            Err(Error::invalid(format!("Invalid `{name}`: it holds a control character. Remove it.")))
        }
        text => Ok(text.into()),
    }
}

pub fn url(url: Option<String>) -> Result<Edit<String>> {
    let is_absolute = |url: &str| {
        url.split_once(':').is_some_and(|(scheme, rest)| {
            scheme.starts_with(|first: char| first.is_ascii_alphabetic())
                && scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter))
                && !rest.trim_start_matches('/').is_empty()
                && !rest.contains(|letter: char| letter.is_whitespace() || letter.is_control())
        })
    };
    match text("url", url.map(|url| url.trim().to_owned()))? {
        Edit::Set(url) if !is_absolute(&url) => Err(Error::invalid(
            "Invalid `url`: it needs a scheme and no spaces, as in https://example.org/a.",
        )),
        edit => Ok(edit),
    }
}

/// What an edit leaves in a field that held `old`.
pub fn edited<T: Clone>(edit: &Edit<T>, mut old: Option<T>) -> Option<T> {
    edit.clone().apply(&mut old);
    old
}

/// `None` when there is nothing to search for.
pub fn search(text: Option<&str>) -> Result<Option<Query>> {
    Ok(text.map(Query::substring).transpose()?.filter(|query| !query.is_empty()))
}

/// `None` if the edit keeps the text, and empty if it clears it.
pub fn new_text(edit: &Edit<String>) -> Option<String> {
    (!edit.is_keep()).then(|| edited(edit, None).unwrap_or_default())
}
