//! Keeps recurring work within a share of one core, however many files there are.

use crate::sys;
use crate::time::Time;
use std::time::Duration;

pub struct Pace {
    period: Duration,
    /// The work may take one part in this many of the time.
    one_part_in: u32,
    /// The last round began at this time,
    began: Time,
    /// and the work so far is paid for at this one.
    paid_up: Time,
}

impl Pace {
    pub fn new(period: Duration, one_part_in: u32, now: Time) -> Pace {
        Pace { period, one_part_in, began: now, paid_up: now }
    }

    /// Whether a round may begin. If so, it has.
    pub fn begins(&mut self, now: Time) -> bool {
        if now < self.began {
            // The clock was set back.
            *self = Pace::new(self.period, self.one_part_in, now - self.period);
        }
        let is_due = now.since(self.began) >= self.period && self.can_afford(now);
        if is_due {
            self.began = now;
        }
        is_due
    }

    pub fn can_afford(&self, now: Time) -> bool {
        self.paid_up <= now || now < self.began
    }

    /// Charges the processor time since `before`. Up to a period of idleness counts as credit.
    pub fn charge(&mut self, before: Duration, now: Time) {
        self.paid_up =
            self.paid_up.max(now - self.period) + sys::cpu_time().saturating_sub(before) * self.one_part_in;
    }
}
