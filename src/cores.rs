//! Spreads work over the processor's cores. Where no thread can be had, the caller's does it all.

use crate::sys;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

const MOST_THREADS: usize = 8;

pub fn threads_for(jobs: usize) -> usize {
    // To ask for the cores takes several system calls.
    if jobs < 2 {
        1
    } else {
        thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS).min(jobs)
    }
}

/// Runs `own` on this thread, and `help` on each of the others.
pub fn with_helpers(threads: usize, help: &(dyn Fn() + Sync), own: &mut dyn FnMut()) {
    let move_away = sys::spread();
    let help = || {
        move_away();
        help();
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            _ = thread::Builder::new().spawn_scoped(scope, help);
            // It may be waiting for this very core.
            thread::yield_now();
        }
        own();
    });
}

/// Makes `count` texts on all cores, and delivers them in order until that fails.
pub fn in_order<E: Send>(
    count: usize,
    make: impl Fn(usize, &mut String) + Sync,
    deliver: impl Fn(&str) -> Result<(), E> + Sync,
) -> Result<(), E> {
    let unmade = Mutex::new(0..count);
    // The number of the next text to deliver.
    let (turn, turn_moved) = (Mutex::new(Ok(0)), Condvar::new());
    let work = || {
        let mut text = String::new();
        while let Some(number) = unmade.lock().ok().and_then(|mut unmade| unmade.next()) {
            text.clear();
            make(number, &mut text);
            let is_another = |turn: &mut Result<usize, E>| turn.as_ref().is_ok_and(|&next| next != number);
            let turn = turn.lock().and_then(|turn| turn_moved.wait_while(turn, is_another));
            let Some(mut turn) = turn.ok().filter(|turn| turn.is_ok()) else { return };
            *turn = deliver(&text).map(|()| number + 1);
            turn_moved.notify_all();
        }
    };
    with_helpers(threads_for(count), &work, &mut &work);
    turn.into_inner().unwrap_or_else(PoisonError::into_inner).map(|_| ())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_come_in_order_and_none_after_a_failure() {
        for (count, fails_at) in [(0, 0), (1, 1), (1, 0), (2_000, 2_000), (2_000, 777)] {
            let delivered = Mutex::new(Vec::new());
            let deliver = |text: &str| {
                let number: usize = text.trim().parse().unwrap();
                delivered.lock().unwrap().push(number);
                if number == fails_at { Err(number) } else { Ok(()) }
            };
            let result = in_order(count, |n, text| *text += &format!("{:1$}", n, n % 7 * 999 + 1), deliver);
            assert_eq!(result, if fails_at < count { Err(fails_at) } else { Ok(()) });
            assert_eq!(delivered.into_inner().unwrap(), Vec::from_iter(0..count.min(fails_at + 1)));
        }
    }
}
