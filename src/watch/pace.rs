//! Keeps recurring work within a share of one core, however many files there are.

use crate::base::time::Time;
use crate::sys;
use std::time::{Duration, Instant};

pub struct Pace {
    period: Duration,
    /// The work may take one part in this many of the time.
    one_part_in: u32,
    /// The next round may begin at this time,
    next_round: Time,
    /// and the work so far is paid for at this one.
    paid_up: Time,
}

/// A piece of work that has begun.
pub struct Work {
    now: Time,
    began: Instant,
    cpu_time: Duration,
}

impl Pace {
    pub fn new(period: Duration, one_part_in: u32, first_round: Time) -> Pace {
        Pace { period, one_part_in, next_round: first_round, paid_up: first_round }
    }

    /// Whether a round may begin. If so, it has.
    pub fn begins(&mut self, now: Time) -> bool {
        if now + self.period < self.next_round {
            // The clock was set back.
            *self = Pace::new(self.period, self.one_part_in, now);
        }
        let is_due = self.next_round <= now && self.can_afford(now);
        if is_due {
            self.next_round = now + self.period;
        }
        is_due
    }

    pub fn can_afford(&self, now: Time) -> bool {
        self.paid_up <= now || now + self.period < self.next_round
    }

    pub fn work(&self, now: Time) -> Work {
        Work { now, began: Instant::now(), cpu_time: sys::cpu_time() }
    }

    /// Charges the processor time since the work began. Up to a period of idleness counts as credit.
    pub fn charge(&mut self, work: Work) {
        let counted = sys::cpu_time().saturating_sub(work.cpu_time);
        let cost = used(counted, sys::CPU_TICK, work.began.elapsed()) * self.one_part_in;
        self.paid_up = self.paid_up.max(work.now - self.period) + cost;
    }

    /// Does the work and charges it, if a round may begin.
    pub fn run<T>(&mut self, now: Time, work: impl FnOnce() -> T) -> Option<T> {
        let begun = self.begins(now).then(|| self.work(now))?;
        let result = work();
        self.charge(begun);
        Some(result)
    }
}

/// A clock that counts in ticks gives short work a whole tick or nothing. Within a tick of its count,
/// the time that has passed is the better measure.
fn used(counted: Duration, tick: Duration, passed: Duration) -> Duration {
    passed.clamp(counted.saturating_sub(tick), counted + tick)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_is_charged_neither_for_a_tick_that_fell_in_it_nor_for_a_long_wait() {
        for row in [[16, 16, 1, 1], [0, 16, 1, 1], [0, 16, 900, 16], [160, 16, 80, 144], [2, 0, 900, 2]] {
            let [counted, tick, passed, wanted] = row.map(Duration::from_millis);
            assert_eq!(used(counted, tick, passed), wanted, "{row:?}");
        }
    }
}
