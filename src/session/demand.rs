//! What a run asks of each log. The rest is not worked out.

use crate::base::time::Time;
use crate::model::event::{Event, EventKind, KindSet, Origin, What};
use std::sync::Arc;

#[derive(Clone, Copy, Default)]
pub struct Demand {
    pub kinds: KindSet,
    /// Whether calls that have no line in the feed are wanted too, and ends that report no failure.
    pub routine: bool,
    /// Whether the lines that a change adds and removes are shown.
    pub line_counts: bool,
    /// Whether tokens, the model, the branch and the mode are read.
    pub details: bool,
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
            routine: true,
            details: true,
            line_counts: true,
            raw: false,
        }
    }

    #[inline]
    pub fn takes(self, what: &What) -> bool {
        let is_routine = match what {
            What::ToolStart(call) => !call.reaches_out(),
            What::ToolEnd { failure, .. } => failure.is_none(),
            What::CommandEnd { outcome, .. } => !outcome.failed(),
            _ => false,
        };
        self.kinds.has(what.kind()) && (self.routine || !is_routine)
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
