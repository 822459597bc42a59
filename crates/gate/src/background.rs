//! What a gate does between calls.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use homeport_core::OrLog;
use homeport_core::cache::ByAddress;

use crate::gate::Gate;

const POLICY_CHECK: Duration = Duration::from_secs(1);
/// A place can get a hidden name and lose it again while nobody calls.
const RESOLVE_INTERVAL: Duration = Duration::from_secs(600);
const LOAD_WAIT: Duration = Duration::from_secs(2);

impl Gate {
    /// What only the daemon does: loads every source ahead of need, and starts the jobs that are switched on.
    pub fn start_daemon(self: &Arc<Self>) {
        let gate = Arc::clone(self);
        thread::spawn(move || (0..gate.registry.apps.len()).for_each(|index| gate.warm(index)));
        for job in self.registry.apps.iter().flat_map(|app| app.jobs()) {
            let gate = Arc::clone(self);
            thread::spawn(move || job(&gate));
        }
        self.watch_policy();
    }

    /// Resolves the hidden names now, whenever the policy changes, and at intervals.
    pub fn watch_policy(self: &Arc<Self>) {
        let gate = Arc::clone(self);
        thread::spawn(move || {
            let (mut seen, mut resolved_at) = (None, Instant::now());
            while !gate.is_stopping() {
                // Each call reports a malformed policy.
                if let Ok(Some(policy)) = gate.policy()
                    && (seen != Some(ByAddress::of(&policy)) || resolved_at.elapsed() >= RESOLVE_INTERVAL)
                {
                    for app in
                        gate.registry.apps.iter().filter(|app| policy.entries_in(app.id()).next().is_some())
                    {
                        let (gate, app, policy) = (Arc::clone(&gate), Arc::clone(app), Arc::clone(&policy));
                        start_and_wait_briefly(move || {
                            let _span = tracing::error_span!("hiding", app = app.id().0).entered();
                            gate.resolve_one(&*app, &policy).or_log("recording hidden names");
                        });
                    }
                    (seen, resolved_at) = (Some(ByAddress::of(&policy)), Instant::now());
                }
                thread::sleep(POLICY_CHECK);
            }
        });
    }

    fn warm(self: &Arc<Self>, index: usize) {
        let gate = Arc::clone(self);
        start_and_wait_briefly(move || {
            let (app, started) = (&*gate.registry.apps[index], Instant::now());
            let _span = tracing::error_span!("load", app = app.id().0).entered();
            gate.recover_if_abandoned(app);
            for capability in app.capabilities() {
                if let Some(source) = capability.source.or_log("opening a source") {
                    source.warm();
                }
            }
            app.warm().or_log("loading");
            tracing::info!(ms = started.elapsed().as_millis(), "finished");
        });
    }
}

/// For loading one app at a time, since each uses every core and leaves memory that the next can use. One that waits
/// for a server or a prompt is left to finish on its own.
fn start_and_wait_briefly(load: impl FnOnce() + Send + 'static) {
    let (working, finished) = mpsc::channel::<()>();
    thread::spawn(move || {
        load();
        drop(working);
    });
    let _ = finished.recv_timeout(LOAD_WAIT);
}
