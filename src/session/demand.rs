//! What a run asks of each log. The rest is not worked out.

use crate::event::{Event, Origin, Stage, What};
use crate::time::Time;
use std::sync::Arc;

#[derive(Clone)]
pub struct Demand {
    pub takes: Arc<dyn Fn(&What) -> bool + Send + Sync>,
    /// Whether the lines that a change adds and removes are shown.
    pub line_counts: bool,
    /// Commands are not masked.
    pub raw: bool,
}

/// Collects the events that are asked for.
pub struct Events {
    demand: Demand,
    pub(super) takes_clones: bool,
    pub list: Vec<Event>,
}

impl Demand {
    pub fn everything() -> Demand {
        Demand { takes: Arc::new(|_| true), line_counts: true, raw: false }
    }

    pub fn nothing() -> Demand {
        Demand { takes: Arc::new(|_| false), line_counts: false, raw: false }
    }
}

impl Events {
    pub fn new(demand: Demand) -> Events {
        let takes_clones = (demand.takes)(&What::RepoClone { repo: String::new(), stage: Stage::Starting });
        Events { demand, takes_clones, list: Vec::new() }
    }

    #[inline]
    pub(super) fn add(&mut self, at: Time, key: u64, origin: &Arc<Origin>, what: What) {
        if (self.demand.takes)(&what) {
            self.list.push(Event::new(at, key, origin, what));
        }
    }
}
