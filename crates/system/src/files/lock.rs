//! Taking turns with other processes.

use std::fs::{self, File};
use std::io;
use std::time::{Duration, Instant};

/// Holds an advisory lock on an open file or folder, against other processes too, until it is dropped.
pub struct Lock(File);

impl Lock {
    /// `None` if someone else still holds it at the deadline.
    pub fn acquire(file: File, timeout: Duration) -> io::Result<Option<Lock>> {
        let deadline = Instant::now() + timeout;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Lock(file))),
                Err(fs::TryLockError::Error(cause)) => return Err(cause),
                Err(fs::TryLockError::WouldBlock) if Instant::now() >= deadline => return Ok(None),
                Err(fs::TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that is being started still shares the descriptor.
        let _ = self.0.unlock();
    }
}
