//! The ids of the latest events. Its size does not grow with time.

use crate::base::hash::IdSet;
use crate::base::time::{DAY, Time};
use std::collections::VecDeque;
use std::time::Duration;

const KEPT: usize = 16_000;

#[derive(Default)]
pub struct Seen {
    ids: IdSet,
    /// Each id with its event's stamp, oldest first.
    order: VecDeque<(u64, Time)>,
    /// The latest stamp among the events whose ids have been forgotten.
    pub forgotten: Option<Time>,
}

/// Up to where events may have gone by whose ids are not known.
#[derive(Clone, Copy)]
pub struct Horizon {
    /// When the first run began.
    pub start: Time,
    pub forgotten: Option<Time>,
}

impl Horizon {
    /// For a rewritten log whose events had reached `newest`: the earliest stamp that can be news. Anything
    /// earlier is from before the first run, or may have been shown and forgotten.
    pub fn floor(self, newest: Option<Time>) -> Time {
        let may_be_forgotten = newest.min(self.forgotten);
        may_be_forgotten.map_or(self.start, |at| self.start.max(at + Duration::from_micros(1)))
    }

    /// Whether another log could hold an event with this stamp, though its id is not known.
    pub fn is_old(self, at: Time) -> bool {
        at <= self.start || Some(at) <= self.forgotten
    }
}

/// A writer's clock may be ahead of ours. A stamp more than a day ahead is wrong, and counts as now.
pub fn plausible(at: Time, now: Time) -> Time {
    if at > now + DAY { now } else { at }
}

impl Seen {
    /// Returns whether the id is new.
    pub fn insert(&mut self, id: u64, at: Time, now: Time) -> bool {
        if !self.ids.insert(id) {
            return false;
        }
        self.order.push_back((id, at));
        // Ids of this very stamp stay, since copies of their events may come next.
        while self.order.len() > KEPT
            && let Some(&(oldest, its_stamp)) = self.order.front().filter(|(_, stamp)| *stamp != at)
        {
            self.order.pop_front();
            self.ids.remove(&oldest);
            self.forgotten = self.forgotten.max(Some(plausible(its_stamp, now)));
        }
        true
    }

    pub fn contains(&self, id: u64) -> bool {
        self.ids.contains(&id)
    }

    /// The last `count`, and what `forgotten` would be without the rest.
    pub fn latest(&self, count: usize, now: Time) -> (impl Iterator<Item = (u64, Time)>, Option<Time>) {
        let dropped = self.order.len().saturating_sub(count);
        let forgotten = self.order.range(..dropped).map(|&(_, at)| plausible(at, now)).max();
        (self.order.range(dropped..).copied(), forgotten.max(self.forgotten))
    }
}
