//! `calendar_delete_event`.

use homeport_core::Result;
use homeport_core::source::App;
use homeport_core::time::TypedDate;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::series::{Series, Span};
use super::{invitations, occurrence_date, subject, view};
use crate::call::{Call, Quota};
use crate::tool::{Behaviour, Scope, Tool, Trust};
use crate::tools::agenda::{Visible, actions};
use crate::tools::shape::without_empty;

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

impl Tool for DeleteEvent {
    const NAME: &'static str = "calendar_delete_event";
    const DESCRIPTION: &'static str = "Delete an event; only a preview without confirmDelete. A series needs \
        occurrenceDate (span thisEvent or futureEvents) or span allEvents.";
    const APP: Option<App> = Some(App::Calendar);
    const SCOPE: Scope = Scope::Write;
    const TRUST: Trust = Trust::Untrusted;
    const BEHAVIOUR: Behaviour = Behaviour::CHANGES.open_world();
    type Args = Args;

    fn run(call: &Call<'_>, args: Args) -> Result<Value> {
        call.audit("confirmed", args.confirm_delete);
        let calendars = Visible::calendars(call)?;
        let series = Series::for_writing(call, &calendars, &args.id)?;
        let span = args.span.unwrap_or(Span::This);
        let part = series.part(span, args.occurrence_date)?;
        let (count, event) = (series.count(&part)?, &part.occurrence.event);
        let reached = || invitations::reached_by(call, &calendars, &part, None);
        if !args.confirm_delete {
            let mut preview = without_empty(json!({
                "deleted": false,
                "wouldDelete": view(&part.occurrence, &calendars, call.zone()),
                "span": span,
                "occurrencesAffected": count,
                "message": actions::preview_message(call, &calendars, "confirmDelete")?,
            }));
            invitations::add_to_preview(&mut preview, reached()?);
            return Ok(preview);
        }
        let notified =
            invitations::approve(call, &format!("delete {}", part.described(call.zone())), reached)?;
        call.spend(Quota::Deletions, 1)?;
        let (source, id) = (call.calendar()?, &series.first.event.id);
        call.write(App::Calendar, subject(event, notified.clone()), |journal| {
            source.delete_event(id, part.target, journal)
        })?;
        Ok(without_empty(json!({
            "deleted": { "id": id, "title": event.title },
            "occurrenceDate": occurrence_date(&part.occurrence, call.zone()).filter(|_| span != Span::All),
            "occurrencesDeleted": count,
            "notified": notified,
        })))
    }
}
