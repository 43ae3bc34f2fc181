//! One log's decoder and tracker, joined: records in, events out.

use crate::agents::{Agent, Companion, Decoder, Facts};
use crate::event::Event;
use crate::json::Value;
use crate::logs::{self, Reader};
use crate::session::{Demand, Events, Tracker};
use crate::time::Time;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

pub struct Transcript {
    decoder: Box<dyn Decoder>,
    pub tracker: Tracker,
    facts: Facts,
    events: Events,
    has_companion: bool,
}

impl Transcript {
    pub fn new(agent: &Agent, path: &Path, modified: Time, demand: Demand) -> Transcript {
        let mut facts = Facts::new(demand.line_counts);
        let decoder = (agent.decoder)(path, &mut facts);
        let tracker = Tracker::new(agent.name, modified, demand.raw);
        let mut transcript =
            Transcript { decoder, tracker, facts, events: Events::new(demand), has_companion: false };
        transcript.apply_facts();
        transcript
    }

    /// Reads the file that goes with the log, if there is one and it has not been read.
    pub fn read_companion(&mut self, log: &Path, reader: &mut Reader) {
        let Some(path) = self.decoder.companion_path(log).filter(|_| !self.has_companion) else { return };
        let Ok((file, _)) = logs::open(&path) else { return };
        let read = if path.extension().is_some_and(|extension| extension == "json") {
            reader.document(&file, |value| self.decoder.companion(Companion::Json(value), &mut self.facts))
        } else {
            reader.text(&file, |text| self.decoder.companion(Companion::Plain(text), &mut self.facts))
        };
        self.has_companion = read.is_some();
        self.apply_facts();
    }

    /// The events that this record completes.
    pub fn record(&mut self, record: &Value) -> impl Iterator<Item = Event> {
        self.decoder.record(*record, &mut self.facts);
        self.apply_facts();
        self.events.list.drain(..)
    }

    /// Decodes a part of the log for what it tells, passing over damage in silence.
    pub fn skim(
        &mut self,
        reader: &mut Reader,
        file: &File,
        range: &mut Range<u64>,
        mut each: impl FnMut(Event),
    ) -> io::Result<()> {
        reader.records(file, range, &mut |record, _| {
            record.into_iter().for_each(|record| self.record(record).for_each(&mut each));
        })
    }

    fn apply_facts(&mut self) {
        self.facts.take().for_each(|fact| self.tracker.apply(fact, &mut self.events));
    }
}
