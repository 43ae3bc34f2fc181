//! The pages of a database as of one commit. They are held in the read buffer, and nowhere else.
//!
//! No lock is taken, so a writer can overtake a read. `confirm` says afterwards whether one did.

use super::wal::{Header, LARGEST_FRAME, Wal};
use super::{be16, be32, is_page_size, read_at};
use crate::logs::{self, Stat};
use crate::model::problem::Problem;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

const MAGIC: &[u8] = b"SQLite format 3\0";
/// The first page starts with the file's header.
pub const FILE_HEADER: usize = 100;

pub struct Pages<'a> {
    path: &'a Path,
    file: File,
    stat: Stat,
    wal_file: Option<File>,
    pub wal: Wal,
    size: usize,
    /// How much of a page is not reserved for extensions.
    pub usable: usize,
    frame: &'a mut [u8],
    cache: &'a mut [u8],
    /// Which page each slot of the cache holds.
    cached: Vec<u32>,
    /// The pages that were read since the last `confirm`, and what seemed wrong with them.
    unconfirmed: Vec<u32>,
    doubts: BTreeSet<Problem>,
    /// A writer has overtaken the read. Nothing more is read before `catch_up`.
    is_torn: bool,
    pub problems: BTreeSet<Problem>,
}

impl<'a> Pages<'a> {
    /// `wal` is what an earlier read knew of the write-ahead log.
    pub fn new(path: &'a Path, file: File, mut wal: Wal, buffer: &'a mut [u8]) -> Pages<'a> {
        // A rollback to a savepoint can leave both ends of the tail as they were, with a commit between them.
        wal.tail = Vec::new();
        let (frame, cache) = buffer.split_at_mut(LARGEST_FRAME);
        Pages {
            path,
            file,
            stat: Stat::default(),
            wal_file: None,
            wal,
            size: 0,
            usable: 0,
            frame,
            cache,
            cached: Vec::new(),
            unconfirmed: Vec::new(),
            doubts: BTreeSet::new(),
            is_torn: false,
            problems: BTreeSet::new(),
        }
    }

    /// Returns the header that the write-ahead log has now.
    fn open_wal(&mut self) -> io::Result<Option<Header>> {
        self.wal_file = match logs::open(&super::wal_path(self.path)) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            opened => Some(opened?.0),
        };
        Header::read(self.wal_file.as_ref())
    }

    fn stat_now(&self) -> io::Result<Stat> {
        Stat::of_regular_file(&self.file.metadata()?, self.path)
    }

    /// Moves on to the newest commit. Returns the number that changes with the schema, if there is one.
    pub fn catch_up(&mut self) -> io::Result<Option<u32>> {
        let header = self.open_wal()?;
        let is_new_round = header != self.wal.header;
        if is_new_round {
            self.wal = Wal::new(header);
        }
        self.wal.extend(self.wal_file.as_ref(), self.frame)?;
        let stat = self.stat_now()?;
        if self.wal.advance() || is_new_round || self.is_torn || stat != self.stat {
            self.cached.clear();
        }
        (self.stat, self.is_torn, self.unconfirmed) = (stat, false, vec![1]);
        self.doubts.clear();
        Ok(self.read_header())
    }

    /// Whether all that was read since `catch_up` is sure to be of that commit.
    pub fn confirm(&mut self) -> bool {
        if !self.is_torn && !self.unconfirmed.is_empty() {
            self.is_torn = self.was_overtaken().unwrap_or(true);
            self.unconfirmed.clear();
        }
        if !self.is_torn {
            self.problems.append(&mut self.doubts);
        }
        !self.is_torn
    }

    fn was_overtaken(&mut self) -> io::Result<bool> {
        // The header is looked at last: commits that it had may be in the file by now, and gone from the log.
        self.wal.extend(self.wal_file.as_ref(), self.frame)?;
        // A checkpoint may have written any newer page over the one that was read.
        let is_doubtful = |&page: &u32| self.wal.has_newer(page) && self.wal.offset_of(page).is_none();
        Ok(self.unconfirmed.iter().any(is_doubtful)
            || self.open_wal()? != self.wal.header
            || self.wal.header.is_none() && self.stat_now()? != self.stat)
    }

    fn read_header(&mut self) -> Option<u32> {
        let mut header = [0; FILE_HEADER];
        if self.stat.size == 0 && self.wal.offset_of(1).is_none() {
            return None;
        }
        let (file, offset) = self.place_of(1);
        let is_read = read_at(file, offset, &mut header).unwrap_or(false);
        self.size = be16(&header, 16).map_or(0, |size| if size == 1 { 1 << 16 } else { size });
        self.usable = self.size.saturating_sub(header[20].into());
        let is_utf8 = matches!(be32(&header, 56), Some(0 | 1));
        let is_valid = is_read
            && header.starts_with(MAGIC)
            && is_page_size(self.size)
            && self.usable >= 480
            && is_utf8
            && self.wal.header.is_none_or(|wal| wal.page_size() == self.size);
        if !is_valid {
            return self.damaged();
        }
        self.cached.resize(self.cache.len() / self.size, 0);
        be32(&header, 40)
    }

    pub fn damaged<T>(&mut self) -> Option<T> {
        self.give_up(Problem::Damaged)
    }

    pub fn give_up<T>(&mut self, problem: Problem) -> Option<T> {
        self.doubts.insert(problem);
        None
    }

    /// No row can be longer than this.
    pub fn bytes(&self) -> u64 {
        self.stat.size + self.wal.end
    }

    fn place_of(&self, page: u32) -> (&File, u64) {
        let in_wal = self.wal_file.as_ref().zip(self.wal.offset_of(page));
        in_wal.unwrap_or((&self.file, u64::from(page - 1) * self.size as u64))
    }

    pub fn get(&mut self, page: u32) -> Option<&[u8]> {
        let slot = (page as usize).checked_rem(self.cached.len()).filter(|_| page != 0 && !self.is_torn)?;
        let range = slot * self.size..slot * self.size + self.usable;
        if self.cached[slot] != page {
            self.unconfirmed.push(page);
            let cache = std::mem::take(&mut self.cache);
            let (file, offset) = self.place_of(page);
            let is_read = read_at(file, offset, &mut cache[range.clone()]).unwrap_or(false);
            self.cache = cache;
            self.cached[slot] = if is_read { page } else { 0 };
        }
        (self.cached[slot] == page).then(|| &self.cache[range])
    }
}
