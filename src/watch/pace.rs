//! Keeps recurring work within a share of one core, however many files there are.

use crate::base::time::Time;
use crate::sys;
use std::time::Duration;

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
        Work { now, cpu_time: sys::cpu_time() }
    }

    /// Charges the processor time since the work began. Up to a period of idleness counts as credit.
    pub fn charge(&mut self, work: Work) {
        let cost = sys::cpu_time().saturating_sub(work.cpu_time) * self.one_part_in;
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
