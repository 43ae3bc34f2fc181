//! The folders that hold logs. A root may be a link; below one, links are not followed.

use super::{Problem, Stat};
use crate::agents::{Agent, Role};
use crate::sys::Hints;
use crate::time::Time;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A folder that changed this recently can change again without its time moving.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Root {
    pub agent: &'static Agent,
    pub path: PathBuf,
}

/// Where to look for an agent: under the home, and where its variable points.
pub fn roots(agent: &'static Agent, home: Option<&Path>, variable: Option<PathBuf>) -> Vec<Root> {
    let usual = home.into_iter().flat_map(|home| agent.roots.iter().map(|root| home.join(root)));
    let mut bases: Vec<PathBuf> = usual.collect();
    bases.extend(variable.map(|base| base.join(agent.variable.1)).filter(|base| !bases.contains(base)));
    bases
        .iter()
        .flat_map(|base| agent.places.iter().map(|place| Root { agent, path: base.join(place) }))
        .collect()
}

pub struct Found<'a> {
    pub agent: &'static Agent,
    pub folder: &'a Path,
    pub name: &'a OsStr,
    pub stat: Stat,
    /// Its folder has been there from the start, but could not be listed until now.
    pub was_hidden: bool,
}

pub enum Sighting<'a> {
    File(Role, Found<'a>),
    CompressedLog(Found<'a>),
    Problem(PathBuf, Problem),
}

struct Folder {
    agent: &'static Agent,
    path: PathBuf,
    is_root: bool,
    /// Its time when it was last listed, if any later change will move that.
    listed: Option<Time>,
    unreadable: bool,
    hidden: bool,
}

pub struct Tree {
    folders: Vec<Folder>,
    paths: HashSet<PathBuf>,
    /// The next folder of the sweep.
    next: usize,
    started: bool,
    /// They say where to look first. Whatever they miss, the sweep finds.
    hints: Option<Hints>,
    hinted: HashMap<i32, (&'static Agent, PathBuf)>,
}

type See<'a> = &'a mut dyn FnMut(Sighting);

impl Found<'_> {
    pub fn path(&self) -> PathBuf {
        self.folder.join(self.name)
    }
}

impl Tree {
    pub fn new(roots: &[Root], hints: Option<Hints>) -> Tree {
        let mut tree = Tree {
            folders: Vec::new(),
            paths: HashSet::new(),
            next: 0,
            started: false,
            hints,
            hinted: HashMap::new(),
        };
        roots.iter().for_each(|root| tree.add(root.agent, root.path.clone(), true, false));
        tree
    }

    fn add(&mut self, agent: &'static Agent, path: PathBuf, is_root: bool, hidden: bool) {
        if self.paths.insert(path.clone()) {
            self.folders.push(Folder { agent, path, is_root, listed: None, unreadable: false, hidden });
        }
    }

    /// Lists the folders that are new or have changed; at first, all of them.
    pub fn refresh(&mut self, see: See) {
        let mut index = 0;
        while index < self.folders.len() {
            index += usize::from(self.visit(index, false, see));
        }
        self.started = true;
    }

    /// Reports the files that the system says have changed. Returns whether anything else has, such as a folder.
    pub fn take_hints(&mut self, see: See) -> bool {
        let mut is_other = false;
        for (number, name) in self.hints.iter().flat_map(Hints::take) {
            let Some((agent, folder)) = self.hinted.get(&number) else { continue };
            match ((agent.role)(folder, &name.to_string_lossy()), Stat::of(&folder.join(&name))) {
                (Some(role), Ok(stat)) => {
                    see(Sighting::File(role, Found { agent, folder, name: &name, stat, was_hidden: false }))
                }
                (_, stat) => is_other |= stat.is_err(),
            }
        }
        is_other
    }

    /// Lists the next folder whether it has changed or not, which is how growth in a stale log is found.
    /// Returns false when that ends a round.
    pub fn sweep(&mut self, see: See) -> bool {
        if self.next < self.folders.len() {
            self.next += usize::from(self.visit(self.next, true, see));
        }
        if self.next >= self.folders.len() {
            self.next = 0;
        }
        self.next > 0
    }

    /// Returns false if the folder is gone, and another has taken its index.
    fn visit(&mut self, index: usize, always: bool, see: See) -> bool {
        let folder = &mut self.folders[index];
        let metadata = if folder.is_root { folder.path.metadata() } else { folder.path.symlink_metadata() };
        let listing = metadata.and_then(|metadata| {
            let modified = metadata.is_dir().then(|| metadata.modified()).ok_or(ErrorKind::NotFound)??.into();
            if !always && folder.listed == Some(modified) {
                return Ok(Vec::new());
            }
            if folder.listed != Some(modified) {
                let number = self.hints.as_ref().and_then(|hints| hints.ask_about(&folder.path));
                self.hinted.extend(number.map(|number| (number, (folder.agent, folder.path.clone()))));
            }
            let is_settled = !(modified - CLOCK_GRAIN..modified + CLOCK_GRAIN).contains(&Time::now());
            folder.listed = is_settled.then_some(modified);
            folder.list(see)
        });
        let (agent, hidden) = (folder.agent, folder.hidden);
        let error = listing.as_ref().err().filter(|error| !is_absence(error));
        if let Some(error) = error.filter(|_| !folder.unreadable) {
            see(Sighting::Problem(folder.path.clone(), Problem::UnreadableFolder(error.kind().to_string())));
        }
        folder.unreadable = error.is_some();
        folder.hidden = folder.unreadable && (hidden || !self.started);
        match listing {
            Ok(inner) => inner.into_iter().for_each(|path| self.add(agent, path, false, hidden)),
            Err(_) if folder.is_root || folder.unreadable => folder.listed = None,
            Err(_) => {
                let gone = self.folders.swap_remove(index).path;
                self.hinted.retain(|_, (_, path)| *path != gone);
                self.paths.remove(&gone);
                return false;
            }
        }
        true
    }
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

impl Folder {
    /// Reports its files, and returns the folders in it.
    fn list(&self, see: See) -> io::Result<Vec<PathBuf>> {
        let mut inner = Vec::new();

        for entry in fs::read_dir(&self.path)? {
            match self.look_at(&entry?, &mut inner, see) {
                Err(error) if !is_absence(&error) => return Err(error),
                _ => {}
            }
        }
        Ok(inner)
    }

    fn look_at(&self, entry: &DirEntry, inner: &mut Vec<PathBuf>, see: See) -> io::Result<()> {
        let (name, kind) = (entry.file_name(), entry.file_type()?);
        let text = name.to_string_lossy();
        let packed = text.strip_suffix(".zst").or(text.strip_suffix(".gz"));
        let role = (self.agent.role)(&self.path, packed.unwrap_or(&text));
        let is_skipped = || self.agent.skipped.contains(&&*text);
        if kind.is_dir() {
            inner.extend((!is_skipped()).then(|| entry.path()));
        } else if kind.is_symlink() {
            let hides_logs =
                |target: fs::Metadata| target.is_dir() && !is_skipped() || role == Some(Role::Log);
            if entry.path().metadata().is_ok_and(hides_logs) {
                see(Sighting::Problem(entry.path(), Problem::Link));
            }
        } else if let (true, Some(role)) = (kind.is_file(), role) {
            // On Windows, a listing has an old size and time for a file that its writer holds open.
            let metadata = if cfg!(windows) { entry.path().symlink_metadata() } else { entry.metadata() };
            let stat = Stat::new(&metadata?, || entry.path());
            let found =
                Found { agent: self.agent, folder: &self.path, name: &name, stat, was_hidden: self.hidden };
            match (packed, role) {
                (None, _) => see(Sighting::File(role, found)),
                (Some(_), Role::Log) => see(Sighting::CompressedLog(found)),
                _ => {}
            }
        }
        Ok(())
    }
}
