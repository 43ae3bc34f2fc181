//! Reads many files at once, with a thread and a reader per core.

use super::Reader;
use crate::{cores, sys};
use std::sync::Mutex;

/// Less work than this is done before a thread has started.
const WORTH_THREADS: u64 = 1 << 20;
/// Opening a file costs about as much as reading this much of it.
const OPENING: u64 = 8 << 10;
/// The events in this much of a log fill a large page.
const WORTH_LARGE_PAGES: u64 = 32 << 20;

/// What becomes of the memory that the work takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    GivenBack,
    KeptToTheEnd,
}

/// Does the work for each item. The largest go first, so that the threads finish together.
/// The results are in no order.
pub fn in_parallel<T: Send, R: Send>(
    reader: &mut Reader,
    mut items: Vec<T>,
    memory: Memory,
    bytes: impl Fn(&T) -> u64,
    work: impl Fn(&mut Reader, T) -> R + Sync,
) -> Vec<R> {
    let total: u64 = items.iter().map(|item| bytes(item) + OPENING).sum();
    let threads = cores::threads_for(if total < WORTH_THREADS { 1 } else { items.len() });
    items.sort_by_cached_key(bytes);
    let results = Mutex::new(Vec::with_capacity(items.len()));
    let queue = Mutex::new(items);
    let drain = |reader: &mut Reader| {
        if memory == Memory::KeptToTheEnd && total / threads as u64 >= WORTH_LARGE_PAGES {
            sys::expect_much_memory();
        }
        while let Some(item) = queue.lock().ok().and_then(|mut queue| queue.pop()) {
            let result = work(reader, item);
            if let Ok(mut results) = results.lock() {
                results.push(result);
            }
        }
    };
    cores::with_helpers(threads, &|| drain(&mut Reader::default()), &mut || drain(reader));
    results.into_inner().unwrap_or_default()
}
