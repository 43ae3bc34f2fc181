//! The read buffer: the only place where a log's bytes ever are.

use crate::base::hash;
use crate::base::search;
use crate::json::{Piece, Scanner, Text, Value, ends_line};
use crate::model::problem::{MAX_RECORD, Problem};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

/// Small enough to stay in the processor's cache between the read and the scan.
const USUAL_READ: usize = 128 << 10;
/// How far the buffer widens for a long line, such as one with an image. Until then the rest takes no memory.
pub const READ_BUFFER: usize = 1 << 20;
/// Long enough to reach a record's id and time.
const FINGERPRINT: u64 = 1024;

pub struct Reader {
    buffer: Vec<u8>,
    scanner: Scanner,
}

impl Default for Reader {
    fn default() -> Self {
        let mut buffer = Vec::with_capacity(READ_BUFFER);
        buffer.resize(USUAL_READ, 0);
        Reader { buffer, scanner: Scanner::default() }
    }
}

/// Is given a record, or why one was skipped, and the offset where it ends.
type Each<'a> = &'a mut dyn FnMut(Result<&Value, Problem>, u64);

impl Reader {
    /// Hands out the records in `range`, and moves its start past each. An unfinished last one is left.
    /// Only where the range `ends_file` does that one need no newline.
    pub fn records(
        &mut self,
        mut file: &File,
        range: &mut Range<u64>,
        ends_file: bool,
        each: Each,
    ) -> io::Result<()> {
        // The buffer starts with this many bytes from `range.start`.
        let mut held = 0;
        file.seek(SeekFrom::Start(range.start))?;
        while !range.is_empty() {
            let room =
                (range.end - range.start).min((2 * held).clamp(USUAL_READ, READ_BUFFER) as u64) as usize;
            self.buffer.resize(self.buffer.len().max(room), 0);
            let filled = held + fill(file, &mut self.buffer[held..room])?;
            let at_end = filled < room || range.start + filled as u64 == range.end;
            let done = split(&mut self.scanner, &self.buffer[..filled], at_end && ends_file, range, each);
            if at_end {
                break;
            }
            held = filled - done;
            self.buffer.copy_within(done..filled, 0);
            if held == READ_BUFFER {
                held = 0;
                if !self.long_line(file, range, each)? {
                    break;
                }
                file.seek(SeekFrom::Start(range.start))?;
            }
        }
        Ok(())
    }

    /// Measures a line that is longer than the buffer, and only then reads it whole. Returns whether it ended.
    fn long_line(&mut self, mut file: &File, range: &mut Range<u64>, each: Each) -> io::Result<bool> {
        let (mut length, mut last) = (READ_BUFFER as u64, 0);
        let ended = loop {
            let room = (range.end - range.start - length).min(USUAL_READ as u64) as usize;
            let filled = fill(file, &mut self.buffer[..room])?;
            let bytes = &self.buffer[..filled];
            let end = search::until(bytes, ends_line);
            if end < filled {
                length += end as u64 + 1;
                break true;
            }
            length += filled as u64;
            match bytes.trim_ascii_end().last() {
                _ if filled == 0 => break false,
                byte => last = byte.copied().unwrap_or(last),
            }
        };
        if length > MAX_RECORD + u64::from(ended) {
            each(Err(Problem::TooLong), range.start + length);
            range.start += if ended { length } else { 0 };
        } else if ended || last == b'}' {
            let mut line = Vec::with_capacity(length as usize);
            file.seek(SeekFrom::Start(range.start))?;
            file.take(length).read_to_end(&mut line)?;
            // The line's index goes with it. If the file has changed meanwhile, the next look will tell.
            return Ok(split(&mut Scanner::default(), &line, true, range, each) as u64 == length && ended);
        }
        Ok(ended)
    }

    /// For a database: half of the buffer for its pages, half for one row, and the scanner.
    pub(super) fn halves(&mut self) -> (&mut [u8], &mut [u8], &mut Scanner) {
        self.buffer.resize(READ_BUFFER, 0);
        let (pages, row) = self.buffer.split_at_mut(READ_BUFFER / 2);
        (pages, row, &mut self.scanner)
    }

    /// A hash of the bytes just before `offset`, and the last of them.
    pub fn fingerprint(&mut self, mut file: &File, offset: u64) -> io::Result<(u64, Option<u8>)> {
        let start = offset.saturating_sub(FINGERPRINT);
        file.seek(SeekFrom::Start(start))?;
        let filled = fill(file, &mut self.buffer[..(offset - start) as usize])?;
        Ok((hash::of(&self.buffer[..filled]), self.buffer[..filled].last().copied()))
    }

    /// Reads a small file that is one JSON object. A larger or torn one gives nothing.
    pub fn document<T>(&mut self, file: &File, read: impl FnOnce(Value) -> T) -> Option<T> {
        let filled = fill(file, &mut self.buffer[..USUAL_READ]).ok()?;
        self.scanner.document(&self.buffer[..filled], read)
    }

    pub fn text<T>(&mut self, file: &File, read: impl FnOnce(Text) -> T) -> Option<T> {
        let filled = fill(file, &mut self.buffer[..USUAL_READ]).ok()?;
        Some(read(Text::plain(self.buffer[..filled].trim_ascii_end())))
    }
}

fn split(scanner: &mut Scanner, bytes: &[u8], at_end: bool, range: &mut Range<u64>, each: Each) -> usize {
    let start = range.start;
    let done = scanner.split(bytes, at_end, &mut |piece, end| {
        let record = match piece {
            Piece::Record(record) => Ok(record),
            Piece::Damaged => Err(Problem::Damaged),
            Piece::TooDeep => Err(Problem::TooDeep),
        };
        each(record, start + end as u64);
    });
    range.start += done as u64;
    done
}

/// Reads until the buffer is full or the file ends.
fn fill(mut file: &File, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match file.read(&mut buffer[filled..])? {
            0 => break,
            count => filled += count,
        }
    }
    Ok(filled)
}
