//! `contacts_overview`: one person at a glance.

use homeport_core::calendar::Occurrence;
use homeport_core::search::{Query, rank};
use homeport_core::source::{App, Shared};
use homeport_core::text::first_chars;
use homeport_core::time::Window;
use homeport_core::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::agenda::Visible;
use super::search::{Finder, Person, Source, around_now, candidates, excuse};
use super::{calendar, contacts, messages};
use crate::call::Call;
use crate::tool::{Behaviour, Entry, Scope, Tool, Trust};
use crate::tools::shape::{count, without_blank, without_empty};

pub const TOOLS: &[Entry] = &[Entry::of::<ContactsOverview>()];

const MEETINGS_EACH_WAY: usize = 3;
const CANDIDATES_SHOWN: usize = 20;

struct ContactsOverview;

#[derive(Deserialize, JsonSchema)]
struct Args {
    id: Option<String>,
    /// A name, number or e-mail, in place of `id`.
    search: Option<String>,
    /// Of messages, of notes and of reminders.
    #[serde(default = "count::<10>")]
    #[schemars(range(min = 1, max = 25))]
    limit: usize,
}

impl Tool for ContactsOverview {
    const NAME: &'static str = "contacts_overview";
    const DESCRIPTION: &'static str = "Brief on one person: their card, latest messages, last and next meetings, and the notes and \
        reminders that name them. An ambiguous name returns `candidates`.";
    const APP: Option<App> = Some(App::Contacts);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;

    fn run(call: &Call<'_>, args: Args) -> Result<Value> {
        let directory = contacts::directory_with_warnings(call)?;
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
                let brief = |contact: &&Shared<_>| {
                    let contact: &homeport_core::contacts::Contact = contact;
                    let handle =
                        contact.emails.iter().chain(&contact.phones).next().map(|first| &first.value);
                    without_blank(
                        json!({ "id": contact.id, "name": contact.name, "organization": contact.organization, "handle": handle }),
                    )
                };
                let message = format!("{} contacts match. Call again with the `id` of one.", several.len());
                return Ok(
                    json!({ "candidates": several.iter().take(CANDIDATES_SHOWN).map(brief).collect::<Vec<_>>(), "message": message }),
                );
            }
        };
        let person = Person::of(&directory, contact)?;
        let (mut result, mut unavailable) =
            (Map::from_iter([("contact".into(), contacts::view(contact, directory.region()))]), Map::new());
        for source in [Source::Messages, Source::Calendar, Source::Notes, Source::Reminders]
            .into_iter()
            .filter(|source| source.is_allowed(call))
        {
            match part(call, &person, source, args.limit) {
                Ok(lists) => {
                    result.extend(lists.into_iter().map(|(key, rows)| (key.to_owned(), rows.into())))
                }
                Err(error) => {
                    let reason = excuse(&error);
                    unavailable.insert(source.app().name().into(), reason.into());
                }
            }
        }
        result.extend((!unavailable.is_empty()).then(|| ("unavailable".into(), unavailable.into())));
        result.extend(person.caveat().map(|caveat| ("message".into(), caveat.into())));
        Ok(result.into())
    }
}

fn part(
    call: &Call<'_>,
    person: &Person,
    source: Source,
    limit: usize,
) -> Result<Vec<(&'static str, Vec<Value>)>> {
    let rows = match source {
        Source::Messages => messages::latest_with(call, &person.handles, limit)?,
        Source::Calendar => {
            let calendars = Visible::calendars(call)?;
            let (past, coming) = around_now(call, &calendars, MEETINGS_EACH_WAY, &|event| {
                person.is_in(event) && event.is_on()
            })?;
            let rows = |meetings: Vec<Occurrence>| {
                meetings.iter().map(|meeting| meeting_row(call, &calendars, meeting)).collect()
            };
            return Ok(vec![("lastMeetings", rows(past)), ("nextMeetings", rows(coming))]);
        }
        _ => {
            let query = Query::words("")?;
            let finder = Finder {
                call,
                text: "",
                query: &query,
                person: Some(person),
                window: Window::ALL,
                lists_changes: false,
                wanted: limit,
            };
            rank::merged(vec![finder.hits(source)?], limit).iter().map(|hit| hit()).collect()
        }
    };
    Ok(vec![(source.app().name(), rows)])
}

fn meeting_row(call: &Call<'_>, calendars: &Visible, meeting: &Occurrence) -> Value {
    let mut row = calendar::brief(meeting, calendars, call.zone());
    row["location"] = json!(meeting.event.location);
    without_empty(row)
}
