//! One thread that owns a framework object and takes calls for it, each under a deadline.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use crate::{Fault, Outcome};

type Job<T> = Box<dyn FnOnce(&T) + Send>;
type Start<T> = Box<dyn FnOnce() -> mpsc::Sender<Job<T>> + Send>;

pub(crate) struct Worker<T: ?Sized>(LazyLock<mpsc::Sender<Job<T>>, Start<T>>);

impl<T: ?Sized + 'static> Worker<T> {
    /// The thread starts with the first call. `open` runs on it, so the object never leaves it.
    pub fn new(open: impl FnOnce() -> Box<T> + Send + 'static) -> Self {
        Self(LazyLock::new(Box::new(|| {
            let (sender, jobs) = mpsc::channel::<Job<T>>();
            std::thread::spawn(move || {
                let object = open();
                for job in jobs {
                    // A panic drops the job's reply channel, which its caller sees.
                    let _ = catch_unwind(AssertUnwindSafe(|| job(&object)));
                }
            });
            sender
        })))
    }

    /// A call still queued at its deadline is withdrawn, so a message is never sent after its caller was told no.
    pub fn run<R: Send + 'static>(
        &self,
        deadline: Duration,
        call: impl FnOnce(&T) -> Outcome<R> + Send + 'static,
    ) -> Outcome<R> {
        let (reply, answer) = mpsc::channel();
        let claimed = Arc::new(AtomicBool::new(false));
        let claim = Arc::clone(&claimed);
        let job = move |object: &T| {
            if !claim.swap(true, Ordering::SeqCst) {
                let _ = reply.send(call(object));
            }
        };
        self.0.send(Box::new(job)).map_err(|_| Fault::NoResult)?;
        answer.recv_timeout(deadline).unwrap_or_else(|cause| match cause {
            RecvTimeoutError::Disconnected => Err(Fault::NoResult),
            RecvTimeoutError::Timeout if claimed.swap(true, Ordering::SeqCst) => Err(Fault::TimedOut),
            RecvTimeoutError::Timeout => Err(Fault::Busy),
        })
    }
}
