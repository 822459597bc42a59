//! MCP over HTTP, on loopback only, for `tailscale serve` to forward to.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use homeport_core::{Error, Result};
use homeport_gate::{Caller, Gate};
use http::request::Parts;
use http::{HeaderValue, Method, Request, StatusCode, header};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use parking_lot::Mutex;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::{Map, Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use crate::admission::{Refusal, admit, forwarded_address, refusal};
use crate::approval::Approvals;
use crate::handler::Handler;
use crate::sessions::Sessions;
use crate::{MAX_REQUEST_BYTES, parse_message, protocol_error, socket_owner, stop_requested};

/// Longer than proxies keep an idle connection, so that they never reuse one that we are closing.
const HEAD_TIMEOUT: Duration = Duration::from_secs(100);
const MAX_FIRST_REQUEST_BYTES: usize = 16 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// The most that macOS grants a process.
const WANTED_DESCRIPTORS: u64 = 10_240;
const SESSION_HEADER: &str = "mcp-session-id";

type Response = http::Response<BoxBody<Bytes, Infallible>>;

pub struct Daemon {
    listener: std::net::TcpListener,
    port: u16,
}

impl Daemon {
    pub fn bind(port: u16) -> Result<Daemon> {
        let bound = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|listener| {
            listener.set_nonblocking(true)?;
            Ok(Daemon { port: listener.local_addr()?.port(), listener })
        });
        bound.map_err(|cause| {
            Error::unavailable(format!("Cannot listen on 127.0.0.1:{port}: {cause}. Stop what is using that port, or choose another with --port."))
        })
    }

    /// Serves until SIGTERM or SIGINT, then lets the writes under way finish. With a `prefix`, the endpoint is
    /// `/<prefix>/mcp`. `ready` gets the port once requests and signals are handled.
    pub fn serve(self, gate: Arc<Gate>, prefix: Option<&str>, ready: impl FnOnce(u16)) -> Result<()> {
        let failed = |cause| Error::unavailable(format!("Cannot start serving: {cause}."));
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .max_blocking_threads(128)
            .enable_all()
            .build()
            .map_err(failed)?;
        let path = prefix.map_or_else(|| "/mcp".to_owned(), |prefix| format!("/{prefix}/mcp"));
        let site = Arc::new(Site {
            gate,
            path,
            port: self.port,
            approvals: Arc::default(),
            sessions: Mutex::default(),
        });
        let served = runtime.block_on(async {
            let (listener, connections) = (TcpListener::from_std(self.listener)?, GracefulShutdown::new());
            let mut stop = std::pin::pin!(stop_requested());
            ready(self.port);
            let room = Arc::new(Semaphore::new(max_connections()));
            loop {
                let accept = async { (Arc::clone(&room).acquire_owned().await, listener.accept().await) };
                tokio::select! {
                    () = &mut stop => break,
                    (permit, accepted) = accept => match accepted {
                        Ok((stream, peer)) => {
                            let connection = Arc::clone(&site).connection(stream, peer, connections.watcher());
                            tokio::spawn(async move { (connection.await, permit) });
                        }
                        // Out of descriptors, most likely; some will be free again soon.
                        Err(cause) => {
                            tracing::warn!(code = cause.raw_os_error(), "accepting a connection failed");
                            tokio::time::sleep(Duration::from_millis(50)).await;
                        }
                    },
                }
            }
            drop(listener);
            site.gate.stop();
            let _ = tokio::time::timeout(Duration::from_secs(2), connections.shutdown()).await;
            Ok(())
        });
        runtime.shutdown_background();
        served.map_err(failed)
    }
}

/// Raises the limit on open files, and leaves half of it for the sources. Further clients wait their turn.
fn max_connections() -> usize {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.map_or(WANTED_DESCRIPTORS, |most| most.min(WANTED_DESCRIPTORS));
    let limit = current.unwrap_or(wanted);
    let is_raised =
        limit < wanted && setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }).is_ok();
    (if is_raised { wanted } else { limit.min(WANTED_DESCRIPTORS) } / 2) as usize
}

struct Site {
    gate: Arc<Gate>,
    path: String,
    port: u16,
    approvals: Arc<Approvals>,
    /// By device, so that none can use another's session.
    sessions: Mutex<HashMap<String, Arc<Sessions>>>,
}

impl Site {
    async fn connection(self: Arc<Self>, stream: TcpStream, peer: SocketAddr, shutdown: Watcher) {
        let port = self.port;
        let ours =
            tokio::task::spawn_blocking(move || socket_owner::is_ours(peer, port)).await.unwrap_or(false);
        let _ = stream.set_nodelay(true);
        let service = hyper::service::service_fn(|request| async {
            Ok::<_, Infallible>(self.respond(request, ours).await)
        });
        let connection = hyper::server::conn::http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(if ours { HEAD_TIMEOUT } else { Duration::from_secs(1) })
            .keep_alive(ours)
            .max_buf_size(64 << 10)
            .serve_connection(TokioIo::new(stream), service);
        let _ = shutdown.watch(connection).await;
    }

