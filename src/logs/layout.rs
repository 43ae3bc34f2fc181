//! Where an agent keeps its files.

use std::path::{Path, PathBuf};

pub struct Layout {
    /// The agent's `source` in the output, and its flag.
    pub agent: &'static str,
    /// Its roots under the home directory.
    pub roots: &'static [&'static str],
    /// The variable that names another root, and the path from its value to that root.
    pub variable: (&'static str, &'static str),
    /// The folders under a root that are looked in, to any depth.
    pub places: &'static [&'static str],
    /// Names of folders that hold no log.
    pub skipped: &'static [&'static str],
    /// What a file is, from its folder and its name. No other file is opened.
    pub role: fn(&Path, &str) -> Option<Role>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Log,
    /// A file in which a process says which session it runs.
    PidFile,
}

#[derive(Clone)]
pub struct Root {
    pub layout: &'static Layout,
    pub path: PathBuf,
}

impl Layout {
    /// Where to look: under the home, and where the agent's variable points.
    pub fn roots(&'static self, home: Option<&Path>, variable: Option<PathBuf>) -> Vec<Root> {
        let usual = home.into_iter().flat_map(|home| self.roots.iter().map(|root| home.join(root)));
        let mut bases: Vec<PathBuf> = usual.collect();
        bases.extend(variable.map(|base| base.join(self.variable.1)).filter(|base| !bases.contains(base)));
        let places = bases.iter().flat_map(|base| self.places.iter().map(|place| base.join(place)));
        places.map(|path| Root { layout: self, path }).collect()
    }
}
