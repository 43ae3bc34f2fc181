//! Finds the originals of old events by reading other logs again. Only logs that can hold them are read.

use super::known::KnownLogs;
use super::log::{Log, Reading, Step};
use crate::base::hash::{IdMap, IdSet};
use crate::base::time::Time;
use crate::logs::{Position, Reader, in_parallel};
use std::time::Duration;

/// How far a stamp may lie before a log's first one, or after its mtime.
pub const CLOCK_SKEW: Duration = Duration::from_secs(600);
/// What was found is kept for this long, since copies tend to arrive together,
const KEPT_FOR: Duration = Duration::from_secs(60);
/// but no more ids than this.
const MOST_IDS: usize = 400_000;

/// The logs around the one that is being checked.
pub struct Surroundings<'a> {
    pub step: Step<'a>,
    pub logs: &'a KnownLogs,
    /// The readings of this step so far.
    pub readings: &'a IdMap<Reading>,
}

pub enum Search {
    /// In the agent's logs whose first stamp and mtime span one of these times.
    Spanning(Vec<Time>),
    /// In the logs of the same folder.
    Folder,
}

#[derive(Default)]
pub struct Neighbours {
    /// Of the events that have been read from those logs.
    ids: IdSet,
    /// By file: how far each was read.
    recalled: IdMap<Position>,
    /// By file: the first stamp of each log whose head was looked at.
    starts: IdMap<Option<Time>>,
    used: Time,
}

impl Neighbours {
    /// The ids in what has been read of `log`'s neighbours. With `this_step`, that includes what this step has
    /// read, whether or not it has been sent yet.
    pub fn ids(&mut self, log: &Log, search: Search, this_step: bool, around: &Surroundings) -> &IdSet {
        if self.ids.len() > MOST_IDS {
            *self = Neighbours { starts: std::mem::take(&mut self.starts), ..Neighbours::default() };
        }
        self.used = around.step.now;
        let progress = |other: &Log| match around.readings.get(&other.stat.file) {
            Some(reading) if this_step => reading.progress,
            _ => other.progress,
        };
        let is_candidate = |other: &&Log| {
            let (file, progress) = (other.stat.file, progress(other));
            std::ptr::eq(other.agent, log.agent)
                && other.database.is_none()
                && file != log.stat.file
                && progress.has_history()
                && self.recalled.get(&file) != Some(&progress.position)
        };
        let mut others: Vec<&Log> = around.logs.all().filter(is_candidate).collect();
        let reader = &mut Reader::default();
        match search {
            Search::Folder => others.retain(|other| other.path.parent() == log.path.parent()),
            Search::Spanning(times) => self.keep_spanning(&mut others, times, reader),
        }
        let recall = |reader: &mut Reader, other: &Log| {
            (
                other.ids_done_with(progress(other), reader, around.step),
                other.stat.file,
                progress(other).position,
            )
        };
        for (ids, file, position) in in_parallel(reader, others, |other| other.stat.size, recall) {
            // A log that cannot be read now is tried again next time.
            if let Some(ids) = ids {
                self.ids.extend(ids);
                self.recalled.insert(file, position);
            }
        }
        &self.ids
    }

    fn keep_spanning(&mut self, others: &mut Vec<&Log>, mut times: Vec<Time>, reader: &mut Reader) {
        times.sort_unstable();
        let spans_one = |start: Option<Time>, other: &Log| {
            let first = start.map_or(0, |start| times.partition_point(|&at| at < start - CLOCK_SKEW));
            let end = other.progress.newest.map_or(other.touched, |newest| newest.max(other.touched));
            times.get(first).is_some_and(|&at| at <= end + CLOCK_SKEW)
        };
        others.retain(|other| spans_one(None, other));
        let unknown = others.iter().filter(|other| !self.starts.contains_key(&other.stat.file)).collect();
        let start = |reader: &mut Reader, other: &&Log| (other.stat.file, other.peek(reader).start);
        self.starts.extend(in_parallel(reader, unknown, |_| 0, start));
        others.retain(|other| spans_one(self.starts[&other.stat.file], other));
    }

    pub fn release_if_idle(&mut self, now: Time) {
        if now.since(self.used) > KEPT_FOR {
            *self = Neighbours::default();
        }
    }
}
