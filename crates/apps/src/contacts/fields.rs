//! A contact's fields as callers give them, and their checks.

use homeport_core::contacts::{Birthday, ContactPatch, Labelled, List};
use homeport_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MAX_CHARS: usize = 2_000;
const MAX_VALUES: usize = 100;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NameFields {
    given_name: Option<String>,
    middle_name: Option<String>,
    family_name: Option<String>,
    nickname: Option<String>,
    organization: Option<String>,
    department: Option<String>,
    job_title: Option<String>,
    birthday: Option<TypedBirthday>,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
struct TypedBirthday {
    #[schemars(range(min = 1, max = 12))]
    month: i8,
    #[schemars(range(min = 1, max = 31))]
    day: i8,
    #[schemars(range(min = 1, max = 9999))]
    year: Option<i16>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct TypedValue {
    #[serde(default)]
    label: String,
    value: String,
}

impl NameFields {
    pub fn patch(&self) -> Result<ContactPatch> {
        let text = |name, typed: &Option<String>| {
            typed.as_deref().map(|typed| checked_text(name, typed)).transpose()
        };
        let birthday = self.birthday.map(|TypedBirthday { month, day, year }| {
            Birthday::new(month, day, year).ok_or_else(|| {
                Error::invalid("`birthday` is not a real date. Check its month, day and year.")
            })
        });
        Ok(ContactPatch {
            given_name: text("givenName", &self.given_name)?,
            middle_name: text("middleName", &self.middle_name)?,
            family_name: text("familyName", &self.family_name)?,
            nickname: text("nickname", &self.nickname)?,
            organization: text("organization", &self.organization)?,
            department: text("department", &self.department)?,
            job_title: text("jobTitle", &self.job_title)?,
            birthday: birthday.transpose()?.into(),
            ..ContactPatch::default()
        })
    }
}

pub fn checked(list: List, typed: &[TypedValue]) -> Result<Vec<Labelled>> {
    check_count(list, typed.len())?;
    let check = |typed: &TypedValue| {
        let value = checked_text(list.name(), &typed.value)?;
        let fault = match list {
            List::Phones if homeport_core::phone::digits(&value).is_empty() => Some("has no digits"),
            List::Emails if !is_address(&value) => Some("is not of the form name@example.org"),
            _ => None,
        };
        match fault {
            Some(fault) => {
                Err(Error::invalid(format!("\"{value}\" in {} {fault}. Correct it.", list.name())))
            }
            None => Ok(Labelled { label: list.label(&checked_text("label", &typed.label)?), value }),
        }
    };
    typed.iter().map(check).collect()
}

pub fn check_count(list: List, count: usize) -> Result<()> {
    if count > MAX_VALUES {
        return Err(Error::invalid(format!(
            "One argument takes at most {MAX_VALUES} {}. Use several calls.",
            list.name()
        )));
    }
    Ok(())
}

fn is_address(text: &str) -> bool {
    text.rsplit_once('@')
        .is_some_and(|(name, host)| !name.is_empty() && !host.is_empty() && !host.contains(' '))
}

fn checked_text(name: &str, typed: &str) -> Result<String> {
    if typed.chars().count() > MAX_CHARS {
        return Err(Error::invalid(format!("`{name}` is over {MAX_CHARS} characters. Shorten it.")));
    }
    // No vCard can hold the others, and a CardDAV server cannot send them back in XML.
    if typed.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\r' | '\t')) {
        return Err(Error::invalid(format!("`{name}` holds a control character. Remove it.")));
    }
    Ok(typed.trim().replace("\r\n", "\n").replace('\r', "\n"))
}
