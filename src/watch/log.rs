//! One log, and how far it has been shown.
//!
//! A log is joined by decoding it from byte 0, muted up to its offset. Growth that leaves the fingerprint
//! intact is new. Anything else is read again from 0, and its events are in doubt.

use super::Plan;
use super::transcript::Transcript;
use crate::agents::Agent;
use crate::event::Event;
use crate::logs::{self, Problem, Reader, Stat};
use crate::session::{Demand, Spawn, Standing};
use crate::time::Time;
use std::io;
use std::path::PathBuf;

crate::named! {
    /// `Copying`: a new log, which has held only copies so far.
    /// `Retelling`: a rewritten log, which has not yet come as far as it was.
    pub enum Phase { Growing = "growing", Copying = "copying", Retelling = "retelling" }
}

/// All that a cursor keeps of a log.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    /// The file as it was when it was last read.
    pub stat: Stat,
    /// A hash of its name, which a copy or a replacement shares.
    pub name: u64,
    /// The records that end up to here are done with.
    pub offset: u64,
    /// Of the bytes before the offset. A log that was never opened has none.
    pub fingerprint: Option<u64>,
    pub phase: Phase,
    /// The latest stamp among its events.
    pub newest: Time,
    /// The id of its last event. A retelling is over when it has come to that.
    pub last: Option<u64>,
    /// Until it has first been read, events before this are not asked for.
    pub not_before: Time,
    pub last_found: Time,
}

pub struct Log {
    pub agent: &'static Agent,
    pub path: PathBuf,
    pub position: Position,
    /// The file as it is now.
    pub stat: Stat,
    /// When it last changed, even if its mtime did not.
    pub touched: Time,
    /// Held only while it is in use.
    pub transcript: Option<Box<Transcript>>,
    pub standings: Vec<Standing>,
    /// Of its events up to the offset, once they have been decoded.
    pub stamps: Option<Stamps>,
}

/// The earliest and the latest of some times.
#[derive(Clone, Copy)]
pub struct Stamps(pub Time, pub Time);

impl Stamps {
    const NONE: Stamps = Stamps(Time(i64::MAX), Time::MIN);

    fn add(&mut self, at: Time) {
        *self = Stamps(self.0.min(at), self.1.max(at));
    }
}

/// What one read of a log gave.
#[derive(Default)]
pub struct Reading {
    pub events: Vec<Event>,
    /// These count only if they have not been shown and are not from before the start.
    pub in_doubt: Vec<Event>,
    /// The id and stamp of each event from before the offset.
    pub muted: Vec<(u64, Time)>,
    /// The id of its last event, and whether the position's last event came by.
    pub last: Option<u64>,
    pub has_come_as_far: bool,
    pub problems: Vec<Problem>,
    pub spawns: Vec<Spawn>,
}

impl Position {
    pub fn at_start(stat: Stat, name: u64, phase: Phase, not_before: Time) -> Position {
        let stat = Stat { file: stat.file, ..Stat::default() };
        Position {
            stat,
            name,
            offset: 0,
            fingerprint: None,
            phase,
            newest: Time::MIN,
            last: None,
            not_before,
            last_found: Time::MIN,
        }
    }

    pub fn at_end(stat: Stat, name: u64) -> Position {
        Position { stat, offset: stat.size, ..Position::at_start(stat, name, Phase::Growing, Time::MIN) }
    }

    /// Takes note of a reading, whose events have been sifted.
    pub fn advance(&mut self, reading: &Reading, newest: Time, ends_in_news: bool) {
        if ends_in_news || reading.has_come_as_far && self.phase == Phase::Retelling {
            self.phase = Phase::Growing;
        }
        if self.phase != Phase::Retelling {
            self.last = reading.last.or(self.last);
        }
        self.newest = self.newest.max(newest);
    }

    /// For another file of the same name, which is trusted only as far as a fingerprint goes.
    pub fn inherited_by(self, file: u64) -> Position {
        let stat = Stat { file, ..Stat::default() };
        Position { stat, fingerprint: self.fingerprint.or(Some(0)), ..self }
    }
}

impl Log {
    pub fn has_changed(&self) -> bool {
        self.stat != self.position.stat
    }

    /// How much `catch_up` would read.
    pub fn backlog(&self) -> u64 {
        self.stat.size.saturating_sub(if self.transcript.is_some() { self.position.offset } else { 0 })
    }

