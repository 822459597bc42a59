//! Lets one thread hang up the HTTP request that another is making, which ureq does not offer.

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ureq::config::Config;
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, NextTimeout, RustlsConnector, TcpConnector, Transport,
};
use ureq::{Agent, Error, Timeout};

/// How often a waiting request checks whether it was cancelled.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

thread_local! {
    /// Kept per thread and not per connection, because connections are pooled and outlive their requests.
    static CURRENT: RefCell<Hangup> = RefCell::default();
}

/// An agent whose requests obey their thread's [`Hangup`].
pub fn agent(config: Config) -> Agent {
    let connector =
        ().chain(TcpConnector::default()).chain(CancellableConnector).chain(RustlsConnector::default());
    Agent::with_parts(config, connector, DefaultResolver::default())
}

#[derive(Default, Clone)]
pub struct Hangup(Arc<AtomicBool>);

impl Hangup {
    pub fn attach_to_this_thread(&self) {
        CURRENT.set(self.clone());
    }

    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

fn check_not_cancelled() -> io::Result<()> {
    if CURRENT.with_borrow(Hangup::is_requested) { Err(ErrorKind::ConnectionAborted.into()) } else { Ok(()) }
}

#[derive(Debug)]
struct CancellableConnector;

impl<T: Transport> Connector<T> for CancellableConnector {
    type Out = CancellableTransport<T>;

    fn connect(
        &self,
        _: &ConnectionDetails<'_>,
        socket: Option<T>,
    ) -> Result<Option<CancellableTransport<T>>, Error> {
        Ok(socket.map(CancellableTransport))
    }
}

#[derive(Debug)]
struct CancellableTransport<T>(T);

impl<T: Transport> Transport for CancellableTransport<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.0.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        check_not_cancelled()?;
        self.0.transmit_output(amount, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let started = Instant::now();
        while started.elapsed() < *timeout.after {
            check_not_cancelled()?;
            match self.0.await_input(NextTimeout { per_read: Some(POLL_INTERVAL.into()), ..timeout }) {
                Err(Error::Timeout(Timeout::PerRead)) => {}
                done => return done,
            }
        }
        Err(Error::Timeout(timeout.reason))
    }

    fn is_open(&mut self) -> bool {
        self.0.is_open()
    }
}
