//! Reads every log for `doctor`: what they hold, and what could not be understood.

use super::Transcript;
use super::sessions::{Request, Sessions};
use crate::agents;
use crate::base::time::Time;
use crate::logs::{
    Database, Description, Listed, Part, Position, Reader, Root, Source, Wal, in_parallel, list,
};
use crate::model::inventory::{Census, Inventory};
use crate::model::problem::Problem;
use crate::session::Demand;
use std::collections::BTreeSet;
use std::io;
use std::ops::ControlFlow;

/// A log with no event is plainly more than a header from this many records on.
const PLAINLY_WORK: usize = 40;

/// Of the logs under these roots that were written to since then.
pub fn take_inventory(roots: &[Root], since: Time) -> Inventory {
    let (logs, problems) = list(roots, since);
    let mut total = Inventory { problems, ..Inventory::default() };
    for one in in_parallel(
        &mut Reader::default(),
        logs,
        |log| log.stat.size,
        |reader, log| inventory_of(reader, log, since),
    ) {
        total.logs += one.logs;
        total.bytes += one.bytes;
        total.events += one.events;
        add(&mut total.census, one.census);
        total.problems.extend(one.problems);
        total.silent.extend(one.silent);
    }
    total
}

fn add(total: &mut Census, one: Census) {
    total.versions.extend(one.versions);
    for (name, count) in one.unknown {
        *total.unknown.entry(name).or_default() += count;
    }
}

/// What one log has given so far.
#[derive(Default)]
struct Tally {
    events: usize,
    census: Census,
    problems: BTreeSet<Problem>,
    holds_work: bool,
}

fn inventory_of(reader: &mut Reader, log: Listed, since: Time) -> Inventory {
    let (demand, mut tally) = (Demand { line_counts: false, ..Demand::everything() }, Tally::default());
    let result = match log.database {
        Some(description) => tally.read_rows(&log, description, since, demand, reader),
        None => tally.read_lines(&log, demand, reader),
    };
    let Tally { events, census, mut problems, holds_work } = tally;
    problems.extend(result.err().map(|error| Problem::UnreadableLog(error.kind().to_string())));
    let is_silent = events == 0 && (holds_work || census.unknown.values().sum::<usize>() >= 2);
    let problems = problems.into_iter().map(|problem| (log.path.clone(), problem)).collect();
    let silent = if is_silent { BTreeSet::from([log.path]) } else { BTreeSet::new() };
    Inventory { logs: 1, bytes: log.stat.size, events, census, problems, silent }
}

impl Tally {
    fn read_lines(&mut self, log: &Listed, demand: Demand, reader: &mut Reader) -> io::Result<()> {
        let mut transcript = Transcript::new(agents::of(log.layout), &log.path, log.stat.modified, demand);
        let (mut source, mut records) =
            (Source::open(&log.path, log.stat.file, Position::default(), reader)?, 0);
        let result = source.read(Part::All, reader, &mut |record, _| {
            match record {
                Ok(record) => {
                    records += 1;
                    self.events += transcript.record(record).count();
                }
                Err(problem) => _ = self.problems.insert(problem),
            }
            ControlFlow::Continue(())
        });
        self.census = transcript.tracker.census;
        self.holds_work = records >= PLAINLY_WORK;
        result
    }

    fn read_rows(
        &mut self,
        log: &Listed,
        description: &'static Description,
        since: Time,
        demand: Demand,
        reader: &mut Reader,
    ) -> io::Result<()> {
        let mut database = Database::open(&log.path, log.stat.file, description, Wal::default(), reader)?;
        let (due, _) = database.changed(since, since)?;
        let request = Request { agent: agents::of(log.layout), path: &log.path, demand, floor: None };
        Sessions::default().read(&mut database, due, request, &mut |events, tracker| {
            self.events += events.len();
            add(&mut self.census, std::mem::take(&mut tracker.census));
            false
        })?;
        self.holds_work = database.is_unknown();
        self.problems = database.close().0;
        Ok(())
    }
}
