//! Whatever hides activity is told once per path and reason, when it happens.

use super::log::Log;
use crate::logs::Problem;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Notes {
    told: BTreeMap<PathBuf, BTreeSet<Problem>>,
    pub untold: Vec<(PathBuf, Problem)>,
}

impl Notes {
    pub fn add(&mut self, path: &Path, problem: Problem) {
        // The tree reports a folder each time that it becomes unreadable, and no more often.
        if matches!(problem, Problem::UnreadableFolder(_))
            || self.told.entry(path.into()).or_default().insert(problem.clone())
        {
            self.untold.push((path.into(), problem));
        }
    }

    pub fn after_reading(&mut self, log: &Log, problems: Vec<Problem>) {
        // Once it has been read, becoming unreadable is news again.
        if let Some(told) = self.told.get_mut(&log.path) {
            told.retain(|problem| {
                !matches!(problem, Problem::UnreadableLog(_)) || problems.contains(problem)
            });
        }
        problems.into_iter().for_each(|problem| self.add(&log.path, problem));
    }
}
