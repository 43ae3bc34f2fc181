//! Parts a buffer into records.

use super::index::Index;
use super::salvage::{self, Part};
use super::value::{Record, Value};

pub enum Piece<'a> {
    Record(Value<'a>),
    Damaged,
    TooDeep,
}

/// A NUL ends a line too: a crash leaves runs of them, and JSON never holds one.
#[inline]
pub fn ends_line(byte: u8) -> bool {
    (byte == b'\n') | (byte == 0)
}

/// What may stand between records: white space, NULs and the bytes of a byte order mark.
pub(super) fn is_blank(byte: u8) -> bool {
    byte.is_ascii_whitespace() || matches!(byte, 0 | 0xef | 0xbb | 0xbf)
}

/// Holds the index of the current record, so that one allocation serves them all.
#[derive(Default)]
pub struct Scanner {
    index: Index,
}

impl Scanner {
    /// Hands out each piece with the position where it ends, and returns how many bytes are done with.
    /// `at_end` says that the file ends here for now, so a last record needs no newline.
    pub fn split(&mut self, bytes: &[u8], at_end: bool, each: &mut dyn FnMut(Piece, usize)) -> usize {
        let mut at = 0;
        loop {
            at += bytes[at..].iter().take_while(|&&byte| is_blank(byte)).count();
            let rest = &bytes[at..];
            let line_end = match rest.first() {
                None => return at,
                Some(b'{') => self.index.mark(rest, true),
                Some(_) => rest.iter().position(|&byte| ends_line(byte)),
            };
            if let Some(record) = line_end.map(|end| rest[..end].trim_ascii_end())
                && self.index.pair(record)
            {
                at += record.len();
                self.hand_out(record, &mut |piece| each(piece, at));
                continue;
            }
            match line_end {
                Some(end) => at = self.salvage(&bytes[..at + end], at, false, each),
                None if at_end => return self.salvage(bytes, at, true, each),
                None => return at,
            }
        }
    }

    /// Reads a file that is one JSON object, on any number of lines.
    pub fn document<T>(&mut self, bytes: &[u8], read: impl FnOnce(Value) -> T) -> Option<T> {
        let start = bytes.iter().position(|&byte| !is_blank(byte))?;
        let Part::Whole(range) = salvage::part(bytes, start, true) else { return None };
        self.index.of_valid(&bytes[range.clone()]);
        Some(read(Record::new(&bytes[range], &self.index).root()))
    }

    fn hand_out(&self, bytes: &[u8], each: &mut dyn FnMut(Piece)) {
        let record = Record::new(bytes, &self.index);
        each(Piece::Record(record.root()));
        if record.is_damaged() {
            each(Piece::Damaged);
        }
    }

    fn salvage(
        &mut self,
        line: &[u8],
        mut at: usize,
        may_grow: bool,
        each: &mut dyn FnMut(Piece, usize),
    ) -> usize {
        while at < line.len() {
            if is_blank(line[at]) {
                at += 1;
                continue;
            }
            let (piece, end) = match salvage::part(line, at, may_grow) {
                Part::Unfinished => break,
                Part::Damaged(end) => (Piece::Damaged, end),
                Part::TooDeep(end) => (Piece::TooDeep, end),
                Part::Whole(range) => {
                    at = range.end;
                    self.index.of_valid(&line[range.clone()]);
                    self.hand_out(&line[range], &mut |piece| each(piece, at));
                    continue;
                }
            };
            each(piece, end);
            at = end;
        }
        at
    }
}
