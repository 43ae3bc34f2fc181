//! What `doctor` reports of one agent's logs.

use super::fact::Unknown;
use super::problem::Problem;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

#[derive(Default)]
pub struct Inventory {
    pub logs: usize,
    pub bytes: u64,
    pub events: usize,
    pub census: Census,
    pub problems: Vec<(PathBuf, Problem)>,
    /// Logs that hold work and gave no event.
    pub silent: BTreeSet<PathBuf>,
}

/// Which versions of the agent wrote a log, and how often it held each name that the decoder does not know.
#[derive(Default)]
pub struct Census {
    pub versions: BTreeSet<String>,
    pub unknown: BTreeMap<(Unknown, String), usize>,
}
