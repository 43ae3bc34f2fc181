//! One log: how far it has been shown, and how to read on from there.
//!
//! A decoder's state is never saved. To pick a log up in the middle, it is decoded from its start, and the
//! events before its position only count as its past.

use super::Plan;
use super::seen::{Horizon, plausible};
use super::sessions::Sessions;
use super::transcript::Transcript;
use crate::agents::Agent;
use crate::base::time::Time;
use crate::logs::{Change, Description, Part, Position, Reader, Source, Stat};
use crate::model::event::{Event, Origin};
use crate::model::problem::Problem;
use crate::session::{ActorState, Dates, Spawn, Tracker};
use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

/// This many records in a row of unknown types mean that the agent has changed its format.
const DRIFT: usize = 50;

crate::named! {
    /// `Suspect`: it has appeared since the first step, and no reading of it has yet ended in a new event.
    /// `Rewritten`: it is being written anew, and has not yet come as far as it was.
    pub enum Trust { Trusted = "trusted", Suspect = "suspect", Rewritten = "rewritten" }
}

/// All that a cursor keeps of a log.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    /// Finds the log again when it is in another file; see `logs::identity`.
    pub name: u64,
    /// A hash of the folder where it was last found.
    pub folder: Option<u64>,
    pub position: Position,
    pub trust: Trust,
    /// The latest stamp among its events.
    pub newest: Option<Time>,
    /// The id of its last event. A rewrite is over when it has come to that.
    pub last_event: Option<u64>,
    /// Until it has first been read, events before this are not asked for.
    pub not_before: Option<Time>,
    pub last_found: Time,
}

pub struct Log {
    pub agent: &'static Agent,
    pub path: PathBuf,
    /// The file as it is now.
    pub stat: Stat,
    pub database: Option<&'static Description>,
    pub progress: Progress,
    /// When it last changed, even if its mtime did not.
    pub touched: Time,
    /// Its progress may be another log's: it holds only if the records before the position are still there.
    pub may_be_another: bool,
    /// These two are held only while it is in use.
    pub transcript: Option<Held>,
    pub actors: Vec<ActorState>,
}

/// What lets the next read go on where the last one ended.
pub enum Held {
    One(Box<Transcript>),
    Many(Box<Sessions>),
}

/// What holds for every read of one step.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub plan: &'a Plan,
    /// As it was when the step began.
    pub horizon: Horizon,
    pub now: Time,
}

/// What one read of a log gave, and what the log is to become once its events are out.
pub struct Reading {
    pub file: u64,
    /// `None` if it could not be read.
    pub stat: Option<Stat>,
    pub progress: Progress,
    /// Those after the position and not below the floor, in the log's order.
    pub events: Vec<Event>,
    /// The id and stamp of each other event, if later steps or runs may meet copies of them.
    pub past: Vec<(u64, Time)>,
    /// The id of the last event that was read.
    pub last_event: Option<u64>,
    pub dates: Dates,
    pub restamps_copies: bool,
    pub problems: Vec<Problem>,
    /// With the origin of the transcript that has them.
    pub spawns: Vec<(Arc<Origin>, Vec<Spawn>)>,
    pub transcript: Option<Held>,
    pub actors: Vec<ActorState>,
}

/// What a log's first records say.
#[derive(Default)]
pub struct Head {
    /// Hardly any of its events is earlier.
    pub start: Option<Time>,
    pub origin: Option<Origin>,
}

impl Progress {
    pub fn new(name: u64, position: Position, trust: Trust, now: Time) -> Progress {
        Progress {
            name,
            folder: None,
            position,
            trust,
            newest: None,
            last_event: None,
            not_before: None,
            last_found: now,
        }
    }

    /// Whether some of its records are done with, by having been shown or passed over.
    pub fn has_history(&self) -> bool {
        !self.position.is_start() || self.not_before.is_some()
    }
}

impl Reading {
    /// Takes a transcript's states and spawns, and returns the states.
    pub fn take_from(&mut self, tracker: &mut Tracker, changed: Time) -> &[ActorState] {
        let (known, spawns) = (self.actors.len(), std::mem::take(&mut tracker.spawns));
        self.actors.append(&mut tracker.actors(changed));
        if let Some(actor) = self.actors.get(known).filter(|_| !spawns.is_empty()) {
            self.spawns.push((actor.origin.clone(), spawns));
        }
        &self.actors[known..]
    }

    /// Takes note of whether the gate found its last event new.
    pub fn settle_trust(&mut self, ends_in_news: bool) {
        let Some(last_event) = self.last_event else { return };
        if ends_in_news {
            self.progress.trust = Trust::Trusted;
        }
        if self.progress.trust != Trust::Rewritten {
            self.progress.last_event = Some(last_event);
        }
    }
}

impl Log {
    pub fn has_changed(&self) -> bool {
        !self.progress.position.is_current(self.stat)
    }

    pub fn is_read_to_its_end(&self) -> bool {
        !Stat::of(&self.path).is_ok_and(|stat| stat.file == self.stat.file && stat.size != self.stat.size)
    }

    pub fn stat_now(&self) -> io::Result<Stat> {
        Stat::of(&self.path)
            .map(|stat| if self.database.is_some() { stat.with_wal(&self.path) } else { stat })
    }

