//! `messages_query`.

use homeport_core::messages::{Message, Position, Selection, Who};
use homeport_core::phone;
use homeport_core::search::Query;
use homeport_core::source::App;
use homeport_core::time::{TypedDate, Window};
use homeport_core::{Error, Result};
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::view::FIELDS;
use super::{Viewer, hidden};
use crate::call::Call;
use crate::paging;
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::contacts;
use crate::tools::shape::{Fields, count, explain_phrase};

const CANDIDATES_SHOWN: usize = 10;

pub struct MessagesQuery;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    /// A phone number, e-mail address (or part of either) or contact's name.
    handle: Option<String>,
    /// A group's name, or a result's `chat`.
    chat: Option<String>,
    /// A phrase to find in all history.
    search: Option<String>,
    since: Option<TypedDate>,
    /// A plain date includes its day.
    until: Option<TypedDate>,
    #[schemars(range(min = 1))]
    since_days: Option<u32>,
    unread: Option<bool>,
    /// A message id: returns it amid its conversation. Takes no filter.
    around: Option<i64>,
    /// A message id: returns its whole text, from character `offset`.
    id: Option<i64>,
    offset: Option<usize>,
    #[serde(default = "count::<50>")]
    #[schemars(range(min = 1, max = 500))]
    limit: usize,
    /// `nextCursor` of the last page.
    cursor: Option<String>,
    #[serde(default)]
    fields: Fields,
}

impl Tool for MessagesQuery {
    const NAME: &'static str = "messages_query";
    const DESCRIPTION: &'static str = "Read or search iMessage, SMS and RCS, newest first, with reactions and \
                                       attachment names. One-time codes are masked.";
    const APP: Option<App> = Some(App::Messages);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;

    fn run(call: &Call<'_>, mut args: Args) -> Result<Value> {
        for text in [&mut args.handle, &mut args.chat, &mut args.search, &mut args.cursor] {
            *text = text.take().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        }
        args.fields.check(FIELDS)?;
        args.fields.keep_with("text", &["textTruncated", "unsent", "undecodable", "codeMasked"]);
        let has_filter =
            [&args.handle, &args.chat, &args.search, &args.cursor].iter().any(|text| text.is_some())
                || args.since.or(args.until).is_some()
                || args.since_days.is_some()
                || args.unread.is_some();
        match (args.id, args.around, args.offset.unwrap_or(0)) {
            (None, None, 0) => list(call, &args),
            (Some(id), None, offset) if !has_filter => whole(call, id, offset),
            (None, Some(id), 0) if !has_filter => context(call, id, &args),
            _ => Err(Error::invalid(
                "Pass filters, or `around` with `limit`, or `id` with `offset`, but not a mixture of these.",
            )),
        }
    }
}

fn list(call: &Call<'_>, args: &Args) -> Result<Value> {
    let (source, hidden) = (call.messages()?, hidden(call)?);
    let query = args.search.as_deref().map(Query::substring).transpose()?;
    let handles = args.handle.as_deref().map(|typed| handles_of_contact(call, typed)).transpose()?.flatten();
    let selection = Selection {
        hidden: &hidden,
        who: handles.as_deref().map(Who::Handles).or(args.handle.as_deref().map(Who::Typed)),
        chat: args.chat.as_deref(),
        window: window(call, args)?,
        unread: args.unread,
        query: query.as_ref(),
    };
    let found =
        source.latest(&selection, args.cursor.as_deref().map(position_of).transpose()?, args.limit)?;
    let viewer = Viewer::new(call);
    let rows = paging::fitting(
        found.messages.iter().map(|message| args.fields.of(viewer.view(message, query.as_ref()))),
    );
    let last =
        found.messages[..rows.len()].last().filter(|_| found.has_more || rows.len() < found.messages.len());
    let mut result = listing(rows, found.total);
    if let Some(Message { date, id, .. }) = last {
        paging::mark_cut(&mut result, format!("{}:{id}", date.as_nanosecond()));
    }
    if found.total == 0 && args.chat.is_some() {
        result["message"] = "Nothing matches. `chat` is a group's name; for one person, use `handle`.".into();
    }
    explain_phrase(&mut result, args.search.as_deref());
    if found.total == 0 && handles.is_none() && args.handle.as_deref().is_some_and(could_be_name) {
        result["message"] = match contacts::directory(call) {
            Ok(_) => "No contact has that name. Try a number or address, or `chat` for a group.".into(),
            Err(cause) => format!("Names cannot be looked up, so pass a number or address. {cause}").into(),
        };
    }
    Ok(result)
}

