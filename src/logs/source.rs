//! The way into a log of lines: its records since a position. What a position holds is known only here.

use super::{Reader, Stat};
use crate::base::time::Time;
use crate::json::Value;
use crate::model::problem::Problem;
use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;

/// A look at a log's head or tail begins with this many bytes.
const FIRST_LOOK: u64 = 4 << 10;

/// How far a log has been read. The default is its start.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position {
    /// The file's size and time when it was read.
    size: u64,
    modified: Time,
    /// The records that end up to here are done with.
    offset: u64,
    /// A hash of the bytes before the offset. A log that was never opened has none.
    fingerprint: Option<u64>,
    /// In a database, the time of the latest change that was read stands in for those two.
    latest_change: Option<Time>,
}

/// What has become of the records before a position.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    /// They are as they were.
    None,
    /// They end where they did, but one may have been written over.
    Possible,
    /// The position is void, and every record counts as after it.
    Rewritten,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    /// The records after the position.
    New,
    All,
    /// The first records, or the last, until the caller has had enough.
    Head,
    Tail,
}

pub struct Source {
    file: File,
    pub stat: Stat,
    pub change: Change,
    offset: u64,
}

/// Is given a record or why one was skipped, and whether it comes after the position.
type Each<'a> = &'a mut dyn FnMut(Result<&Value, Problem>, bool) -> ControlFlow<()>;

impl Position {
    /// The end of a log that has not been opened.
    pub fn end_of(stat: Stat) -> Position {
        Position { size: stat.size, modified: stat.modified, offset: stat.size, ..Position::default() }
    }

    pub fn in_database(stat: Stat, latest_change: Time) -> Position {
        // A commit need not change the size, so only a time that is sure to move can show the next one.
        // Windows freezes the time of an open file.
        let size = if super::is_settled(stat.modified) && !cfg!(windows) { stat.size } else { 0 };
        Position { size, latest_change: Some(latest_change), ..Position::end_of(stat) }
    }

    pub fn latest_change(self) -> Option<Time> {
        self.latest_change
    }

    /// For another file that may hold the same records. Only a fingerprint can show that it does.
    pub fn inherited(self) -> Position {
        Position { size: 0, modified: Time::default(), fingerprint: self.fingerprint.or(Some(0)), ..self }
    }

    pub fn is_start(self) -> bool {
        self.offset == 0 && self.latest_change.is_none()
    }

    /// Whether the file looks as it did when it was read.
    pub fn is_current(self, stat: Stat) -> bool {
        (self.size, self.modified) == (stat.size, stat.modified)
    }

    pub fn modified(self) -> Time {
        self.modified
    }

    /// About how many bytes `Part::New` has.
    pub fn backlog(self, stat: Stat) -> u64 {
        stat.size.saturating_sub(self.offset)
    }

    /// As a cursor file has it.
    pub fn words(self) -> String {
        let fingerprint = self.fingerprint.map_or("-".into(), |hash| format!("{hash:x}"));
        let latest_change = self.latest_change.map_or(String::new(), |at| format!(" {}", at.0));
        format!("{} {} {} {fingerprint}{latest_change}", self.size, self.modified.0, self.offset)
    }

    pub fn from_words(words: &[&str]) -> Option<Position> {
        let [size, modified, offset, fingerprint, ref rest @ ..] = *words else { return None };
        Some(Position {
            latest_change: match rest {
                [] => None,
                [at] => Some(Time(at.parse().ok()?)),
                _ => return None,
            },
            size: size.parse().ok()?,
            modified: Time(modified.parse().ok()?),
            offset: offset.parse().ok()?,
            fingerprint: if fingerprint == "-" {
                None
            } else {
                Some(u64::from_str_radix(fingerprint, 16).ok()?)
            },
        })
    }
}

impl Source {
    /// If the path has become another file's, the log counts as not found.
    pub fn open(path: &Path, file_id: u64, position: Position, reader: &mut Reader) -> io::Result<Source> {
        let (file, stat) = super::open(path)?;
        if stat.file != file_id {
            return Err(io::ErrorKind::NotFound.into());
        }
        let change = if position.is_start() || position.is_current(stat) {
            Change::None
        } else if stat.size < position.offset {
            Change::Rewritten
        } else {
            let (fingerprint, last_byte) = reader.fingerprint(&file, position.offset)?;
            match position.fingerprint {
                Some(known) if known != fingerprint => Change::Rewritten,
                // A new time without growth means that something was written in place.
                Some(_) if stat.size == position.size => Change::Possible,
                Some(_) => Change::None,
                // Without a fingerprint, all that can be checked is that a record still ends there.
                None if matches!(last_byte, Some(b'\n' | b'}')) => Change::Possible,
                None => Change::Rewritten,
            }
        };
        let offset = if change == Change::Rewritten { 0 } else { position.offset };
        Ok(Source { file, stat, change, offset })
    }

    pub fn read(&mut self, part: Part, reader: &mut Reader, each: Each) -> io::Result<()> {
        let (size, position) = (self.stat.size, self.offset);
        let mut range = if part == Part::New { position } else { 0 }..size;
        let mut length = if matches!(part, Part::Head | Part::Tail) { FIRST_LOOK } else { size };
        loop {
            match part {
                Part::Head => range.end = length.min(size),
                Part::Tail => range.start = size.saturating_sub(length),
                Part::New | Part::All => {}
            }
            let (ends_file, mut has_enough) = (range.end == size, false);
            reader.records(&self.file, &mut range, ends_file, &mut |record, end| {
                // Of the tail, it is the last record that matters.
                if !has_enough || part == Part::Tail {
                    has_enough = each(record, end > position).is_break();
                }
            })?;
            if has_enough || length >= size {
                self.offset = range.start;
                return Ok(());
            }
            length *= 8;
        }
    }

    /// Where it stands now: past what was read, or else where it was opened.
    pub fn position(&self, reader: &mut Reader) -> io::Result<Position> {
        let fingerprint = Some(reader.fingerprint(&self.file, self.offset)?.0);
        Ok(Position { offset: self.offset, fingerprint, ..Position::end_of(self.stat) })
    }
}
