//! `calendar_delete_event`.

use homeport_core::Result;
use homeport_core::time::TypedDate;
use homeport_gate::{App, AppId, Behaviour, Call, Scope, Tool, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::row::{EventRow, occurrence_date};
use super::series::{Series, Span};
use super::{Calendar, meetings};
use crate::agenda::actions::{self, Named};
use crate::agenda::invitations::WouldNotify;

pub struct DeleteEvent;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Args {
    id: String,
    /// Default: thisEvent.
    span: Option<Span>,
    /// Which occurrence of a series, from calendar_query.
    occurrence_date: Option<TypedDate>,
    #[serde(default)]
    confirm_delete: bool,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Output {
    Preview {
        deleted: bool,
        would_delete: Box<EventRow>,
        span: Span,
        /// Up to two years ahead.
        occurrences_affected: Option<usize>,
        #[serde(flatten)]
        notice: WouldNotify,
    },
    Deleted {
        /// False in a preview.
        deleted: Named,
        occurrence_date: Option<String>,
        occurrences_deleted: Option<usize>,
        /// Whom the calendar server tells.
        notified: Option<Vec<String>>,
    },
}

impl Tool for DeleteEvent {
    const NAME: &'static str = "calendar_delete_event";
    const DESCRIPTION: &'static str = "Delete an event; only a preview without confirmDelete. A series needs \
        occurrenceDate (span thisEvent or futureEvents) or span allEvents.";
    const APP: Option<AppId> = Some(Calendar::ID);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = Args;
    type Output = Output;

    fn run(call: &Call<'_>, args: Args) -> Result<Output> {
        call.audit("confirmed", args.confirm_delete);
        let view = call.view::<Calendar>()?;
        let series = Series::for_writing(&view, &args.id)?;
        let span = args.span.unwrap_or(Span::This);
        let part = series.part(span, args.occurrence_date)?;
        let (count, event) = (series.count(&part)?, &part.occurrence.event);
        if !args.confirm_delete {
            return Ok(Output::Preview {
                deleted: false,
                would_delete: Box::new(view.row(&part.occurrence)),
                span,
                occurrences_affected: count,
                notice: WouldNotify::after(
                    actions::preview_message(&view.calendars, "confirmDelete"),
                    meetings::reached(&view, &part, None)?,
                ),
            });
        }
        view.delete(&part)?;
        Ok(Output::Deleted {
            deleted: Named { id: event.id.clone(), title: event.title.clone() },
            occurrence_date: occurrence_date(&part.occurrence, call.zone()).filter(|_| span != Span::All),
            occurrences_deleted: count,
            notified: call.notified(),
        })
    }
}
