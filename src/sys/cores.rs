//! Spreads work over the processor's cores. Where no thread can be had, the caller's does it all.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::{Condvar, Mutex};
use std::thread::{self, ThreadId};

const MOST_THREADS: usize = 8;

/// The threads for a job. Each has its own `S`, such as a buffer; `own` is the calling thread's.
pub struct Team<'a, S> {
    threads: usize,
    own: &'a mut S,
}

struct Queue<T, R, D, E> {
    items: std::iter::Enumerate<std::vec::IntoIter<T>>,
    /// The results that wait for their turn, by their item's number, with the thread that made each.
    results: HashMap<usize, (R, ThreadId)>,
    /// What they weigh together.
    weight: usize,
    next: usize,
    /// Taken out by the thread that is delivering.
    deliver: Option<D>,
    failure: Option<E>,
}

impl<'a, S: Default> Team<'a, S> {
    pub fn new(own: &'a mut S, most_threads: usize) -> Self {
        // To ask for the cores takes several system calls.
        let cores = if most_threads > 1 { thread::available_parallelism().map_or(1, usize::from) } else { 1 };
        Team { threads: cores.min(MOST_THREADS).min(most_threads), own }
    }

    pub fn map<T: Send, R: Send>(self, items: Vec<T>, work: impl Fn(&mut S, T) -> R + Sync) -> Vec<R> {
        let mut results = Vec::with_capacity(items.len());
        let Ok(()) = self.in_order(items, work, (|_| 0, 1), |result| {
            results.push(result);
            Ok::<(), Infallible>(())
        });
        results
    }

    /// Delivers each item's result in order, one at a time, until that fails. No new item is begun while the
    /// results that wait weigh `most_weight`, so a slow delivery makes nothing pile up.
    pub fn in_order<T: Send, R: Send, E: Send>(
        self,
        items: Vec<T>,
        work: impl Fn(&mut S, T) -> R + Sync,
        (weigh, most_weight): (fn(&R) -> usize, usize),
        deliver: impl FnMut(R) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let items = items.into_iter().enumerate();
        let queue = Queue {
            items,
            results: HashMap::new(),
            weight: 0,
            next: 0,
            deliver: Some(deliver),
            failure: None,
        };
        let (shared, has_room) = (Mutex::new(queue), Condvar::new());
        // A lock is poisoned only by a panic, which the scope below passes on.
        let run = |state: &mut S| -> Option<()> {
            let (mut queue, this_thread) = (shared.lock().ok()?, thread::current().id());
            while queue.failure.is_none() {
                let next = queue.next;
                // A result is slow to read and to free on another core, so its maker has the first claim.
                let is_own = queue.results.get(&next).is_some_and(|(_, maker)| *maker == this_thread);
                let is_idle = queue.weight >= most_weight || queue.items.len() == 0;
                if queue.deliver.is_some()
                    && (is_own || is_idle)
                    && let Some((result, _)) = queue.results.remove(&next)
                {
                    let (mut deliver, weight) = (queue.deliver.take()?, weigh(&result));
                    drop(queue);
                    let failure = deliver(result).err();
                    queue = shared.lock().ok()?;
                    queue.deliver = Some(deliver);
                    queue.failure = failure;
                    queue.next += 1;
                    if queue.weight >= most_weight {
                        has_room.notify_all();
                    }
                    queue.weight -= weight;
                } else if queue.weight >= most_weight {
                    queue = has_room.wait(queue).ok()?;
                } else {
                    // With no item left, whoever finishes last delivers the rest.
                    let (number, item) = queue.items.next()?;
                    drop(queue);
                    let result = work(state, item);
                    queue = shared.lock().ok()?;
                    queue.weight += weigh(&result);
                    queue.results.insert(number, (result, this_thread));
                }
            }
            None
        };
        thread::scope(|scope| {
            for _ in 1..self.threads {
                let busy_core = super::current_core();
                _ = thread::Builder::new().spawn_scoped(scope, move || {
                    busy_core.into_iter().for_each(super::leave_core);
                    run(&mut S::default())
                });
                // The new thread may be waiting for this very core.
                thread::yield_now();
            }
            run(self.own);
        });
        shared.into_inner().ok().and_then(|queue| queue.failure).map_or(Ok(()), Err)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    #[test]
    fn results_come_in_order_few_wait_and_none_follows_a_failure() {
        for (count, fails_at) in [(0, 0), (1, 1), (1, 0), (2_000, 2_000), (2_000, 777)] {
            let (begun, mut delivered) = (AtomicUsize::new(0), Vec::new());
            let work = |_: &mut (), number: usize| {
                begun.fetch_add(1, SeqCst);
                number
            };
            let result = Team::new(&mut (), 4).in_order((0..count).collect(), work, (|_| 1, 10), |number| {
                assert!(begun.load(SeqCst) <= number + 10 + 4);
                delivered.push(number);
                if number == fails_at { Err(number) } else { Ok(()) }
            });
            assert_eq!(result, if fails_at < count { Err(fails_at) } else { Ok(()) });
            assert_eq!(delivered, Vec::from_iter(0..count.min(fails_at + 1)));
        }
    }
}
