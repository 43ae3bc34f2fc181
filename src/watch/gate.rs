//! The one place that decides whether an event has been shown before.
//!
//! An event's id is a hash of its record's own identity, so a copy of the record, as in a fork, gives the same
//! id. An event is dropped in three cases:
//!
//! 1. It is stamped below its log's floor. A log has a floor when it was rewritten, so that its old records come
//!    by again, or when only a window of it is asked for. `Log::read` applies it, and `Horizon::floor` says why.
//! 2. Its id is among the latest that were seen. Events pass here in time order, and a copy has its original's
//!    stamp, so this also catches two logs that are read in the same step.
//! 3. Its log is not trusted, it is so old that its id may have been forgotten, and another log has it among the
//!    records that are already done with. `neighbours.rs` finds that out by reading those logs again.
//!
//! A log is trusted while it grows by appending and its last event was new.

use super::log::{Reading, Step, Trust};
use super::neighbours::{Neighbours, Search, Surroundings};
use super::seen::{Horizon, Seen};
use crate::base::hash::IdSet;
use crate::base::time::Time;
use crate::model::event::Event;

pub struct Gate {
    /// When the first run began.
    pub start: Time,
    pub seen: Seen,
    pub neighbours: Neighbours,
    /// Every id of this step from an agent that restamps its copies, since those can come much later.
    restamped: IdSet,
}

impl Gate {
    pub fn new(start: Time, seen: Seen) -> Gate {
        Gate { start, seen, neighbours: Neighbours::default(), restamped: IdSet::default() }
    }

    pub fn begin_step(&mut self) -> Horizon {
        self.restamped = IdSet::default();
        self.horizon()
    }

    fn horizon(&self) -> Horizon {
        Horizon { start: self.start, forgotten: self.seen.forgotten }
    }

    /// Case 3, for a whole reading before any of its events goes on. `is_late` says that it has events
    /// older than some that have passed already, so the order of case 2 does not protect it.
    pub fn drop_old_copies(&mut self, reading: &mut Reading, is_late: bool, around: &Surroundings) {
        let Step { horizon, now, .. } = around.step;
        for (id, at) in std::mem::take(&mut reading.past) {
            self.seen.insert(id, at, now);
        }
        let log = around.logs.get(reading.file);
        // A mirror of a log gains only copies, though it grows by appending.
        let is_mirror = || !log.progress.position.is_start() && around.logs.has_namesake(log);
        if reading.progress.trust == Trust::Trusted && !is_late && !is_mirror() {
            return;
        }
        let horizon = if is_late { self.horizon() } else { horizon };
        let is_doubtful = |event: &&Event| {
            (reading.restamps_copies || horizon.is_old(event.at)) && !self.seen.contains(event.id)
        };
        let mut times: Vec<Time> = reading.events.iter().filter(is_doubtful).map(|event| event.at).collect();
        if times.is_empty() {
            return;
        }
        // A copied record may be stamped outside its original log's span, but the first one never is.
        times.extend(reading.dates.first_action);
        let search = if reading.restamps_copies { Search::Folder } else { Search::Spanning(times) };
        let held = self.neighbours.ids(log, search, is_late, around);
        for copy in reading.events.extract_if(.., |event| held.contains(&event.id)) {
            self.seen.insert(copy.id, copy.at, now);
        }
    }

    /// Case 2. Returns whether the event is new.
    pub fn admits(&mut self, event: &Event, restamps_copies: bool, now: Time) -> bool {
        let is_known = restamps_copies && !self.restamped.insert(event.id);
        self.seen.insert(event.id, event.at, now) && !is_known
    }
}
