//! Single passes over the logs that show no event: to find a session, and to take stock.

use super::Transcript;
use crate::agents::{Agent, Role};
use crate::hash::IdSet;
use crate::logs::{self, Memory, Problem, Reader, Root, Sighting, Stat, Tree, in_parallel};
use crate::session::{Census, Demand, Kin};
use crate::time::Time;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

/// A log names its session within this many bytes, unless its first record is longer.
const HEAD: u64 = 32 << 10;
/// A log with no event is plainly more than a header from this many records on.
const PLAINLY_WORK: usize = 40;

struct Listed {
    agent: &'static Agent,
    path: PathBuf,
    stat: Stat,
}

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

/// Each log once, and what hides others.
fn list(roots: &[Root], since: Time) -> (Vec<Listed>, Vec<(PathBuf, Problem)>) {
    let (mut logs, mut problems, mut files) = (Vec::new(), Vec::new(), IdSet::default());
    Tree::new(roots, None).refresh(&mut |sighting| match sighting {
        Sighting::File(Role::Log, found) if found.stat.modified >= since && files.insert(found.stat.file) => {
            logs.push(Listed { agent: found.agent, path: found.path(), stat: found.stat });
        }
        Sighting::CompressedLog(found) if found.stat.modified >= since => {
            problems.push((found.path(), Problem::Compressed))
        }
        Sighting::Problem(path, problem) => problems.push((path, problem)),
        _ => {}
    });
    (logs, problems)
}

/// The files of each session whose id contains `part`. Only a log whose path does not say is opened, for its head.
pub fn sessions(roots: &[Root], part: &str) -> BTreeMap<String, IdSet> {
    let logs = list(roots, Time::MIN).0;
    let origins = in_parallel(
        &mut Reader::default(),
        logs,
        Memory::GivenBack,
        |log| log.stat.size.min(HEAD),
        |reader, log| {
            let mut transcript =
                Transcript::new(log.agent, &log.path, log.stat.modified, Demand::everything());
            let mut range = 0..HEAD.min(log.stat.size);
            while transcript.tracker.origin().is_none() {
                let (file, _) = logs::open(&log.path).ok()?;
                transcript.skim(reader, &file, &mut range, |_| {}).ok()?;
                if range.end >= log.stat.size {
                    break;
                }
                range.end = log.stat.size.min(range.end * 8);
            }
            Some((log.stat.file, transcript.tracker.origin()?.clone()))
        },
    );
    let mut kin = Kin::default();
    origins.iter().flatten().for_each(|(_, origin)| kin.learn(origin, std::iter::empty()));
    let mut sessions: BTreeMap<String, IdSet> = BTreeMap::new();
    for (file, origin) in origins.iter().flatten() {
        let session = kin.root(&origin.session);
        if session.contains(part) {
            sessions.entry(session.into()).or_default().insert(*file);
        }
    }
    sessions
}

/// Reads every log under these roots that was written to since then.
pub fn stock(roots: &[Root], since: Time) -> Stock {
    let (logs, problems) = list(roots, since);
    let mut total = Stock { problems, ..Stock::default() };
    for stock in in_parallel(&mut Reader::default(), logs, Memory::GivenBack, |log| log.stat.size, take_stock)
    {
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

fn take_stock(reader: &mut Reader, log: Listed) -> Stock {
    let mut transcript = Transcript::new(log.agent, &log.path, log.stat.modified, Demand::everything());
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
