//! Finds files and hands out their records. Nothing here knows what a record means.

mod database;
pub mod identity;
mod layout;
mod listing;
mod reader;
mod source;
mod sqlite;
mod tables;
mod tree;

pub use database::{Bookmark, Database, Row, Session};
pub use layout::{Layout, Role, Root};
pub use listing::{Listed, in_parallel, list, team};
pub use reader::{READ_BUFFER, Reader};
pub use source::{Change, Part, Position, Source};
pub use sqlite::Wal;
pub use tables::{Columns, Description, Name, Names};
pub use tree::{Found, Sighting, Tree};

use crate::base::time::Time;
use crate::sys;
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A file or folder that changed this recently can change again without its time moving.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);

pub fn is_settled(modified: Time) -> bool {
    !(modified - CLOCK_GRAIN..modified + CLOCK_GRAIN).contains(&Time::now())
}

/// What can be known of a file without opening it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stat {
    /// Stays the same when the file is renamed or linked.
    pub file: u64,
    pub size: u64,
    pub modified: Time,
    /// Not every file system says.
    pub born: Option<Time>,
}

impl Stat {
    fn new(metadata: &Metadata, path: impl FnOnce() -> PathBuf) -> Stat {
        let modified = metadata.modified().map(Time::from).unwrap_or_default();
        let born = metadata.created().ok().map(Time::from);
        Stat { file: sys::file_id(metadata, path), size: metadata.len(), modified, born }
    }

    fn of_regular_file(metadata: &Metadata, path: &Path) -> io::Result<Stat> {
        metadata.is_file().then(|| Stat::new(metadata, || path.into())).ok_or(io::ErrorKind::NotFound.into())
    }

    pub fn of(path: &Path) -> io::Result<Stat> {
        Stat::of_regular_file(&path.symlink_metadata()?, path)
    }

    /// For a database. A commit changes only its write-ahead log, so that counts as part of it.
    pub fn with_wal(self, database: &Path) -> Stat {
        // An empty one is made by merely opening the database.
        let wal = Stat::of(&sqlite::wal_path(database)).ok().filter(|wal| wal.size > 0).unwrap_or_default();
        Stat { size: self.size + wal.size, modified: self.modified.max(wal.modified), ..self }
    }
}

/// Opens a regular file. Anything else counts as not found.
pub fn open(path: &Path) -> io::Result<(File, Stat)> {
    let file = sys::open_plain(path)?;
    let stat = Stat::of_regular_file(&file.metadata()?, path)?;
    Ok((file, stat))
}
