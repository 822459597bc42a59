//! Spreads a large load over all cores, on threads of its own so that it never queues behind a transcription.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// `inputs.iter().map(work)`, in order.
pub fn map<T: Sync, U: Send>(inputs: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    const BATCH: usize = 64;
    if inputs.len() <= BATCH {
        return inputs.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let take_batches = || {
        let take = || {
            let number = next.fetch_add(1, Ordering::Relaxed);
            Some((number, inputs.chunks(BATCH).nth(number)?.iter().map(&work).collect::<Vec<U>>()))
        };
        std::iter::from_fn(take).collect::<Vec<_>>()
    };
    let mut batches = thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let others: Vec<_> = (1..cores).map(|_| scope.spawn(take_batches)).collect();
        let mut batches = take_batches();
        for other in others {
            batches.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        batches
    });
    batches.sort_unstable_by_key(|(number, _)| *number);
    batches.into_iter().flat_map(|(_, outputs)| outputs).collect()
}
