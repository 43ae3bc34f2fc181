//! Reads every log for `doctor`: what they hold, and what could not be understood.

use super::Transcript;
use crate::agents;
use crate::base::time::Time;
use crate::logs::{Listed, Part, Position, Reader, Root, Source, in_parallel, list};
use crate::model::inventory::Inventory;
use crate::model::problem::Problem;
use crate::session::Demand;
use std::collections::BTreeSet;
use std::ops::ControlFlow;

/// A log with no event is plainly more than a header from this many records on.
const PLAINLY_WORK: usize = 40;

/// Of the logs under these roots that were written to since then.
pub fn take_inventory(roots: &[Root], since: Time) -> Inventory {
    let (logs, problems) = list(roots, since);
    let mut total = Inventory { problems, ..Inventory::default() };
    for one in in_parallel(&mut Reader::default(), logs, |log| log.stat.size, inventory_of) {
        total.logs += one.logs;
        total.bytes += one.bytes;
        total.events += one.events;
        total.census.versions.extend(one.census.versions);
        for (name, count) in one.census.unknown {
            *total.census.unknown.entry(name).or_default() += count;
        }
        total.problems.extend(one.problems);
        total.silent.extend(one.silent);
    }
    total
}

fn inventory_of(reader: &mut Reader, Listed { layout, path, stat }: Listed) -> Inventory {
    let demand = Demand { line_counts: false, ..Demand::everything() };
    let mut transcript = Transcript::new(agents::of(layout), &path, stat.modified, demand);
    let (mut records, mut events, mut problems) = (0, 0, BTreeSet::new());
    let result = Source::open(&path, stat.file, Position::default(), reader).and_then(|mut source| {
        source.read(Part::All, reader, &mut |record, _| {
            match record {
                Ok(record) => {
                    records += 1;
                    events += transcript.record(record).count();
                }
                Err(problem) => _ = problems.insert(problem),
            }
            ControlFlow::Continue(())
        })
    });
    problems.extend(result.err().map(|error| Problem::UnreadableLog(error.kind().to_string())));
    let census = transcript.tracker.census;
    let is_silent = events == 0 && (records >= PLAINLY_WORK || census.unknown.values().sum::<usize>() >= 2);
    let problems = problems.into_iter().map(|problem| (path.clone(), problem)).collect();
    let silent = if is_silent { BTreeSet::from([path]) } else { BTreeSet::new() };
    Inventory { logs: 1, bytes: stat.size, events, census, problems, silent }
}
