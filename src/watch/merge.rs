//! Reads the logs that are due, and merges their events into one stream with each action once.

use super::log::{Log, Phase, Reading, Stamps};
use super::{News, Selection, Watcher};
use crate::event::{Event, Origin};
use crate::hash::IdSet;
use crate::logs::{Memory, in_parallel};
use crate::session::Kin;
use crate::time::Time;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

/// How far a log's mtime may lag behind the stamps in it.
const CLOCK_SKEW: Duration = Duration::from_secs(600);

type Batch = Vec<(Box<Log>, Reading)>;

impl Watcher {
    pub(super) fn read_due(&mut self, now: Time) -> News {
        let mut batch = Batch::new();
        while !self.ledger.due.is_empty() {
            let plan = &self.plan;
            let mut read = in_parallel(
                &mut self.reader,
                self.ledger.take_due().collect(),
                if plan.follow { Memory::GivenBack } else { Memory::KeptToTheEnd },
                |log| log.backlog(),
                |reader, mut log| {
                    let reading = log.catch_up(reader, plan);
                    (log, reading)
                },
            );
            self.learn_kin(&mut read);
            batch.append(&mut read);
        }
        // Of the logs that hold an event, the one least recently written is the likeliest to have done the work.
        batch.sort_by_cached_key(|(log, _)| {
            (log.position.phase == Phase::Copying, log.stat.modified, log.path.as_os_str().to_owned())
        });
        self.shown.reserve(batch.iter().map(|(_, reading)| reading.events.len()).sum());
        batch
            .iter()
            .flat_map(|(_, reading)| &reading.muted)
            .for_each(|&(id, at)| _ = self.shown.insert(id, at));
        let copies = self.find_copies(&mut batch);
        let mut news = News::default();
        for (mut log, mut reading) in batch {
            self.notes.after_reading(&log, std::mem::take(&mut reading.problems));
            news.0.push(self.admit(&mut log, reading, &copies, now));
            self.in_use.insert(log.stat.file);
            self.ledger.logs.insert(log.stat.file, log);
            self.has_moved = true;
        }
        news
    }

    /// A subagent's events take their project and parent from its session's log, so that is joined too.
    fn learn_kin(&mut self, read: &mut Batch) {
        for (log, reading) in read.iter_mut() {
            log.standings
                .iter()
                .for_each(|standing| self.kin.learn(&standing.origin, reading.spawns.drain(..)));
        }
        let origins = read.iter().flat_map(|(log, _)| &log.standings).map(|standing| &standing.origin);
        let orphans = origins.filter(|origin| origin.subagent.is_some() && !self.kin.knows(&origin.session));
        let sessions: Vec<String> = orphans.map(|origin| origin.session.clone()).collect();
        self.join_sessions(sessions);
    }

    /// Has the logs of these sessions read, unless that was tried before. A log's path holds its session's id.
    pub(super) fn join_sessions(&mut self, mut sessions: Vec<String>) {
        sessions.retain(|session| self.sought.insert(session.clone()));
        if sessions.is_empty() {
            return;
        }
        // Some names hold only the id's first eight characters.
        let starts: HashSet<&[u8]> =
            sessions.iter().filter_map(|session| session.as_bytes().get(..8)).collect();
        for (&file, log) in self.ledger.logs.iter().filter(|(_, log)| log.standings.is_empty()) {
            let names = log.path.iter().rev().take(2).map(|name| name.as_encoded_bytes());
            if names
                .flat_map(|name| name.split(|byte| !byte.is_ascii_alphanumeric()))
                .any(|word| starts.contains(word))
            {
                self.ledger.due.insert(file);
            }
        }
    }

