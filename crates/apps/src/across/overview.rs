//! `contacts_overview`: one person at a glance.

use homeport_core::contacts::Contact;
use homeport_core::text::first_chars;
use homeport_core::{Error, Result};
use homeport_gate::arguments::count;
use homeport_gate::results::text;
use homeport_gate::search::Overview;
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::person::{candidates, person_of};
use super::{Unavailable, excuse};
use crate::contacts::{ContactRow, Contacts};

const CANDIDATES_SHOWN: usize = 20;

pub struct ContactsOverview;

#[derive(Deserialize, JsonSchema)]
pub struct Args {
    id: Option<String>,
    /// A name, number or e-mail, in place of `id`.
    search: Option<String>,
    /// Of messages, of notes and of reminders.
    #[serde(default = "count::<10>")]
    #[schemars(range(min = 1, max = 25))]
    limit: usize,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Output {
    One {
        contact: Box<ContactRow>,
        #[serde(flatten)]
        by_app: Overview,
        /// Each app that could not be asked, with the reason.
        unavailable: Option<Unavailable>,
        message: Option<String>,
    },
    Several {
        /// The first 20 contacts that match.
        candidates: Vec<Candidate>,
        message: String,
    },
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Candidate {
    id: String,
    name: Option<String>,
    organization: Option<String>,
    /// Its first address or number.
    handle: Option<String>,
}

impl Tool for ContactsOverview {
    const NAME: &'static str = "contacts_overview";
    const DESCRIPTION: &'static str = "Brief on one person: their card, latest messages, last and next meetings, and the notes and \
        reminders that name them. An ambiguous name returns `candidates`.";
    const APP: Option<AppId> = Some(Contacts::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;
    type Output = Output;

    fn run(call: &Call<'_>, args: Args) -> Result<Output> {
        let directory = call.view::<Contacts>()?.directory_with_warnings()?;
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let (sought, found) = match (given(args.id), given(args.search)) {
            (Some(id), _) => (id.clone(), directory.get(&id).into_iter().collect()),
            (None, Some(text)) => (text.clone(), candidates(&directory, text.trim())?),
            (None, None) => {
                return Err(Error::invalid(
                    "Pass the contact's `id`, or a name, number or e-mail as `search`.",
                ));
            }
        };
        let contact = match found[..] {
            [contact] => contact,
            [] => {
                let sought = first_chars(&sought, 100);
                return Err(Error::not_found(format!(
                    "No contact matches \"{sought}\". Try part of the name, or `search` with `person`."
                )));
            }
            ref several => {
                return Ok(Output::Several {
                    candidates: several
                        .iter()
                        .take(CANDIDATES_SHOWN)
                        .map(|contact| candidate(contact))
                        .collect(),
                    message: format!("{} contacts match. Call again with the `id` of one.", several.len()),
                });
            }
        };
        let person = person_of(&directory, contact)?;
        let (by_app, failures) = Overview::of(call, &person, args.limit);
        failures.iter().for_each(|(_, error)| error.log("asking an app about a person"));
        let unavailable: Unavailable = failures.iter().map(|(app, error)| (app.0, excuse(error))).collect();
        Ok(Output::One {
            contact: Box::new(ContactRow::of(contact, directory.region())),
            by_app,
            unavailable: Some(unavailable).filter(|apps| !apps.is_empty()),
            message: person.caveat(),
        })
    }
}

fn candidate(contact: &Contact) -> Candidate {
    Candidate {
        id: contact.id.clone(),
        name: text(&contact.name),
        organization: text(&contact.organization),
        handle: contact.emails.iter().chain(&contact.phones).next().and_then(|first| text(&first.value)),
    }
}
