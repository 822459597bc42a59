//! Answers MCP requests, handing each tool call to the gate on a thread of its own.

use std::sync::Arc;

use homeport_gate::{Answer, Caller, Client, Declared, Gate, Outcome};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult, ListResourceTemplatesResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, Prompt, PromptArgument, PromptMessage,
    ProtocolVersion, Role, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::approval::Approvals;
use crate::progress::Progress;
use crate::stdio::Turn;

#[derive(Clone)]
pub struct Handler {
    pub gate: Arc<Gate>,
    pub caller: Caller,
    pub approvals: Arc<Approvals>,
    /// False for a script that reads one JSON reply and so must get no progress.
    pub streams: bool,
}

type Context = RequestContext<RoleServer>;

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_prompts().build())
            .with_protocol_version(ProtocolVersion::V_2025_06_18)
            .with_server_info(Implementation::new("homeport", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.gate.instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            self.gate.tools_for(&self.caller).into_iter().map(listed).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut approval = self.approvals.for_request(&self.caller, &request, &context);
        let (events, mut inbox) = mpsc::unbounded_channel();
        let client = McpClient {
            events,
            cancellation: context.ct.clone(),
            turn: context.extensions.get::<Turn>().cloned(),
        };
        let (gate, caller) = (Arc::clone(&self.gate), self.caller.clone());
        let arguments = request.arguments.map_or(Value::Null, Value::Object);
        let running =
            tokio::task::spawn_blocking(move || gate.call(&caller, &request.name, arguments, &client));

        // Messages to the client go out from this task, so that they travel on this request's stream.
        let mut progress = Progress::new(context.meta.get_progress_token().filter(|_| self.streams));
        loop {
            tokio::select! {
                biased;
                event = inbox.recv() => match event {
                    Some(Event::Question(question, answer)) => {
                        let _ = answer.send(approval.ask(question, &context).await);
                    }
                    Some(Event::Progress(done, total)) => progress.note(done, total),
                    None => break,
                },
                () = progress.due() => progress.send(&context).await,
            }
        }
        progress.end().await;
        let reply =
            running.await.map_err(|_| ErrorData::internal_error("The call ended without a result.", None))?;
        if let Some(question) = approval.into_pending() {
            return Ok(question.into());
        }
        match reply.outcome {
            Outcome::Ok => Ok(CallToolResult::success(vec![ContentBlock::text(reply.text)]).into()),
            Outcome::Failed | Outcome::Forbidden => {
                Ok(CallToolResult::error(vec![ContentBlock::text(reply.text)]).into())
            }
            Outcome::UnknownTool => {
                Err(ErrorData::invalid_params(reply.parse().err().unwrap_or_default(), None))
            }
        }
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        let listed = self.gate.prompts().iter().map(|prompt| {
            let argument = |argument: &homeport_gate::PromptArgument| {
                PromptArgument::new(argument.name)
                    .with_description(argument.description)
                    .with_required(argument.required)
            };
            Prompt::new(
                prompt.name,
                Some(prompt.description),
                Some(prompt.argument.iter().map(argument).collect()),
            )
        });
        Ok(ListPromptsResult::with_all_items(listed.collect()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        let (description, text) = self
            .gate
            .prompt(&request.name, &request.arguments.unwrap_or_default())
            .map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)])
            .with_description(description)
            .into())
    }

    // Some clients ask for these whatever the capabilities say.
    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::default())
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::default())
    }
}

fn listed(tool: &Declared) -> Tool {
    let behaviour = tool.behaviour;
    let annotations = ToolAnnotations::new()
        .read_only(behaviour.read_only)
        .destructive(behaviour.destructive)
        .idempotent(behaviour.idempotent)
        .open_world(behaviour.open_world);
    Tool::new(tool.name, tool.description, tool.listed_schema()).with_annotations(annotations)
}

enum Event {
    Progress(f64, Option<f64>),
    Question(String, oneshot::Sender<Answer>),
}

struct McpClient {
    events: mpsc::UnboundedSender<Event>,
    cancellation: CancellationToken,
    turn: Option<Turn>,
}

impl Client for McpClient {
    fn progress(&self, done: f64, total: Option<f64>) {
        let _ = self.events.send(Event::Progress(done, total));
    }

    fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    fn let_others_pass(&self) {
        self.turn.iter().for_each(Turn::give_up);
    }

    fn ask_owner(&self, question: &str) -> Answer {
        let (answer, answered) = oneshot::channel();
        let _ = self.events.send(Event::Question(question.to_owned(), answer));
        answered.blocking_recv().unwrap_or(Answer::CannotAsk)
    }
}
