//! Asks the owner through MCP elicitation.
//!
//! Older revisions wait inside the call. From 2026-07-28 the question goes back as the result and the client repeats
//! the call with the answer and a ticket. Tickets are random, live in memory and work once, for the very caller,
//! arguments and question that they were made for.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use homeport_gate::{Answer, Caller};
use homeport_system::{random_hex, sha256_hex};
use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema, InputRequest, InputRequiredResult,
};
use rmcp::service::RequestContext;
use serde_json::json;

const TIMEOUT: Duration = Duration::from_secs(600);
const OPEN_TICKETS: usize = 256;
const FIELD: &str = "approve";

#[derive(Default)]
pub struct Approvals {
    tickets: Mutex<VecDeque<Ticket>>,
}

struct Ticket {
    id: String,
    issued: Instant,
    call: String,
    question: String,
}

pub struct Approval<'a> {
    approvals: &'a Approvals,
    /// A digest of caller, tool and arguments. `None` where the question is asked inside the call.
    call: Option<String>,
    answered: Option<(String, Answer)>,
    can_ask: bool,
    pending: Option<InputRequiredResult>,
}

impl Approvals {
    pub fn for_request(
        &self,
        caller: &Caller,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Approval<'_> {
        let can_ask = context
            .client_capabilities()
            .and_then(|can| can.elicitation)
            .is_some_and(|modes| modes.supports_form());
        let repeats_calls =
            can_ask && context.protocol_version().is_some_and(|version| !version.has_initialize());
        let call = repeats_calls
            .then(|| sha256_hex(json!([caller.account(), request.name, request.arguments]).to_string()));
        let answered = request.request_state.as_ref().and_then(|id| {
            let mut tickets = self.tickets.lock();
            let position =
                tickets.iter().position(|ticket| ticket.id == *id && Some(&ticket.call) == call.as_ref())?;
            let ticket = tickets.remove(position).filter(|ticket| ticket.issued.elapsed() < TIMEOUT)?;
            let response = request.input_responses.as_ref()?.get(FIELD)?;
            Some((
                ticket.question,
                serde_json::from_value(response.clone()).map_or(Answer::No, |result| answer_in(&result)),
            ))
        });
        Approval { approvals: self, call, answered, can_ask, pending: None }
    }
}

impl Approval<'_> {
    pub async fn ask(&mut self, question: String, context: &RequestContext<RoleServer>) -> Answer {
        if !self.can_ask {
            return Answer::CannotAsk;
        }
        let Some(call) = self.call.clone() else {
            let asking = context.peer.create_elicitation_with_timeout(form(question), Some(TIMEOUT));
            return match context.ct.run_until_cancelled(asking).await {
                Some(Ok(result)) => answer_in(&result),
                _ => Answer::CannotAsk,
            };
        };
        if let Some((_, answer)) = self.answered.as_ref().filter(|(asked, _)| *asked == question) {
            return *answer;
        }
        let id = random_hex(16);
        let request = InputRequest::Elicitation(ElicitRequest::new(form(question.clone())));
        self.pending =
            Some(InputRequiredResult::new(Some([(FIELD.to_owned(), request)].into()), Some(id.clone())));
        let mut tickets = self.approvals.tickets.lock();
        tickets.truncate(OPEN_TICKETS - 1);
        tickets.push_front(Ticket { id, issued: Instant::now(), call, question });
        Answer::Later
    }

    pub fn into_pending(self) -> Option<InputRequiredResult> {
        self.pending
    }
}

fn form(message: String) -> ElicitRequestParams {
    let schema = json!({
        "type": "object",
        "properties": { FIELD: { "type": "boolean", "title": "Allow this" } },
        "required": [FIELD],
    });
    let requested_schema: ElicitationSchema =
        serde_json::from_value(schema).expect("the form is a valid schema");
    ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema }
}

fn answer_in(result: &ElicitResult) -> Answer {
    let ticked = result.content.as_ref().is_some_and(|content| content[FIELD] == true);
    if result.action == ElicitationAction::Accept && ticked { Answer::Yes } else { Answer::No }
}
