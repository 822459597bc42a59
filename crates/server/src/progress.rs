//! Paces a call's progress notifications.
//!
//! The TypeScript SDK handles a result before a notification that it read in the same chunk, reports that one as an
//! error, and some clients built on it then disconnect. So a quick call sends none, and a result keeps its distance.

use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::service::RequestContext;
use tokio::time::{Instant, sleep_until};

const INTERVAL: Duration = Duration::from_millis(500);
const DISTANCE: Duration = Duration::from_millis(100);

pub struct Progress {
    token: Option<ProgressToken>,
    highest: f64,
    unsent: Option<ProgressNotificationParam>,
    started: Instant,
    last_sent: Option<Instant>,
}

impl Progress {
    /// Without a token, nothing is ever sent.
    pub fn new(token: Option<ProgressToken>) -> Progress {
        Progress { token, highest: f64::NEG_INFINITY, unsent: None, started: Instant::now(), last_sent: None }
    }

    pub fn note(&mut self, done: f64, total: Option<f64>) {
        if let Some(token) = self.token.as_ref().filter(|_| done > self.highest) {
            self.highest = done;
            self.unsent.insert(ProgressNotificationParam::new(token.clone(), done)).total = total;
        }
    }

    /// Waits until there is something to send and it is time to.
    pub async fn due(&self) {
        match self.unsent {
            Some(_) => sleep_until(self.last_sent.unwrap_or(self.started) + INTERVAL).await,
            None => std::future::pending().await,
        }
    }

    pub async fn send(&mut self, context: &RequestContext<RoleServer>) {
        if let Some(latest) = self.unsent.take().filter(|_| !context.ct.is_cancelled()) {
            let _ = context.peer.notify_progress(latest).await;
            self.last_sent = Some(Instant::now());
        }
    }

    /// Waits until the result may follow.
    pub async fn end(self) {
        if let Some(sent) = self.last_sent {
            sleep_until(sent + DISTANCE).await;
        }
    }
}
