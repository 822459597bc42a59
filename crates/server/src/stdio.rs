//! MCP on standard input and output. Requests run and answer in the order sent, unless one gives up its turn, and
//! all are answered before the process ends.

use std::collections::{HashSet, VecDeque};
use std::future::{Future, ready};
use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;

use homeport_core::{Error, Result};
use homeport_gate::{Caller, Gate, Transport};
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, GetExtensions, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::{ErrorData, RoleServer};
use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::handler::Handler;
use crate::{MAX_REQUEST_BYTES, parse_message, protocol_error, stop_requested};

pub fn serve(gate: Arc<Gate>) -> Result<()> {
    let failed = |cause| Error::unavailable(format!("Cannot start serving: {cause}."));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    gate.watch_policy();
    let (events, inbox) = mpsc::unbounded_channel();
    let lines = events.clone();
    std::thread::spawn(move || read_messages(&lines));
    let pipe = OrderedPipe {
        events,
        inbox,
        waiting: VecDeque::new(),
        turn: None,
        running: HashSet::new(),
        questions: Vec::new(),
        ended: false,
    };
    let handler = Handler {
        gate: Arc::clone(&gate),
        caller: Caller::local(Transport::Stdio),
        approvals: Arc::default(),
        streams: true,
    };
    runtime.block_on(async {
        tokio::select! {
            _ = rmcp::service::serve_directly(handler, pipe, None).waiting() => {}
            () = stop_requested() => {}
        }
        // The runtime goes on meanwhile, so that the last writes are answered.
        let _ = tokio::task::spawn_blocking(move || gate.stop()).await;
    });
    runtime.shutdown_background();
    Ok(())
}

/// Travels with a request, so that a long call can let later ones start.
#[derive(Clone)]
pub struct Turn {
    id: RequestId,
    events: mpsc::UnboundedSender<Event>,
}

impl Turn {
    pub fn give_up(&self) {
        let _ = self.events.send(Event::TurnGivenUp(self.id.clone()));
    }
}

enum Event {
    Line(Line),
    TurnGivenUp(RequestId),
    EndOfInput,
}

/// A message, or the error that answers a bad line.
type Line = Result<Box<ClientJsonRpcMessage>, Value>;

fn read_messages(events: &mpsc::UnboundedSender<Event>) {
    let mut input = io::stdin().lock();
    while let Some(line) = next_line(&mut input) {
        let typed = line.and_then(|line| parse_message(&line)).and_then(|message| {
            let id = message["id"].clone();
            serde_json::from_value(message)
                .map_err(|_| protocol_error(&id, -32600, "This is not a valid JSON-RPC request."))
        });
        let _ = events.send(Event::Line(typed));
    }
    let _ = events.send(Event::EndOfInput);
}

/// The next line that is not blank, or the error that answers one that is too long.
pub fn next_line(input: &mut impl BufRead) -> Option<Result<Vec<u8>, Value>> {
    loop {
        let mut line = Vec::new();
        input
            .take(MAX_REQUEST_BYTES as u64 + 1)
            .read_until(b'\n', &mut line)
            .ok()
            .filter(|read| *read > 0)?;
        if line.len() > MAX_REQUEST_BYTES {
            if !line.ends_with(b"\n") {
                input.skip_until(b'\n').ok()?;
            }
            return Some(Err(protocol_error(
                &Value::Null,
                -32600,
                "The request is over the limit of 4 MiB. Send less at a time.",
            )));
        }
        if !line.trim_ascii().is_empty() {
            return Some(Ok(line));
        }
    }
}

pub fn write_line(message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}

struct OrderedPipe {
    events: mpsc::UnboundedSender<Event>,
    inbox: mpsc::UnboundedReceiver<Event>,
    waiting: VecDeque<Line>,
    /// The request that the waiting ones wait for.
    turn: Option<RequestId>,
    running: HashSet<RequestId>,
    /// Our requests that the client has yet to answer.
    questions: Vec<RequestId>,
    ended: bool,
}

impl OrderedPipe {
    fn start_next(&mut self) -> Option<ClientJsonRpcMessage> {
        while self.turn.is_none() {
            match self.waiting.pop_front()? {
                Err(error) => drop(write_line(&error)),
                Ok(mut message) => {
                    if let JsonRpcMessage::Request(request) = &mut *message {
                        request
                            .request
                            .extensions_mut()
                            .insert(Turn { id: request.id.clone(), events: self.events.clone() });
                        self.running.insert(request.id.clone());
                        self.turn = Some(request.id.clone());
                    }
                    return Some(*message);
                }
            }
        }
        None
    }

    fn finish(&mut self, id: &RequestId) {
        self.running.remove(id);
        self.turn.take_if(|turn| turn == id);
    }

    /// Answers and notifications never wait: the running call may depend on them.
    fn note_at_once(&mut self, message: &ClientJsonRpcMessage) {
        if let JsonRpcMessage::Notification(notification) = message
            && let ClientNotification::CancelledNotification(cancelled) = &notification.notification
            && let Some(id) = &cancelled.params.request_id
        {
            self.finish(id);
            self.waiting.retain(
                |line| !matches!(line.as_deref(), Ok(JsonRpcMessage::Request(request)) if request.id == *id),
            );
        }
        if let JsonRpcMessage::Response(response) = message {
            self.questions.retain(|id| *id != response.id);
        }
    }
}

impl rmcp::transport::Transport<RoleServer> for OrderedPipe {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        match &message {
            JsonRpcMessage::Response(response) => self.finish(&response.id),
            JsonRpcMessage::Error(error) => error.id.iter().for_each(|id| self.finish(id)),
            JsonRpcMessage::Request(request) => self.questions.push(request.id.clone()),
            JsonRpcMessage::Notification(_) => {}
        }
        ready(write_line(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(request) = self.start_next() {
                return Some(request);
            }
            if self.ended {
                if let Some(id) = self.questions.pop() {
                    return Some(JsonRpcMessage::error(
                        ErrorData::internal_error("The input has ended.", None),
                        Some(id),
                    ));
                }
                if self.running.is_empty() {
                    return None;
                }
            }
            match self.inbox.recv().await? {
                Event::Line(Ok(message)) if !matches!(*message, JsonRpcMessage::Request(_)) => {
                    self.note_at_once(&message);
                    return Some(*message);
                }
                Event::Line(line) => self.waiting.push_back(line),
                Event::TurnGivenUp(id) => drop(self.turn.take_if(|turn| *turn == id)),
                Event::EndOfInput => self.ended = true,
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
