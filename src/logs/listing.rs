//! The logs as they are now, and the threads to read many of them.

use super::{Description, Layout, Reader, Role, Root, Sighting, Stat, Tree};
use crate::base::hash::IdSet;
use crate::base::time::Time;
use crate::model::problem::Problem;
use crate::sys::cores::Team;
use std::cmp::Reverse;
use std::path::PathBuf;

/// Less work than this is done before a thread has started.
const WORTH_THREADS: u64 = 1 << 20;
/// Opening a file costs about as much as reading this much of it.
const OPENING: u64 = 8 << 10;

pub struct Listed {
    pub layout: &'static Layout,
    pub path: PathBuf,
    pub stat: Stat,
    pub database: Option<&'static Description>,
}

/// Each log once, and what hides others.
pub fn list(roots: &[Root], since: Time) -> (Vec<Listed>, Vec<(PathBuf, Problem)>) {
    let (mut logs, mut problems, mut files) = (Vec::new(), Vec::new(), IdSet::default());
    Tree::new(roots, None).refresh(&|_| true, &mut |sighting| match sighting {
        Sighting::File(role, found)
            if role.is_log() && found.stat.modified >= since && files.insert(found.stat.file) =>
        {
            logs.push(found.listed(role));
        }
        Sighting::CompressedLog(found) if found.stat.modified >= since => {
            problems.push((found.path(), Problem::Compressed))
        }
        Sighting::File(Role::OldLog, found) if found.stat.modified >= since => {
            problems.push((found.path(), Problem::OldLayout))
        }
        Sighting::Problem(path, problem) => problems.push((path, problem)),
        _ => {}
    });
    (logs, problems)
}

/// As many threads as are worth starting to read so many bytes from each of some files.
pub fn team(reader: &mut Reader, sizes: impl ExactSizeIterator<Item = u64>) -> Team<'_, Reader> {
    let files = sizes.len();
    Team::new(reader, if sizes.map(|size| size + OPENING).sum::<u64>() < WORTH_THREADS { 1 } else { files })
}

/// Does the work for each item. The largest go first, so that the threads finish together.
pub fn in_parallel<T: Send, R: Send>(
    reader: &mut Reader,
    mut items: Vec<T>,
    bytes: impl Fn(&T) -> u64,
    work: impl Fn(&mut Reader, T) -> R + Sync,
) -> Vec<R> {
    items.sort_by_cached_key(|item| Reverse(bytes(item)));
    team(reader, items.iter().map(bytes)).map(items, work)
}
