//! The folders that hold logs. A root may be a link; below one, links are not followed.

use super::sqlite::WAL_SUFFIX;
use super::{Layout, Listed, Role, Root, Stat, identity, is_settled};
use crate::base::time::{DAY, Time};
use crate::model::problem::Problem;
use crate::sys::Hints;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

pub struct Found<'a> {
    pub layout: &'static Layout,
    pub folder: &'a Path,
    pub name: &'a OsStr,
    pub stat: Stat,
}

pub enum Sighting<'a> {
    File(Role, Found<'a>),
    CompressedLog(Found<'a>),
    Problem(PathBuf, Problem),
}

struct Folder {
    layout: &'static Layout,
    path: PathBuf,
    is_root: bool,
    /// Set if it holds only one session's files.
    session: Option<u64>,
    /// Its time when it was last listed, if any later change will move that.
    listed: Option<Time>,
    is_unreadable: bool,
    /// The number by which the kernel's hints name it.
    hint: Option<i32>,
}

#[derive(Default)]
pub struct Tree {
    folders: Vec<Folder>,
    paths: HashSet<PathBuf>,
    /// The next folder of the sweep.
    next: usize,
    /// They say where to look first. Whatever they miss, the sweep finds.
    hints: Option<Hints>,
    hinted: HashMap<i32, (&'static Layout, PathBuf)>,
}

type See<'a> = &'a mut dyn FnMut(Sighting);

impl Found<'_> {
    pub fn path(&self) -> PathBuf {
        self.folder.join(self.name)
    }

    /// As comparing with `path()`, without building that for each of thousands of logs.
    pub fn is_at(&self, path: &Path) -> bool {
        let (path, folder) =
            (path.as_os_str().as_encoded_bytes(), self.folder.as_os_str().as_encoded_bytes());
        path.strip_prefix(folder).and_then(|rest| rest.get(1..)) == Some(self.name.as_encoded_bytes())
    }

    pub fn listed(&self, role: Role) -> Listed {
        let database = if let Role::Database(description) = role { Some(description) } else { None };
        Listed { layout: self.layout, path: self.path(), stat: self.stat, database }
    }

    fn report(mut self, role: Role, see: See) {
        if let Role::Database(_) = role {
            self.stat = self.stat.with_wal(&self.path());
        }
        see(Sighting::File(role, self));
    }
}

impl Tree {
    pub fn new(roots: &[Root], hints: Option<Hints>) -> Tree {
        let mut tree = Tree { hints, ..Tree::default() };
        roots.iter().for_each(|root| tree.add(root.layout, root.path.clone(), true));
        tree
    }

    fn add(&mut self, layout: &'static Layout, path: PathBuf, is_root: bool) {
        if self.paths.insert(path.clone()) {
            let session = identity::session_of_folder(&path).filter(|_| !is_root);
            self.folders.push(Folder {
                layout,
                path,
                is_root,
                session,
                listed: None,
                is_unreadable: false,
                hint: None,
            });
        }
    }

    pub fn unreadable_folders(&self) -> impl Iterator<Item = &Path> {
        self.folders.iter().filter(|folder| folder.is_unreadable).map(|folder| folder.path.as_path())
    }

    /// Lists the folders that are new or have changed, among those where a new log is likely. The folder of a
    /// session that has been quiet for a day is left to the sweep, unless `is_in_use` says otherwise.
    pub fn refresh(&mut self, is_in_use: &dyn Fn(u64) -> bool, see: See) {
        let yesterday = Time::now() - DAY;
        let is_likely = |folder: &Folder| {
            folder.listed.is_none_or(|modified| modified > yesterday) || folder.session.is_none_or(is_in_use)
        };
        self.visit_from(0, &is_likely, see);
    }

    /// Reports the files that the kernel says have changed, and lists the folders in which anything else has.
    pub fn take_hints(&mut self, see: See) {
        let mut changed = HashSet::new();
        for (number, name) in self.hints.iter().flat_map(Hints::take) {
            let Some((layout, folder)) = self.hinted.get(&number) else { continue };
            let name =
                name.to_str().and_then(|name| name.strip_suffix(WAL_SUFFIX)).map_or(&*name, OsStr::new);
            match ((layout.role)(folder, &name.to_string_lossy()), Stat::of(&folder.join(name))) {
                (Some(role), Ok(stat)) => Found { layout, folder, name, stat }.report(role, see),
                (None, Ok(_)) => {}
                (_, Err(_)) => _ = changed.insert(number),
            }
        }
        if !changed.is_empty() {
            let is_due = |folder: &Folder| {
                folder.hint.map_or(folder.listed.is_none(), |number| changed.contains(&number))
            };
            self.visit_from(0, &is_due, see);
        }
    }

    /// Lists the next folder whether it has changed or not, which is how growth in a stale log is found.
    /// Returns false when that ends a round.
    pub fn sweep(&mut self, see: See) -> bool {
        let known = self.folders.len();
        if self.next < known {
            self.next += usize::from(self.visit(self.next, true, see));
            self.visit_from(known, &|_| true, see);
        }
        if self.next >= self.folders.len() {
            self.next = 0;
        }
        self.next > 0
    }

    /// Visits the folders that pass the test, with all that are found in them.
    fn visit_from(&mut self, mut index: usize, is_due: &dyn Fn(&Folder) -> bool, see: See) {
        while let Some(folder) = self.folders.get(index) {
            index += usize::from(!is_due(folder) || self.visit(index, false, see));
        }
    }

    /// Returns false if the folder is gone, and another has taken its index.
    fn visit(&mut self, index: usize, always: bool, see: See) -> bool {
        let folder = &mut self.folders[index];
        let metadata = if folder.is_root { folder.path.metadata() } else { folder.path.symlink_metadata() };
        let listing = metadata.and_then(|metadata| {
            if folder.is_root && metadata.is_file() {
                folder.report_as_file(see);
            }
            let modified = metadata.is_dir().then(|| metadata.modified()).ok_or(ErrorKind::NotFound)??.into();
            if folder.listed == Some(modified) {
                return if always { folder.list(see) } else { Ok(Vec::new()) };
            }
            folder.hint = self.hints.as_ref().and_then(|hints| hints.ask_about(&folder.path));
            if let Some(number) = folder.hint {
                self.hinted.insert(number, (folder.layout, folder.path.clone()));
            }
            folder.listed = is_settled(modified).then_some(modified);
            folder.list(see)
        });
        let error = listing.as_ref().err().filter(|error| !is_absence(error));
        if let Some(error) = error.filter(|_| !folder.is_unreadable) {
            see(Sighting::Problem(folder.path.clone(), Problem::UnreadableFolder(error.kind().to_string())));
        }
        folder.is_unreadable = error.is_some();
        let layout = folder.layout;
        match listing {
            Ok(inner) => inner.into_iter().for_each(|path| self.add(layout, path, false)),
            Err(_) if folder.is_root || folder.is_unreadable => folder.listed = None,
            Err(_) => {
                let gone = self.folders.swap_remove(index);
                // A folder that was renamed keeps its number, under its new path.
                if let Some(number) =
                    gone.hint.filter(|it| self.hinted.get(it).is_some_and(|it| it.1 == gone.path))
                {
                    self.hinted.remove(&number);
                }
                self.paths.remove(&gone.path);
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
    /// For a root that turns out to be a file.
    fn report_as_file(&self, see: See) {
        if let Some(role) = (self.layout.role)(&self.path, "")
            && let Ok(path) =
                if self.path.is_symlink() { self.path.canonicalize() } else { Ok(self.path.clone()) }
            && let (Some(folder), Some(name), Ok(stat)) = (path.parent(), path.file_name(), Stat::of(&path))
        {
            Found { layout: self.layout, folder, name, stat }.report(role, see);
        }
    }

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
        let role = (self.layout.role)(&self.path, packed.unwrap_or(&text));
        let is_skipped = || (self.layout.skips)(&self.path, &text);
        if kind.is_dir() {
            if !is_skipped() {
                inner.push(entry.path());
            }
        } else if kind.is_symlink() {
            let hides_logs =
                |target: fs::Metadata| target.is_dir() && !is_skipped() || role.is_some_and(Role::is_log);
            if entry.path().metadata().is_ok_and(hides_logs) {
                see(Sighting::Problem(entry.path(), Problem::Link));
            }
        } else if let (true, Some(role)) = (kind.is_file(), role) {
            // On Windows, a listing has an old size and time for a file that its writer holds open.
            let metadata = if cfg!(windows) { entry.path().symlink_metadata() } else { entry.metadata() };
            let stat = Stat::new(&metadata?, || entry.path());
            let found = Found { layout: self.layout, folder: &self.path, name: &name, stat };
            match (packed, role) {
                (None, _) => found.report(role, see),
                (Some(_), Role::Log) => see(Sighting::CompressedLog(found)),
                _ => {}
            }
        }
        Ok(())
    }
}