    /// Of the old events that new logs begin with, those that another log held already.
    fn find_copies(&mut self, batch: &mut Batch) -> IdSet {
        // Anything later would be among the ids that are remembered.
        let horizon = self.start.max(self.shown.forgotten).max(self.shown.passed_over);
        let is_suspect = |event: &&Event| event.at <= horizon && !self.shown.contains(event.id);
        let (copying, settled): (Vec<_>, Vec<_>) = batch.iter_mut().partition(|(log, reading)| {
            log.position.phase == Phase::Copying && reading.events.iter().any(|event| is_suspect(&event))
        });
        let suspects: Vec<&Event> =
            copying.iter().flat_map(|(_, reading)| &reading.events).filter(is_suspect).collect();
        if suspects.is_empty() {
            return IdSet::default();
        }
        let mut times: Vec<Time> = suspects.iter().map(|event| event.at).collect();
        times.sort_by_cached_key(|&at| at);
        let ids: IdSet = suspects.iter().map(|event| event.id).collect();
        let sources: HashSet<&str> = suspects.iter().map(|event| event.origin.source).collect();

        let may_hold_one = |log: &Log| {
            let unread = Stamps(Time::MIN, log.touched.max(log.position.newest));
            let Stamps(first, last) = log.stamps.unwrap_or(unread);
            let next = times.get(times.partition_point(|&at| at < first - CLOCK_SKEW));
            sources.contains(log.agent.name) && next.is_some_and(|&at| at <= last + CLOCK_SKEW)
        };
        let settled = settled.into_iter().map(|(log, _)| log);
        let neighbours = self.ledger.logs.values_mut().chain(settled).filter(|log| may_hold_one(log));
        let found = in_parallel(
            &mut self.reader,
            neighbours.collect(),
            Memory::GivenBack,
            |log| log.position.offset,
            |reader, log| {
                let mut found = Vec::new();
                // A log that cannot be read now explains nothing.
                _ = log.recall(reader, &self.plan, |id| found.extend(ids.contains(&id).then_some(id)));
                found
            },
        );
        found.into_iter().flatten().collect()
    }

    /// A reading's events that are selected and have not been shown.
    fn admit(&mut self, log: &mut Log, mut reading: Reading, copies: &IdSet, now: Time) -> Vec<Event> {
        let position = &mut log.position;
        let stamps = reading.events.iter().chain(&reading.in_doubt).map(|event| event.at);
        let newest =
            stamps.chain(reading.muted.iter().map(|&(_, at)| at)).max().map_or(Time::MIN, |at| at.min(now));
        // An event up to here may have been shown, and its id forgotten since.
        let floor = position.newest.min(self.shown.forgotten);
        reading.in_doubt.retain(|event| event.at >= self.start && event.at > floor);
        let mut events = std::mem::take(&mut reading.events);
        if !reading.in_doubt.is_empty() {
            reading.in_doubt.append(&mut events);
            events = std::mem::take(&mut reading.in_doubt);
        }
        let mut selector = Selector { kin: &self.kin, selection: &self.plan.selection, last: None };
        let mut is_new = false;
        events.retain_mut(|event| {
            let is_selected = selector.takes(event);
            is_new = !(position.phase == Phase::Copying && copies.contains(&event.id));
            if is_selected {
                is_new = is_new && self.shown.insert(event.id, event.at);
            } else {
                self.shown.passed_over = self.shown.passed_over.max(event.at.min(now));
            }
            is_selected && is_new
        });
        position.advance(&reading, newest, is_new);
        events
    }
}

/// Events come in runs from one origin, so it is completed and judged once per run.
struct Selector<'a> {
    kin: &'a Kin,
    selection: &'a Selection,
    /// As its log has it, and whole if it is selected.
    last: Option<(Arc<Origin>, Option<Arc<Origin>>)>,
}

impl Selector<'_> {
    /// If the event is selected, its origin is completed too.
    fn takes(&mut self, event: &mut Event) -> bool {
        self.last.take_if(|(logged, _)| !Arc::ptr_eq(logged, &event.origin));
        let (_, selected) = self.last.get_or_insert_with(|| {
            let whole = self.kin.complete(&event.origin);
            (event.origin.clone(), self.selection.takes(&whole).then_some(whole))
        });
        if let Some(whole) = selected.as_ref().filter(|whole| !Arc::ptr_eq(whole, &event.origin)) {
            event.origin = whole.clone();
        }
        selected.is_some()
    }
}
