//! Whatever hides activity is told once per log and reason, when it happens.

use crate::logs::identity::path_key;
use crate::model::problem::Problem;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Notes {
    /// By the hash of a path, and by file id: a log that was renamed or replaced is still the same log.
    told: HashMap<u64, BTreeSet<Problem>>,
    pub untold: Vec<(PathBuf, Problem)>,
}

impl Notes {
    pub fn add(&mut self, path: &Path, problem: Problem) {
        self.tell(&[path_key(path)], path, problem);
    }

    pub fn after_reading(&mut self, path: &Path, file: u64, problems: &[Problem]) {
        let keys = [path_key(path), file];
        // Once it has been read, becoming unreadable is news again.
        let holds =
            |problem: &Problem| !matches!(problem, Problem::UnreadableLog(_)) || problems.contains(problem);
        for key in keys {
            self.told.entry(key).and_modify(|told| told.retain(holds));
        }
        problems.iter().for_each(|problem| self.tell(&keys, path, problem.clone()));
    }

    fn tell(&mut self, keys: &[u64], path: &Path, problem: Problem) {
        let known =
            keys.iter().filter(|&&key| !self.told.entry(key).or_default().insert(problem.clone())).count();
        // The tree reports a folder each time that it becomes unreadable, and no more often.
        if known == 0 || matches!(problem, Problem::UnreadableFolder(_)) {
            self.untold.push((path.into(), problem));
        }
    }
}
