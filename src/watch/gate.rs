//! The one place that decides whether an event has been shown before.
//!
//! An event's id is a hash of its record's own identity, so a copy of the record, as in a fork, gives the same
//! id. An event is dropped in three cases:
//!
//! 1. It is stamped below its log's floor. A log has a floor when it was rewritten, so that its old records come
//!    by again, or when only a window of it is asked for. `Log::read` applies it, and `Horizon::floor` says why.
//! 2. Its id is among the latest that were seen. Events pass here in time order, and a copy has its original's
//!    stamp, so this also catches two logs that are read in the same step.
//! 3. Its id may have been forgotten, and another log has it among the records that have been read.
//!    `neighbours.rs` finds that out by reading those logs again. That is slow, so it is done only for a log that
//!    can hold such copies: a suspect one, a mirror, or one whose events come too late for case 2. An id may have
//!    been forgotten if its event is old, or if the agent gives copies new stamps.
//!
//! A database has only the first two. Its floor is just before the latest change that was read; see `rows.rs`.
//!
//! A log that appears while we follow is suspect, until a reading of it ends in a new event.

use super::log::{Reading, Trust};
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

    /// Notes the events that a log had before its position, so that copies of them are known.
    pub fn remember(&mut self, past: Vec<(u64, Time)>, now: Time) {
        for (id, at) in past {
            self.seen.insert(id, at, now);
        }
    }

    /// Case 3, for a whole reading before any of its events goes on. `is_late` says that it has events
    /// older than some that have passed already, so the order of case 2 does not protect it.
    pub fn drop_old_copies(&mut self, reading: &mut Reading, is_late: bool, around: &Surroundings) {
        let log = around.logs.get(reading.file);
        // A mirror of a log gains only copies, though it grows by appending.
        let is_mirror = || !log.progress.position.is_start() && around.logs.has_namesake(log);
        if reading.progress.trust == Trust::Trusted && !is_late && !is_mirror() {
            return;
        }
        // These ids may be forgotten before their events' turn comes.
        reading.events.retain(|event| !self.seen.contains(event.id));
        let horizon = self.horizon();
        let stamps = reading.events.iter().map(|event| event.at);
        let mut times: Vec<Time> =
            stamps.filter(|&at| reading.restamps_copies || horizon.is_old(at)).collect();
        if times.is_empty() {
            return;
        }
        // A copied record may be stamped outside its original log's span, but a fork's first action never is.
        times.extend(reading.dates.first_action);
        let search = if reading.restamps_copies { Search::Folder } else { Search::Spanning(times) };
        // The ids are not noted as seen, since their originals may still be waiting in the merge.
        let held = self.neighbours.ids(log, search, is_late, around);
        reading.events.retain(|event| !held.contains(&event.id));
    }

    /// Case 2. Returns whether the event is new.
    pub fn admits(&mut self, event: &Event, restamps_copies: bool, now: Time) -> bool {
        let is_known = restamps_copies && !self.restamped.insert(event.id);
        self.seen.insert(event.id, event.at, now) && !is_known
    }
}