fn context(call: &Call<'_>, id: i64, args: &Args) -> Result<Value> {
    let (messages, viewer) = (around(call, id, args.limit)?, Viewer::new(call));
    // Nearest first, so that a page too small for all of them loses the farthest.
    let centre = messages.iter().position(|message| message.id == id).unwrap_or(0);
    let mut order: Vec<usize> = (0..messages.len()).collect();
    order.sort_by_key(|index| index.abs_diff(centre));
    let views =
        paging::fitting(order.iter().map(|&index| args.fields.of(viewer.view(&messages[index], None))));
    let mut rows: Vec<(usize, Value)> = order.into_iter().zip(views).collect();
    rows.sort_by_key(|(index, _)| *index);
    let is_cut = rows.len() < messages.len();
    let mut result = listing(rows.into_iter().map(|(_, view)| view).collect(), messages.len());
    if is_cut {
        result["truncated"] = true.into();
        result["message"] =
            "The farthest messages did not fit. Pass the first or last id as `around`.".into();
    }
    Ok(result)
}

fn whole(call: &Call<'_>, id: i64, offset: usize) -> Result<Value> {
    let mut message = around(call, id, 1)?.swap_remove(0);
    let text = std::mem::take(&mut message.content.text);
    let (page, next_offset) = paging::text_page(&text, offset);
    let mut view = Viewer::new(call).view(&message, None);
    view["text"] = page.into();
    view["characters"] = text.chars().count().into();
    let mut result = listing(vec![view], 1);
    if let Some(next_offset) = next_offset {
        result["messages"][0]["textTruncated"] = true.into();
        result["nextOffset"] = next_offset.into();
        result["message"] = "There is more. Pass `nextOffset` as `offset`.".into();
    }
    Ok(result)
}

/// Never empty.
fn around(call: &Call<'_>, id: i64, limit: usize) -> Result<Vec<Message>> {
    let messages = call.messages()?.around(id, limit, &*hidden(call)?)?;
    if messages.is_empty() {
        return Err(Error::not_found(format!(
            "No message has the id {id}. Find it again with messages_query."
        )));
    }
    Ok(messages)
}

fn listing(rows: Vec<Value>, total: usize) -> Value {
    let mut result = json!({ "count": rows.len(), "total": total, "totalMatched": total });
    result["messages"] = rows.into();
    result
}

fn window(call: &Call<'_>, args: &Args) -> Result<Window> {
    let mut window = Window::between(args.since, args.until, call.zone());
    if window.start >= window.end {
        return Err(Error::invalid("`since` is after `until`. Swap them."));
    }
    if let Some(days) = args.since_days {
        let start = call.now().checked_sub(SignedDuration::from_hours(24 * i64::from(days)));
        window.start = window.start.max(start.unwrap_or(Timestamp::MIN));
    }
    Ok(window)
}

/// `None` unless the text names a contact.
fn handles_of_contact(call: &Call<'_>, typed: &str) -> Result<Option<Vec<String>>> {
    let Some(Ok(directory)) = could_be_name(typed).then(|| contacts::directory(call)) else {
        return Ok(None);
    };
    let mut named = directory.named(typed)?;
    // A card without a number or address cannot be who is meant, and two with the same ones are one person.
    named.retain(|contact| !directory.handle_keys(contact).is_empty());
    named.dedup_by_key(|contact| directory.handle_keys(contact));
    match named.as_slice() {
        [] => Ok(None),
        [contact] => Ok(Some(directory.handle_keys(contact))),
        several => {
            let shown = several.iter().take(CANDIDATES_SHOWN);
            let shown = shown
                .map(|contact| format!("{} ({})", contact.name, directory.handle_keys(contact).join(", ")));
            Err(Error::invalid(format!(
                "{} contacts have that name: {}. Pass a full name, number or address.",
                several.len(),
                shown.collect::<Vec<_>>().join("; ")
            )))
        }
    }
}

fn could_be_name(typed: &str) -> bool {
    !typed.contains('@') && !phone::is_number(phone::without_extension(typed))
}

fn position_of(cursor: &str) -> Result<Position> {
    let parse = |(date, id): (&str, &str)| {
        Some(Position { date: Timestamp::from_nanosecond(date.parse().ok()?).ok()?, id: id.parse().ok()? })
    };
    let position = cursor.split_once(':').and_then(parse);
    position.ok_or_else(|| Error::invalid("Invalid `cursor`: pass `nextCursor` from the last page as it is."))
}
