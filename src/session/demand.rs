//! What a run asks of each log. The rest is not worked out.

use crate::base::time::Time;
use crate::model::event::{Event, EventKind, KindSet, Origin, What};
use std::sync::Arc;

#[derive(Clone, Copy, Default)]
pub struct Demand {
    pub kinds: KindSet,
    /// Whether the ends of calls and commands are wanted also where they report no failure.
    pub successes: bool,
    /// Whether the lines that a change adds and removes are shown.
    pub line_counts: bool,
    /// Commands are not masked.
    pub raw: bool,
}

/// Collects the events that are asked for.
pub struct Events {
    pub(super) demand: Demand,
    /// Set while a record that is marked as a copy goes by.
    pub(super) is_muted: bool,
    pub list: Vec<Event>,
}

impl Demand {
    pub fn everything() -> Demand {
        Demand {
            kinds: EventKind::ALL.iter().copied().collect(),
            successes: true,
            line_counts: true,
            raw: false,
        }
    }

    #[inline]
    pub fn takes(self, what: &What) -> bool {
        let is_success = match what {
            What::ToolEnd { failure, .. } => failure.is_none(),
            What::CommandEnd { outcome, .. } => !outcome.failed(),
            _ => false,
        };
        self.kinds.has(what.kind()) && (self.successes || !is_success)
    }
}

impl Events {
    pub fn new(demand: Demand) -> Events {
        Events { demand, is_muted: false, list: Vec::new() }
    }

    #[inline]
    pub(super) fn add(&mut self, at: Time, key: u64, origin: &Arc<Origin>, what: What) {
        if self.demand.takes(&what) && !self.is_muted {
            self.list.push(Event::new(at, key, origin, what));
        }
    }
}