    async fn respond(&self, request: Request<Incoming>, from_our_account: bool) -> Response {
        let (started, (head, body)) = (Instant::now(), request.into_parts());
        let address = forwarded_address(&head.headers);
        let mut first_request = None;
        let (caller, refused) = match admit(&self.gate, &self.path, from_our_account, &head) {
            Ok(caller) => match read_body(body).await {
                Ok(body) => return self.serve(caller, head, &body).await,
                Err(refused) => (caller, refused),
            },
            Err(refused) => {
                if matches!(refused.reason, "policy" | "login" | "device") && is_mcp_client(&head) {
                    first_request = id_if_first_request(body).await;
                }
                (Caller::device("(unknown)"), refused)
            }
        };
        // The Python SDK shows the reason only if it comes as a JSON-RPC error.
        let reason = match is_mcp_client(&head) {
            true => protocol_error(first_request.as_ref().unwrap_or(&Value::Null), -32000, &refused.text),
            false => json!({ "error": refused.text }),
        };
        // Claude Code shows any 403 as a need to log in, and not what it says.
        let status = if first_request.is_some() { StatusCode::OK } else { refused.status };
        let mut response = json_response(status, &reason);
        if refused.status == StatusCode::METHOD_NOT_ALLOWED {
            // Every older client tries GET once, which is no denial worth a line.
            response.headers_mut().insert(header::ALLOW, HeaderValue::from_static("POST, DELETE"));
        } else {
            let mut extras = Map::from_iter([("reason".into(), refused.reason.into())]);
            extras.extend(address.map(|address| ("address".into(), address.to_string().into())));
            self.gate.audit_refused(&caller, started, extras);
        }
        response
    }

    async fn serve(&self, caller: Caller, mut head: Parts, body: &[u8]) -> Response {
        let in_session = head.headers.contains_key(SESSION_HEADER);
        if head.method == Method::DELETE && !in_session {
            let mut response = Response::default();
            *response.status_mut() = StatusCode::NO_CONTENT;
            return response;
        }
        let message = match parse_message(body) {
            Ok(message) => message,
            Err(_) if head.method == Method::DELETE => Value::Null,
            Err(error) => return json_response(StatusCode::BAD_REQUEST, &error),
        };
        let streams = is_mcp_client(&head);
        if !streams && let Some(refused) = self.refuse_unlisted_tool(&caller, &message) {
            return refused;
        }
        // A script sends neither header and wants one JSON reply; rmcp insists on both.
        head.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        head.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));

        // Older clients need a session for approvals and cancellation.
        let opens_session = streams && message["method"] == "initialize";
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_json_response(true)
            .with_sse_retry(None)
            .with_legacy_session_mode(in_session || opens_session);
        let sessions = Arc::clone(self.sessions.lock().entry(caller.account()).or_default());
        let handler =
            Handler { gate: Arc::clone(&self.gate), caller, approvals: Arc::clone(&self.approvals), streams };
        let service =
            StreamableHttpService::new(move || Ok(handler.clone()), Arc::clone(&sessions.manager), config);
        let closes_session = head.method == Method::DELETE;
        let mut response =
            service.handle(Request::from_parts(head, Full::new(Bytes::from(message.to_string())))).await;
        if let Some(id) = response.headers().get(SESSION_HEADER).and_then(|id| id.to_str().ok()) {
            sessions.note_opened(id).await;
        }
        // The Python SDK takes rmcp's 202 for a failure.
        if closes_session && response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        response
    }

    /// For a script, a tool that the device may not call at all is a 403. The gate still words and audits the refusal.
    /// An MCP client gets it as the call's result, since a 403 would not reach its model.
    fn refuse_unlisted_tool(&self, caller: &Caller, message: &Value) -> Option<Response> {
        let name = message["params"]["name"].as_str().filter(|_| message["method"] == "tools/call")?;
        let reply = self.gate.refusal(caller, name)?;
        Some(json_response(StatusCode::FORBIDDEN, &json!({ "error": reply.text })))
    }
}

/// Every MCP client must accept an event stream, and a plain script does not.
fn is_mcp_client(head: &Parts) -> bool {
    let accepts = head.headers.get_all(header::ACCEPT);
    accepts.iter().any(|accept| accept.to_str().is_ok_and(|accept| accept.contains("text/event-stream")))
}

/// The id of the request that opens a connection. Little is read, since the sender is not admitted.
async fn id_if_first_request(body: Incoming) -> Option<Value> {
    let body = Limited::new(body, MAX_FIRST_REQUEST_BYTES).collect();
    let body = tokio::time::timeout(Duration::from_secs(2), body).await.ok()?.ok()?.to_bytes();
    let request: Value = serde_json::from_slice(&body).ok()?;
    let id = Some(request["id"].clone()).filter(|id| id.is_string() || id.is_number());
    id.filter(|_| request["method"] == "initialize" || request["method"] == "server/discover")
}

async fn read_body(body: Incoming) -> Result<Bytes, Refusal> {
    let too_large = || {
        refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            "size",
            "The request is over the limit of 4 MiB. Send less at a time.",
        )
    };
    let declared_too_large = body.size_hint().lower() > MAX_REQUEST_BYTES as u64;
    if declared_too_large {
        // Read on for a moment, or a client that is still sending sees a reset instead of the reason.
        let mut body = body;
        let drain = async move { while let Some(Ok(_)) = body.frame().await {} };
        tokio::spawn(tokio::time::timeout(Duration::from_secs(2), drain));
        return Err(too_large());
    }
    match tokio::time::timeout(BODY_TIMEOUT, Limited::new(body, MAX_REQUEST_BYTES).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => Err(too_large()),
        _ => Err(refusal(
            StatusCode::REQUEST_TIMEOUT,
            "time",
            "The request did not arrive whole within 30 seconds. Send it again.",
        )),
    }
}

fn json_response(status: StatusCode, body: &Value) -> Response {
    let mut response = Response::new(Full::new(Bytes::from(body.to_string())).boxed());
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
