//! Takes stock of the logs for `doctor`: what they hold, and what could not be understood.

use super::Transcript;
use crate::logs::{self, Listed, Memory, Problem, Reader, Root, in_parallel, list};
use crate::session::{Census, Demand};
use crate::time::Time;
use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

/// A log with no event is plainly more than a header from this many records on.
const PLAINLY_WORK: usize = 40;

/// What one agent's logs hold.
#[derive(Default)]
pub struct Stock {
    pub logs: usize,
    pub bytes: u64,
    pub events: usize,
    pub census: Census,
    pub problems: Vec<(PathBuf, Problem)>,
    /// Logs that hold work and gave no event.
    pub silent: BTreeSet<PathBuf>,
}

/// Reads every log under these roots that was written to since then.
pub fn take_stock(roots: &[Root], since: Time) -> Stock {
    let (logs, problems) = list(roots, since);
    let mut total = Stock { problems, ..Stock::default() };
    for stock in in_parallel(&mut Reader::default(), logs, Memory::GivenBack, |log| log.stat.size, stock_of) {
        total.logs += stock.logs;
        total.bytes += stock.bytes;
        total.events += stock.events;
        total.census.versions.extend(stock.census.versions);
        stock
            .census
            .unknown
            .into_iter()
            .for_each(|(name, count)| *total.census.unknown.entry(name).or_default() += count);
        total.problems.extend(stock.problems);
        total.silent.extend(stock.silent);
    }
    total
}

fn stock_of(reader: &mut Reader, log: Listed) -> Stock {
    let demand = Demand { line_counts: false, ..Demand::everything() };
    let mut transcript = Transcript::new(log.agent, &log.path, log.stat.modified, demand);
    let (mut records, mut events, mut problems) = (0, 0, Vec::new());
    let result: io::Result<()> = logs::open(&log.path).and_then(|(file, stat)| {
        reader.records(&file, &mut (0..stat.size), &mut |record, _| match record {
            Ok(record) => (records, events) = (records + 1, events + transcript.record(record).count()),
            Err(problem) if !problems.contains(&problem) => problems.push(problem),
            Err(_) => {}
        })
    });
    problems.extend(result.err().map(|error| Problem::UnreadableLog(error.kind().to_string())));
    let census = transcript.tracker.census;
    let mut silent = BTreeSet::new();
    let is_silent = events == 0 && (records >= PLAINLY_WORK || census.unknown.values().sum::<usize>() >= 2);
    silent.extend(is_silent.then(|| log.path.clone()));
    Stock {
        logs: 1,
        bytes: log.stat.size,
        events,
        census,
        problems: problems.into_iter().map(|problem| (log.path.clone(), problem)).collect(),
        silent,
    }
}
