//! One log's decoder and tracker, joined: records in, events out.

use crate::agents::{Agent, Companion, Decoder, Facts};
use crate::base::time::Time;
use crate::json::Value;
use crate::logs::{self, Part, Position, Reader, Row, Source, Stat};
use crate::model::event::Event;
use crate::session::{Demand, Events, Tracker};
use std::ops::ControlFlow;
use std::path::Path;

pub struct Transcript {
    decoder: Box<dyn Decoder>,
    pub tracker: Tracker,
    facts: Facts,
    events: Events,
    has_companion: bool,
    /// How many of the latest records were of types that the decoder does not know.
    pub unknown_in_a_row: usize,
}

impl Transcript {
    pub fn new(agent: &Agent, path: &Path, modified: Time, demand: Demand) -> Transcript {
        let mut facts = Facts::new(demand.line_counts, demand.details);
        let decoder = (agent.decoder)(path, &mut facts);
        let tracker = Tracker::new(agent.layout.agent, modified);
        let mut transcript = Transcript {
            decoder,
            tracker,
            facts,
            events: Events::new(demand),
            has_companion: false,
            unknown_in_a_row: 0,
        };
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
        self.unknown_in_a_row =
            if self.facts.ends_in_unknown_record() { self.unknown_in_a_row + 1 } else { 0 };
        self.apply_facts();
        self.events.list.drain(..)
    }

    /// As `record`, for a database's row. Also returns whether the row's message is final.
    pub fn row(&mut self, row: Row) -> (bool, impl Iterator<Item = Event> + use<'_>) {
        let is_final = self.decoder.row(row, &mut self.facts);
        self.apply_facts();
        (is_final, self.events.list.drain(..))
    }

    /// Decodes the head or the tail of a log until that has given a time and a session. Damage is passed over.
    pub fn peek(agent: &Agent, path: &Path, stat: Stat, part: Part, reader: &mut Reader) -> Option<Tracker> {
        let mut source = Source::open(path, stat.file, Position::default(), reader).ok()?;
        // No command is shown, so none needs masking.
        let mut transcript =
            Transcript::new(agent, path, stat.modified, Demand { raw: true, ..Demand::default() });
        transcript.read_companion(path, reader);
        let has_enough =
            |it: &Transcript| it.tracker.dates.first_action.is_some() && it.tracker.origin().is_some();
        let result = source.read(part, reader, &mut |record, _| {
            if let Ok(record) = record {
                transcript.record(record).for_each(drop);
            }
            if has_enough(&transcript) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        result.ok().map(|()| transcript.tracker)
    }

    fn apply_facts(&mut self) {
        self.facts.take().for_each(|fact| self.tracker.apply(fact, &mut self.events));
    }
}
