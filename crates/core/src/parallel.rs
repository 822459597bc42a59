//! Spreads a large load over all cores, on threads of its own so that it never queues behind a transcription.

use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, ScopedJoinHandle};

/// Asking reads several files on Linux.
pub static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// `inputs.iter().map(work)`, in order.
pub fn map<T: Sync, U: Send>(inputs: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    filter_map(inputs, |input| Some(work(input)))
}

/// `inputs.iter().filter_map(work)`, in order.
pub fn filter_map<'a, T: Sync, U: Send>(inputs: &'a [T], work: impl Fn(&'a T) -> Option<U> + Sync) -> Vec<U> {
    const BATCH: usize = 64;
    // Below this, starting a thread takes longer than the work.
    if inputs.len() <= 2 * BATCH {
        return inputs.iter().filter_map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let take_batches = || {
        let take = || {
            let number = next.fetch_add(1, Ordering::Relaxed);
            let batch = inputs.chunks(BATCH).nth(number)?;
            Some((number, batch.iter().filter_map(&work).collect::<Vec<U>>()))
        };
        std::iter::from_fn(take).collect::<Vec<_>>()
    };
    let mut batches: Vec<_> = thread::scope(|scope| {
        let others: Vec<_> = (1..*CORES).map(|_| scope.spawn(take_batches)).collect();
        take_batches().into_iter().chain(others.into_iter().flat_map(joined)).collect()
    });
    batches.sort_unstable_by_key(|(number, _)| *number);
    let mut outputs = Vec::with_capacity(batches.iter().map(|(_, batch)| batch.len()).sum());
    batches.into_iter().for_each(|(_, batch)| outputs.extend(batch));
    outputs
}

/// What a thread returned. Its panic goes on in this one.
pub fn joined<U>(thread: ScopedJoinHandle<'_, U>) -> U {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
