//! The logs as they are now, for a single pass over them.

use super::{Problem, Root, Sighting, Stat, Tree};
use crate::agents::{Agent, Role};
use crate::hash::IdSet;
use crate::time::Time;
use std::path::PathBuf;

pub struct Listed {
    pub agent: &'static Agent,
    pub path: PathBuf,
    pub stat: Stat,
}

/// Each log once, and what hides others.
pub fn list(roots: &[Root], since: Time) -> (Vec<Listed>, Vec<(PathBuf, Problem)>) {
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
