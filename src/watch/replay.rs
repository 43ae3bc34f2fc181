//! Reads the logs that are due, and sends their events on as it goes.
//!
//! Small logs are read at once. Of the others only the head is read at first, which says when each begins. They
//! are then read in that order, on all cores, and after each the events before the next one's start go out.
//! So memory follows the sessions that overlap, and not the history.

use super::gate::Gate;
use super::known::KnownLogs;
use super::log::{Head, Held, Reading, Step, Trust};
use super::merge::{Merge, Sender, Seniority};
use super::neighbours::{CLOCK_SKEW, Surroundings};
use super::seen::Horizon;
use super::{Plan, Watcher};
use crate::base::failure::Failure;
use crate::base::hash::{IdMap, IdSet};
use crate::base::time::Time;
use crate::logs::{Reader, in_parallel, team};
use crate::model::event::{Event, Origin, Sink};
use crate::session::Subagents;
use std::sync::Arc;

/// The smallest logs are read at once, up to this many bytes in all.
const READ_AT_ONCE: u64 = 8 << 20;
/// Reading pauses while this many events wait for an earlier log, or for the output.
const MOST_EVENTS_AHEAD: usize = 24_000;
/// The sink gets this many events at a time.
const BATCH: usize = 512;

/// A log to read, with the transcript that is kept of it.
struct Job {
    file: u64,
    bytes: u64,
    kept: Option<Held>,
}

enum FirstLook {
    Read(Box<Reading>),
    Peeked(Job, Head),
}

pub fn read_due(watcher: &mut Watcher, now: Time, sink: &mut dyn Sink) -> Result<Vec<Reading>, Failure> {
    let horizon = watcher.gate.begin_step();
    let (read, mut peeked) = take_first_looks(watcher, horizon, now, sink);
    let Watcher { plan, logs, gate, subagents, reader, .. } = watcher;
    let (step, logs) = (Step { plan, horizon, now }, &*logs);
    let mut stream = Stream {
        step,
        logs,
        gate,
        subagents,
        sink,
        merge: Merge::default(),
        passed: None,
        readings: IdMap::default(),
        ending_in_news: IdSet::default(),
    };
    read.into_iter().for_each(|reading| stream.add(reading));

    peeked.sort_by_cached_key(|(_, start)| *start);
    let (jobs, starts): (Vec<Job>, Vec<Time>) = peeked.into_iter().unzip();
    let mut starts = starts.into_iter().map(|start| start - CLOCK_SKEW);
    stream.send_before(starts.next())?;
    let read = |reader: &mut Reader, job: Job| logs.get(job.file).read(job.kept, reader, step);
    let weigh = |reading: &Reading| 16 + reading.events.len();
    team(reader, jobs.iter().map(|job| job.bytes)).in_order(
        jobs,
        read,
        (weigh, MOST_EVENTS_AHEAD),
        |reading| {
            stream.add(reading);
            stream.send_before(starts.next())
        },
    )?;

    let Stream { mut readings, ending_in_news, .. } = stream;
    readings.values_mut().for_each(|reading| reading.settle_trust(ending_in_news.contains(&reading.file)));
    Ok(readings.into_values().collect())
}

/// Returns the readings of the small logs, and the other logs with their starts. A subagent's events take
/// their project and parent call from its session's log, so that becomes due too.
fn take_first_looks(
    watcher: &mut Watcher,
    horizon: Horizon,
    now: Time,
    sink: &mut dyn Sink,
) -> (Vec<Reading>, Vec<(Job, Time)>) {
    let Watcher { plan, logs, subagents, reader, .. } = watcher;
    let (mut read, mut peeked, mut taken, mut origins) =
        (Vec::new(), Vec::new(), IdSet::default(), Vec::new());
    let (step, mut budget) = (Step { plan, horizon, now }, READ_AT_ONCE);
    while !logs.due.is_empty() {
        let due = std::mem::take(&mut logs.due).into_iter().filter(|&file| taken.insert(file));
        let mut jobs: Vec<Job> = due
            .filter_map(|file| logs.take_transcript(file).map(|(bytes, kept)| Job { file, bytes, kept }))
            .collect();
        jobs.sort_by_cached_key(|job| job.bytes);
        let is_only_one = taken.len() == 1;
        let is_small =
            |job: &Job| budget.checked_sub(job.bytes).map(|left| budget = left).is_some() || is_only_one;
        let small: Vec<bool> = jobs.iter().map(is_small).collect();
        let bytes = |(job, is_small): &(Job, bool)| if *is_small { job.bytes } else { 0 };
        let looks =
            in_parallel(reader, jobs.into_iter().zip(small).collect(), bytes, |reader, (job, is_small)| {
                let log = logs.get(job.file);
                // A database has no head, and may cost little however large it is.
                if is_small || log.database.is_some() {
                    FirstLook::Read(Box::new(log.read(job.kept, reader, step)))
                } else {
                    FirstLook::Peeked(job, log.peek(reader))
                }
            });
        let known = origins.len();
        for look in looks {
            match look {
                FirstLook::Read(reading) => {
                    origins.extend(reading.actors.iter().map(|actor| actor.origin.clone()));
                    read.push(*reading);
                }
                FirstLook::Peeked(job, head) => {
                    origins.extend(head.origin.map(Arc::new));
                    peeked.push((job, head.start.unwrap_or_default()));
                }
            }
        }
        origins[known..].iter().for_each(|origin| subagents.learn(origin, []));
        let orphans =
            origins[known..].iter().filter(|it| it.subagent.is_some() && !subagents.knows(&it.session));
        logs.request_sessions(orphans.map(|origin| origin.session.as_str()));
    }
    let projects = origins.iter().filter(|origin| origin.subagent.is_none() && plan.selection.takes(origin));
    sink.expect(&Vec::from_iter(projects.map(|origin| origin.cwd.as_str())));
    (read, peeked)
}

