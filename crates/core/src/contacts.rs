//! Contacts, and the trait for whatever stores them.

mod edit;

use jiff::Timestamp;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::journal::{Journal, Restore};
use crate::source::{Edit, Listing, Shared, Snapshot, Source};

pub use edit::{List, ListEdit};

pub trait ContactSource: Source + Restore {
    /// Every person and company, in any order. Group cards are left out.
    fn contacts(&self) -> Result<Snapshot<Contact>>;

    fn groups(&self) -> Result<Listing<Vec<Group>>>;

    /// `patch` is applied to an empty card.
    fn create_contact(&self, patch: &ContactPatch, journal: &mut dyn Journal) -> Result<Shared<Contact>>;

    fn update_contact(
        &self,
        id: &str,
        patch: &ContactPatch,
        journal: &mut dyn Journal,
    ) -> Result<Shared<Contact>>;

    /// Also takes the card out of its groups.
    fn delete_contact(&self, id: &str, journal: &mut dyn Journal) -> Result<()>;

    /// Applies `patch`, which unites the fields of [`Contact`], to the survivor. The source adds whatever else the
    /// other cards hold (photos, prefixes, addresses, group memberships, unknown fields) and then deletes them.
    fn merge_contacts(
        &self,
        keep_id: &str,
        merge_ids: &[&str],
        patch: &ContactPatch,
        journal: &mut dyn Journal,
    ) -> Result<Shared<Contact>>;

    /// What merging these cards could not keep, for the preview.
    fn lost_on_merge(&self, keep_id: &str, merge_ids: &[&str]) -> Result<Vec<String>>;

    /// What an undo could not bring back after a deletion from this source, for previews.
    fn lost_on_delete(&self) -> Option<&'static str> {
        None
    }
}

/// Absent texts are empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contact {
    pub id: String,
    /// The name to show.
    pub name: String,
    pub given_name: String,
    pub middle_name: String,
    pub family_name: String,
    pub nickname: String,
    pub organization: String,
    pub department: String,
    pub job_title: String,
    pub phones: Vec<Labelled>,
    pub emails: Vec<Labelled>,
    pub urls: Vec<Labelled>,
    pub postal_addresses: Vec<Labelled>,
    pub birthday: Option<Birthday>,
    pub modified: Option<Timestamp>,
    /// The encoding that was guessed for its file, if a wrong guess would have changed its name.
    #[serde(skip)]
    pub guessed_encoding: Option<&'static str>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Labelled {
    /// `home`, `work`, `other`, `main`, `mobile`, `iPhone`, `home fax`, `work fax`, or a custom label.
    pub label: String,
    pub value: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Birthday {
    pub month: i8,
    pub day: i8,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub year: Option<i16>,
}

impl Birthday {
    pub const NO_YEAR: i16 = 1604;

    /// `None` unless the day exists. Apple writes 1604, a leap year, for no year.
    pub fn new(month: i8, day: i8, year: Option<i16>) -> Option<Birthday> {
        let date = Date::new(year.unwrap_or(Self::NO_YEAR), month, day).ok()?;
        (date.year() > 0).then_some(Birthday { month, day, year: year.filter(|&year| year != Self::NO_YEAR) })
    }

    /// How many days until it next comes; 0 on the day. In a common year, 29 February is kept on the 28th.
    pub fn days_from(self, today: Date) -> Option<i32> {
        let in_year =
            |year| Date::new(year, self.month, self.day).or(Date::new(year, self.month, self.day - 1)).ok();
        let next =
            [today.year(), today.year() + 1].into_iter().filter_map(in_year).find(|day| *day >= today)?;
        Some((next.duration_since(today).as_hours() / 24) as i32)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Group {
    pub id: String,
    pub name: String,
}

/// Only what is named changes. An empty text clears its field. A list is the whole new set, in which a value that
/// is already there stays as it is stored.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ContactPatch {
    pub given_name: Option<String>,
    pub middle_name: Option<String>,
    pub family_name: Option<String>,
    pub nickname: Option<String>,
    pub organization: Option<String>,
    pub department: Option<String>,
    pub job_title: Option<String>,
    pub phones: Option<Vec<Labelled>>,
    pub emails: Option<Vec<Labelled>>,
    pub urls: Option<Vec<Labelled>>,
    pub birthday: Edit<Birthday>,
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn a_birthday_comes_round_across_years_and_leap_days() {
        let days = |month, day, today| Birthday::new(month, day, None).unwrap().days_from(today);
        assert_eq!(days(3, 4, date(2027, 3, 4)), Some(0));
        assert_eq!(days(1, 2, date(2027, 12, 30)), Some(3));
        assert_eq!(days(2, 29, date(2027, 2, 27)), Some(1));
        assert_eq!(days(2, 29, date(2028, 2, 27)), Some(2));
    }
}
