//! The ids of the latest events, by which copies are dropped. Its size does not grow with time.

use crate::hash::IdSet;
use crate::time::Time;
use std::collections::VecDeque;

const KEPT: usize = 16_000;

pub struct Shown {
    ids: IdSet,
    order: VecDeque<(u64, Time)>,
    /// No event stamped after this has been forgotten.
    pub forgotten: Time,
    /// The latest stamp among the events that were not selected. Their ids are not kept.
    pub passed_over: Time,
}

impl Default for Shown {
    fn default() -> Self {
        Shown { ids: IdSet::default(), order: VecDeque::new(), forgotten: Time::MIN, passed_over: Time::MIN }
    }
}

impl Shown {
    pub fn reserve(&mut self, count: usize) {
        self.ids.reserve(count);
        self.order.reserve(count);
    }

    /// Returns whether it is new.
    pub fn insert(&mut self, id: u64, at: Time) -> bool {
        let is_new = self.ids.insert(id);
        self.order.extend(is_new.then_some((id, at)));
        is_new
    }

    pub fn contains(&self, id: u64) -> bool {
        self.ids.contains(&id)
    }

    /// The last `count`, and what `forgotten` would be without the rest. A stamp in the future counts as `now`.
    pub fn latest(&self, count: usize, now: Time) -> (impl Iterator<Item = (u64, Time)>, Time) {
        let dropped = self.order.len().saturating_sub(count);
        let forgotten =
            self.order.range(..dropped).map(|&(_, at)| at.min(now)).fold(self.forgotten, Time::max);
        (self.order.range(dropped..).copied(), forgotten)
    }

    pub fn trim(&mut self, now: Time) {
        if self.order.len() > KEPT + KEPT / 2 {
            let (kept, forgotten) = self.latest(KEPT, now);
            let order: VecDeque<_> = kept.collect();
            *self = Shown { ids: order.iter().map(|&(id, _)| id).collect(), order, forgotten, ..*self };
        }
    }
}