/// Takes readings, and passes their events through the gate to the sink.
struct Stream<'a> {
    step: Step<'a>,
    logs: &'a KnownLogs,
    gate: &'a mut Gate,
    subagents: &'a mut Subagents,
    sink: &'a mut dyn Sink,
    merge: Merge,
    /// The events before this time have gone out.
    passed: Option<Time>,
    readings: IdMap<Reading>,
    /// The files whose last event was new.
    ending_in_news: IdSet,
}

impl Stream<'_> {
    fn add(&mut self, mut reading: Reading) {
        reading.actors.iter().for_each(|actor| self.subagents.learn(&actor.origin, []));
        reading.spawns.drain(..).for_each(|(origin, spawns)| self.subagents.learn(&origin, spawns));
        let Stream { step, logs, .. } = *self;
        let is_late = reading.events.iter().any(|event| Some(event.at) < self.passed);
        let around = Surroundings { step, logs, readings: &self.readings };
        self.gate.remember(std::mem::take(&mut reading.past), step.now);
        self.gate.drop_old_copies(&mut reading, is_late, &around);
        let Reading { file, last_event, restamps_copies, progress, .. } = reading;
        let stat = logs.get(file).stat;
        let seniority = Seniority {
            is_suspect: progress.trust == Trust::Suspect,
            first_record: reading.dates.first_record,
            born: stat.born.unwrap_or(stat.modified),
            name: progress.name,
        };
        self.merge.add(
            std::mem::take(&mut reading.events),
            seniority,
            Sender { file, last_event, restamps_copies },
        );
        self.readings.insert(file, reading);
    }

    /// With no time, sends all that is left.
    fn send_before(&mut self, end: Option<Time>) -> Result<(), Failure> {
        self.passed = end;
        let mut batch = Vec::new();
        let mut selector = Selector { plan: self.step.plan, subagents: self.subagents, last: None };
        while let Some((mut event, sender)) = self.merge.next_before(end) {
            if !self.gate.admits(&event, sender.restamps_copies, self.step.now) {
                continue;
            }
            if sender.last_event == Some(event.id) {
                self.ending_in_news.insert(sender.file);
            }
            if self.step.plan.window.until.is_none_or(|until| event.at < until) && selector.takes(&mut event)
            {
                batch.push(event);
            }
            if batch.len() == BATCH {
                self.sink.take(&batch)?;
                batch.clear();
            }
        }
        self.sink.take(&batch)
    }
}

/// Events come in runs from one origin, so it is completed and judged once per run.
struct Selector<'a> {
    plan: &'a Plan,
    subagents: &'a Subagents,
    /// As its log has it, and whole if it is selected.
    last: Option<(Arc<Origin>, Option<Arc<Origin>>)>,
}

impl Selector<'_> {
    /// If the event is selected, its origin is completed too.
    fn takes(&mut self, event: &mut Event) -> bool {
        self.last.take_if(|(logged, _)| !Arc::ptr_eq(logged, &event.origin));
        let (_, selected) = self.last.get_or_insert_with(|| {
            let whole = self.subagents.complete(&event.origin);
            (event.origin.clone(), self.plan.selection.takes(&whole).then_some(whole))
        });
        if let Some(whole) = selected.as_ref().filter(|whole| !Arc::ptr_eq(whole, &event.origin)) {
            event.origin = whole.clone();
        }
        selected.is_some()
    }
}