    /// Takes note of the file's size and time, and returns whether there is something to read.
    pub fn observe(&mut self, stat: Stat, now: Time) -> bool {
        self.touched =
            if stat.size == self.stat.size { self.touched.max(stat.modified.min(now)) } else { now };
        self.stat = stat;
        self.has_changed()
    }

    /// Reads on from the position. `kept` is the transcript of the records before that, if there still is one.
    pub fn read(&self, kept: Option<Held>, reader: &mut Reader, step: Step) -> Reading {
        let mut reading = self.reading(self.progress);
        let (one, many) = match kept {
            Some(Held::One(transcript)) => (Some(transcript), None),
            Some(Held::Many(sessions)) => (None, Some(sessions)),
            None => (None, None),
        };
        let result = match self.database {
            Some(description) => self.read_rows(&mut reading, description, many, reader, step),
            None => self.read_into(&mut reading, one, reader, step, step.plan.resumes()),
        };
        match result {
            Ok(()) => reading,
            // It may turn up under another name.
            Err(error) if error.kind() == io::ErrorKind::NotFound => self.reading(self.progress),
            Err(error) => Reading {
                problems: vec![Problem::UnreadableLog(error.kind().to_string())],
                ..self.reading(self.progress)
            },
        }
    }

    /// The ids of the events that it would not show if it were read with this progress.
    pub fn ids_done_with(&self, progress: Progress, reader: &mut Reader, step: Step) -> Option<Vec<u64>> {
        let mut reading = self.reading(progress);
        self.read_into(&mut reading, None, reader, step, true).ok()?;
        Some(reading.past.into_iter().map(|(id, _)| id).collect())
    }

    pub fn peek(&self, reader: &mut Reader) -> Head {
        let Some(tracker) = Transcript::peek(self.agent, &self.path, self.stat, Part::Head, reader) else {
            return Head::default();
        };
        Head {
            start: tracker.dates.first_record.min(tracker.dates.first_action),
            origin: tracker.origin().cloned(),
        }
    }

    fn reading(&self, progress: Progress) -> Reading {
        Reading {
            file: self.stat.file,
            stat: None,
            progress,
            events: Vec::new(),
            past: Vec::new(),
            last_event: None,
            dates: Dates::default(),
            restamps_copies: false,
            problems: Vec::new(),
            spawns: Vec::new(),
            transcript: None,
            actors: Vec::new(),
        }
    }

    fn read_into(
        &self,
        reading: &mut Reading,
        kept: Option<Box<Transcript>>,
        reader: &mut Reader,
        Step { plan, horizon, now }: Step,
        keeps_past: bool,
    ) -> io::Result<()> {
        let progress = &mut reading.progress;
        let mut source = Source::open(&self.path, self.stat.file, progress.position, reader)?;
        match source.change {
            Change::Rewritten if self.may_be_another => {
                let new = Progress::new(progress.name, Position::default(), Trust::Suspect, now);
                *progress = Progress { folder: progress.folder, ..new };
            }
            Change::Rewritten => progress.trust = Trust::Rewritten,
            Change::None | Change::Possible => {}
        }
        // A record after the position is news, unless it may be an old one that comes by again. One before the
        // position is news only if the log may have been changed in place.
        let floor = horizon.floor(progress.newest);
        let not_before = if progress.trust == Trust::Rewritten { Some(floor) } else { progress.not_before };
        let may_have_changed = source.change == Change::Possible;

        let kept = kept.filter(|_| source.change == Change::None);
        let part = if kept.is_some() { Part::New } else { Part::All };
        let fresh = || Box::new(Transcript::new(self.agent, &self.path, source.stat.modified, plan.demand));
        let mut transcript = kept.unwrap_or_else(fresh);
        transcript.read_companion(&self.path, reader);
        let mut meets_old_end = false;
        source.read(part, reader, &mut |record, is_after| {
            match record {
                Err(problem) if is_after && !reading.problems.contains(&problem) => {
                    reading.problems.push(problem)
                }
                Err(_) => {}
                Ok(record) => transcript.record(record).for_each(|event| {
                    progress.newest = progress.newest.max(Some(plausible(event.at, now)));
                    reading.last_event = Some(event.id);
                    meets_old_end |= reading.last_event == progress.last_event;
                    let is_news = if is_after {
                        not_before.is_none_or(|not_before| event.at >= not_before)
                    } else {
                        may_have_changed && event.at >= floor
                    };
                    if is_news {
                        reading.events.push(event);
                    } else if keeps_past {
                        reading.past.push((event.id, event.at));
                    }
                }),
            }
            if plan.follow
                && is_after
                && transcript.unknown_in_a_row >= DRIFT
                && !reading.problems.contains(&Problem::Drift)
            {
                reading.problems.push(Problem::Drift);
            }
            ControlFlow::Continue(())
        })?;

        if meets_old_end && progress.trust == Trust::Rewritten {
            progress.trust = Trust::Trusted;
        }
        progress.position = source.position(reader)?;
        progress.not_before = None;
        reading.stat = Some(source.stat);
        reading.dates = transcript.tracker.dates;
        reading.restamps_copies = transcript.tracker.restamps_copies;
        reading.take_from(&mut transcript.tracker, self.touched.max(source.stat.modified.min(now)));
        if plan.follow && now.since(self.touched) <= plan.stale {
            reading.transcript = Some(Held::One(transcript));
        }
        Ok(())
    }
}
