//! Parts a buffer into records.

use super::ends_line;
use super::index::Index;
use super::salvage::{self, Part, is_blank};
use super::value::{Record, Value};

pub enum Piece<'a> {
    Record(&'a Value<'a>),
    Damaged,
    TooDeep,
}

/// Holds the index, so that one allocation serves every buffer.
#[derive(Default)]
pub struct Scanner {
    index: Index,
    /// For a record that the strict reader has picked out.
    spare: Index,
}

impl Scanner {
    /// Hands out each piece with the position where it ends, and returns how many bytes are done with.
    /// `at_end` says that the file ends here for now, so a last record needs no newline.
    pub fn split(&mut self, bytes: &[u8], at_end: bool, each: &mut dyn FnMut(Piece, usize)) -> usize {
        self.index.mark(bytes, true);
        let mut at = 0;
        loop {
            at += bytes[at..].iter().take_while(|&&byte| is_blank(byte)).count();
            if at == bytes.len() {
                return at;
            }
            if let Some(signs) = self.index.pair(bytes, at)
                && let end = signs.end()
                && (matches!(bytes[end..], [b'\n', ..] | [b'\r', b'\n', ..]) || at_end && end == bytes.len())
            {
                hand_out(Record::new(bytes, signs), &mut |piece| each(piece, end));
                at = end;
                continue;
            }
            match self.index.line_end(bytes, at) {
                Some(end) => at = self.salvage(&bytes[..end], at, false, each),
                // A line torn after a backslash has ended, though its end is no sign.
                None if at_end => return self.salvage(bytes, at, !ends_line(bytes[bytes.len() - 1]), each),
                None => return at,
            }
        }
    }

    /// Reads a file that is one JSON object, on any number of lines.
    pub fn document<T>(&mut self, bytes: &[u8], read: impl FnOnce(Value) -> T) -> Option<T> {
        let start = bytes.iter().position(|&byte| !is_blank(byte))?;
        let Part::Whole(range) = salvage::part(bytes, start, true) else { return None };
        Some(read(self.picked(&bytes[range])?.root()))
    }

    fn picked<'a>(&'a mut self, record: &'a [u8]) -> Option<Record<'a>> {
        self.spare.mark(record, false);
        self.spare.pair(record, 0).map(|signs| Record::new(record, signs))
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
                Part::Whole(range) => match self.picked(&line[range.clone()]) {
                    Some(record) => {
                        at = range.end;
                        hand_out(record, &mut |piece| each(piece, at));
                        continue;
                    }
                    None => (Piece::Damaged, range.end),
                },
            };
            each(piece, end);
            at = end;
        }
        at
    }
}

#[inline(always)]
fn hand_out(record: Record, each: &mut impl FnMut(Piece)) {
    each(Piece::Record(&record.root()));
    if record.is_damaged() {
        each(Piece::Damaged);
    }
}
