//! Reads SQLite's files, as sqlite.org/fileformat2.html describes them. It takes no lock, writes nothing and
//! never opens `-shm`. It goes only where the tree of a table or index that is asked for leads.

mod btree;
mod pages;
mod record;
mod schema;
mod wal;

pub use btree::{Cell, Seek, Trees};
pub use pages::Pages;
pub use record::Record;
pub use schema::{Table, Tree};
pub use wal::Wal;

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek as _, SeekFrom};
use std::path::{Path, PathBuf};

/// What a database's name is followed by in the name of its write-ahead log.
pub const WAL_SUFFIX: &str = "-wal";

pub fn wal_path(database: &Path) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(WAL_SUFFIX);
    path.into()
}

fn is_page_size(size: usize) -> bool {
    size.is_power_of_two() && (512..=1 << 16).contains(&size)
}

fn be16(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?).into())
}

fn be32(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// Returns false if the file ends before the buffer is full.
fn read_at(mut file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<bool> {
    file.seek(SeekFrom::Start(offset))?;
    match file.read_exact(buffer) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(false),
        result => result.map(|()| true),
    }
}
