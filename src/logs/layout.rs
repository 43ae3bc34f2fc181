//! Where an agent keeps its files.

use super::Description;
use std::path::{Path, PathBuf};

pub struct Layout {
    /// The agent's `source` in the output, and its flag.
    pub agent: &'static str,
    /// The folders under the home directory that are looked in, to any depth.
    pub folders: &'static [&'static str],
    /// Each variable that names a further place, with the folders under that. An empty one is the place itself.
    pub variables: &'static [(&'static str, &'static [&'static str])],
    /// Whether a folder holds no log, from its parent and its name.
    pub skips: fn(&Path, &str) -> bool,
    /// What a file is, from its folder and its name. No other file is opened. A variable may name a file and not
    /// a folder: that is asked about with an empty name.
    pub role: fn(&Path, &str) -> Option<Role>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Log,
    /// A log of many sessions, in SQLite's format.
    Database(&'static Description),
    /// A file in which a process says which session it runs.
    PidFile,
    /// A log in a layout that is not read.
    OldLog,
}

impl Role {
    pub fn is_log(self) -> bool {
        matches!(self, Role::Log | Role::Database(_))
    }
}

#[derive(Clone)]
pub struct Root {
    pub layout: &'static Layout,
    pub path: PathBuf,
}

impl Layout {
    /// Where to look: under the home, and where the agent's variables point.
    pub fn roots(
        &'static self,
        home: Option<&Path>,
        variable: impl Fn(&str) -> Option<PathBuf>,
    ) -> Vec<Root> {
        let mut paths: Vec<PathBuf> =
            home.iter().flat_map(|home| self.folders.iter().map(|it| home.join(it))).collect();
        for (place, folders) in
            self.variables.iter().filter_map(|&(name, folders)| Some((variable(name)?, folders)))
        {
            for path in folders.iter().map(|folder| place.join(folder).components().collect()) {
                if !paths.contains(&path) {
                    paths.push(path);
                }
            }
        }
        paths.into_iter().map(|path| Root { layout: self, path }).collect()
    }
}
