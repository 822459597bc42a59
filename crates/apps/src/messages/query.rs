//! `messages_query`.

use homeport_core::messages::{Message, Position, Selection, Who};
use homeport_core::search::Query;
use homeport_core::time::{TypedDate, Window};
use homeport_core::{Error, Result, phone};
use homeport_gate::arguments::count;
use homeport_gate::paging::{self, More, Page};
use homeport_gate::results::{Fields, Json, flag};
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Messages;
use super::row::{MessageRow, Rows};
use crate::contacts;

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
    fields: Fields<MessageRow>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    messages: Vec<Json<MessageRow>>,
    #[serde(flatten)]
    page: Page,
    /// With `id`, where the rest of the text starts.
    next_offset: Option<usize>,
}

impl Tool for MessagesQuery {
    const NAME: &'static str = "messages_query";
    const DESCRIPTION: &'static str = "Read or search iMessage, SMS and RCS, newest first, with reactions and \
                                       attachment names. One-time codes are masked.";
    const APP: Option<AppId> = Some(Messages::ID);
    const SCOPE: Scope = Scope::Read;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::READS;
    type Args = Args;
    type Output = Listed;

    fn run(call: &Call<'_>, mut args: Args) -> Result<Listed> {
        for text in [&mut args.handle, &mut args.chat, &mut args.search, &mut args.cursor] {
            *text = text.take().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        }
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

fn list(call: &Call<'_>, args: &Args) -> Result<Listed> {
    let view = call.view::<Messages>()?;
    let query = args.search.as_deref().map(Query::substring).transpose()?;
    let handles = args.handle.as_deref().map(|typed| handles_of_contact(call, typed)).transpose()?.flatten();
    let selection = Selection {
        who: handles.as_deref().map(Who::Handles).or(args.handle.as_deref().map(Who::Typed)),
        chat: args.chat.as_deref(),
        window: window(call, args)?,
        unread: args.unread,
        query: query.as_ref(),
        ..view.all()
    };
    let found = view.latest(selection, args.cursor.as_deref().map(position_of).transpose()?, args.limit)?;
    let row_maker = Rows::new(call);
    let rows = paging::fitting(
        found.messages.iter().map(|message| args.fields.of(row_maker.row(message, query.as_ref()))),
    );
    let last =
        found.messages[..rows.len()].last().filter(|_| found.has_more || rows.len() < found.messages.len());
    let more = More::after(last.map(|Message { date, id, .. }| format!("{}:{id}", date.as_nanosecond())));
    let mut page = Page { count: rows.len(), total: found.total, more };
    if found.total == 0 && args.chat.is_some() {
        page.more.message =
            Some("Nothing matches. `chat` is a group's name; for one person, use `handle`.".into());
    }
    page.explain_phrase(args.search.as_deref());
    if found.total == 0 && handles.is_none() && args.handle.as_deref().is_some_and(could_be_name) {
        page.more.message = Some(match contacts::directory(call) {
            Ok(_) => "No contact has that name. Try a number or address, or `chat` for a group.".into(),
            Err(cause) => format!("Names cannot be looked up, so pass a number or address. {cause}"),
        });
    }
    Ok(Listed { messages: rows, page, next_offset: None })
}

fn context(call: &Call<'_>, id: i64, args: &Args) -> Result<Listed> {
    let (messages, row_maker) = (call.view::<Messages>()?.around(id, args.limit)?, Rows::new(call));
    // Nearest first, so that a page too small for all of them loses the farthest.
    let centre = messages.iter().position(|message| message.id == id).unwrap_or(0);
    let mut order: Vec<usize> = (0..messages.len()).collect();
    order.sort_by_key(|index| index.abs_diff(centre));
    let views =
        paging::fitting(order.iter().map(|&index| args.fields.of(row_maker.row(&messages[index], None))));
    let mut rows: Vec<_> = order.into_iter().zip(views).collect();
    rows.sort_by_key(|(index, _)| *index);
    let is_cut = rows.len() < messages.len();
    let message =
        is_cut.then(|| "The farthest messages did not fit. Pass the first or last id as `around`.".into());
    let more = More { truncated: flag(is_cut), next_cursor: None, message };
    let page = Page { count: rows.len(), total: messages.len(), more };
    Ok(Listed { messages: rows.into_iter().map(|(_, row)| row).collect(), page, next_offset: None })
}

fn whole(call: &Call<'_>, id: i64, offset: usize) -> Result<Listed> {
    let mut message = call.view::<Messages>()?.around(id, 1)?.swap_remove(0);
    let text = std::mem::take(&mut message.content.text);
    let (part, next_offset) = paging::text_page(&text, offset);
    let mut row = Rows::new(call).row(&message, None);
    (row.text, row.characters) = (part.to_owned(), Some(text.chars().count()));
    row.text_truncated = flag(next_offset.is_some());
    let more = More {
        message: next_offset.map(|_| "There is more. Pass `nextOffset` as `offset`.".into()),
        ..More::default()
    };
    Ok(Listed { messages: vec![row.into()], page: Page { count: 1, total: 1, more }, next_offset })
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
