//! Finds files and hands out their records. Nothing here knows what a record means.

mod listing;
mod parallel;
mod reader;
mod tree;

pub use listing::{Listed, list};
pub use parallel::{Memory, in_parallel};
pub use reader::{MAX_RECORD, READ_BUFFER, Reader};
pub use tree::{Found, Root, Sighting, Tree, roots};

use crate::sys;
use crate::time::Time;
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

/// What can be known of a file without opening it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stat {
    pub file: u64,
    pub size: u64,
    pub modified: Time,
}

impl Stat {
    fn new(metadata: &Metadata, path: impl FnOnce() -> PathBuf) -> Stat {
        let modified = metadata.modified().map(Time::from).unwrap_or_default();
        Stat { file: sys::file_id(metadata, path), size: metadata.len(), modified }
    }

    fn of_regular_file(metadata: &Metadata, path: &Path) -> io::Result<Stat> {
        metadata.is_file().then(|| Stat::new(metadata, || path.into())).ok_or(io::ErrorKind::NotFound.into())
    }

    pub fn of(path: &Path) -> io::Result<Stat> {
        Stat::of_regular_file(&path.symlink_metadata()?, path)
    }
}

/// Opens a regular file. Anything else counts as not found.
pub fn open(path: &Path) -> io::Result<(File, Stat)> {
    let file = sys::open_plain(path)?;
    let stat = Stat::of_regular_file(&file.metadata()?, path)?;
    Ok((file, stat))
}

/// Something that hides activity.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Problem {
    UnreadableLog(String),
    UnreadableFolder(String),
    Link,
    Compressed,
    Damaged,
    TooLong,
    TooDeep,
}