    pub fn catch_up(&mut self, reader: &mut Reader, plan: &Plan) -> Reading {
        let mut reading = Reading::default();
        match self.read(reader, plan, &mut reading) {
            Ok(()) => {}
            // It may turn up under another name.
            Err(error) if error.kind() == io::ErrorKind::NotFound => self.vanish(),
            Err(error) => reading.problems.push(Problem::UnreadableLog(error.kind().to_string())),
        }
        reading
    }

    /// Takes its fingerprint and decodes nothing. A log that cannot be read goes without.
    pub fn take_fingerprint(&mut self, reader: &mut Reader) {
        let file = logs::open(&self.path).ok().filter(|(_, stat)| stat.file == self.stat.file);
        let taken = file.and_then(|(file, _)| reader.fingerprint(&file, self.position.offset).ok());
        self.position.fingerprint = taken.map(|(fingerprint, _)| fingerprint);
    }

    pub fn vanish(&mut self) {
        (self.stat, self.transcript, self.standings) = (self.position.stat, None, Vec::new());
    }

    fn read(&mut self, reader: &mut Reader, plan: &Plan, reading: &mut Reading) -> io::Result<()> {
        let (file, stat) = logs::open(&self.path)?;
        let position = &mut self.position;
        if stat.file != position.stat.file {
            return Err(io::ErrorKind::NotFound.into());
        }
        let is_intact = stat == position.stat
            || position.offset == 0
            || stat.size >= position.offset && {
                let (fingerprint, last) = reader.fingerprint(&file, position.offset)?;
                position.fingerprint.map_or(matches!(last, Some(b'\n' | b'}')), |known| known == fingerprint)
            };
        // Touched but no longer: something in the middle may have been written over.
        let is_touched = stat.size == position.stat.size && stat.modified != position.stat.modified;
        // With no fingerprint, so may anything. Its stamp would then be later than the log's time was.
        let unproven_after = position
            .fingerprint
            .is_none()
            .then_some(position.stat.modified)
            .filter(|_| stat != position.stat);
        if !is_intact {
            (position.offset, position.phase) = (0, Phase::Retelling);
        }
        let kept = self.transcript.take().filter(|_| is_intact && !is_touched);
        let mut range = if kept.is_some() { position.offset } else { 0 }..stat.size;
        let fresh = || Box::new(Transcript::new(self.agent, &self.path, stat.modified, plan.demand.clone()));
        let mut stamps = self.stamps.take().filter(|_| kept.is_some()).unwrap_or(Stamps::NONE);
        let mut transcript = kept.unwrap_or_else(fresh);
        transcript.read_companion(&self.path, reader);

        let result = reader.records(&file, &mut range, &mut |record, end| {
            let is_new = end > position.offset;
            let in_doubt = if is_new { position.phase == Phase::Retelling } else { is_touched };
            match record {
                Err(problem) if is_new && !reading.problems.contains(&problem) => {
                    reading.problems.push(problem)
                }
                Err(_) => {}
                Ok(record) => {
                    for event in transcript.record(record) {
                        stamps.add(event.at);
                        reading.last = Some(event.id);
                        reading.has_come_as_far |= reading.last == position.last;
                        if in_doubt || !is_new && unproven_after.is_some_and(|time| event.at > time) {
                            reading.in_doubt.push(event);
                        } else if is_new && event.at >= position.not_before {
                            reading.events.push(event);
                        } else {
                            reading.muted.push((event.id, event.at));
                        }
                    }
                }
            }
        });
        reading.spawns = std::mem::take(&mut transcript.tracker.spawns);
        self.standings = transcript.tracker.standings(self.touched);
        // After an error the next try joins the log afresh, and what was handed out here is known by its ids.
        result?;
        position.fingerprint =
            plan.resumes().then(|| reader.fingerprint(&file, range.start)).transpose()?.map(|it| it.0);
        (position.offset, position.stat, position.not_before, self.stat) =
            (range.start, stat, Time::MIN, stat);
        (self.transcript, self.stamps) = (plan.follow.then_some(transcript), Some(stamps));
        Ok(())
    }

    /// Hands out the id of each event up to the offset.
    pub fn recall(&mut self, reader: &mut Reader, plan: &Plan, mut each: impl FnMut(u64)) -> io::Result<()> {
        let (file, stat) = logs::open(&self.path)?;
        if stat.file == self.stat.file {
            let demand = Demand { line_counts: false, ..plan.demand.clone() };
            let mut transcript = Transcript::new(self.agent, &self.path, stat.modified, demand);
            let mut stamps = Stamps::NONE;
            transcript.skim(reader, &file, &mut (0..self.position.offset), |event| {
                stamps.add(event.at);
                each(event.id);
            })?;
            self.stamps = Some(stamps);
        }
        Ok(())
    }
}
