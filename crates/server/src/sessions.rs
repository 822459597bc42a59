//! One device's MCP sessions over HTTP.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::SessionManager;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;

const IDLE_SESSION_LIFE: Duration = Duration::from_secs(24 * 3_600);
const SESSIONS_PER_DEVICE: usize = 128;

pub struct Sessions {
    pub manager: Arc<LocalSessionManager>,
    oldest_first: Mutex<VecDeque<String>>,
}

impl Default for Sessions {
    fn default() -> Self {
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(IDLE_SESSION_LIFE);
        manager.session_config.sse_retry = None;
        // Nothing resumes a stream, so results need not stay in memory.
        manager.session_config.completed_cache_ttl = Duration::ZERO;
        Sessions { manager: Arc::new(manager), oldest_first: Mutex::default() }
    }
}

impl Sessions {
    /// Clients often leave without closing their session, so the oldest makes room.
    pub async fn note_opened(&self, id: &str) {
        let evicted = {
            let open = self.manager.sessions.read().await;
            let mut oldest_first = self.oldest_first.lock();
            oldest_first.retain(|id| open.contains_key(id.as_str()));
            oldest_first.push_back(id.to_owned());
            (oldest_first.len() > SESSIONS_PER_DEVICE).then(|| oldest_first.pop_front()).flatten()
        };
        if let Some(evicted) = evicted {
            let _ = self.manager.close_session(&evicted.into()).await;
        }
    }
}
