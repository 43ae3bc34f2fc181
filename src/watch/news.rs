//! One step's events.

use crate::event::Event;

/// They stay in the lists that they were read into: to gather a replay's would take as much memory again.
#[derive(Default)]
pub struct News(pub(super) Vec<Vec<Event>>);

impl News {
    /// By time, and else as they came.
    pub fn in_order(&self) -> Vec<&Event> {
        let mut events = Vec::with_capacity(self.0.iter().map(Vec::len).sum());
        self.0.iter().for_each(|list| events.extend(list));
        events.sort_by_key(|event| event.at);
        events
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(Vec::is_empty)
    }
}
