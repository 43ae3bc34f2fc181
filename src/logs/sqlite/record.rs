//! The columns of one row: a header with a type for each, then their values.

use crate::base::time::Time;
use crate::json::Text;

/// A column that it does not have, or of another type, reads as empty.
#[derive(Clone, Copy)]
pub struct Record<'a>(pub &'a [u8]);

pub fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        value = value << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value << 8 | u64::from(*bytes.split_off_first()?))
}

/// Each column's type, start and end.
fn columns(row: &[u8]) -> Option<impl Iterator<Item = (u64, u64, u64)>> {
    let mut rest = row;
    let mut end = varint(&mut rest)?;
    let mut types = row.get(row.len() - rest.len()..usize::try_from(end).ok()?)?;
    Some(std::iter::from_fn(move || {
        let (kind, start) = (varint(&mut types)?, end);
        end = start.saturating_add(match kind {
            0..=4 => kind,
            5 => 6,
            6 | 7 => 8,
            8..=11 => 0,
            _ => (kind - 12) / 2,
        });
        Some((kind, start, end))
    }))
}

/// How many bytes hold the columns up to this one, given at least the header.
pub fn length(start: &[u8], last_column: usize) -> Option<u64> {
    Some(columns(start)?.take(last_column.saturating_add(1)).last()?.2)
}

impl<'a> Record<'a> {
    fn column(self, number: usize) -> Option<(u64, &'a [u8])> {
        let (kind, start, end) = columns(self.0)?.nth(number)?;
        Some((kind, self.0.get(usize::try_from(start).ok()?..usize::try_from(end).ok()?)?))
    }

    pub fn bytes(self, number: usize) -> &'a [u8] {
        self.column(number).filter(|&(kind, _)| kind >= 12).map_or(&[], |(_, bytes)| bytes)
    }

    pub fn text(self, number: usize) -> Text<'a> {
        Text::plain(self.bytes(number))
    }

    pub fn int(self, number: usize) -> Option<i64> {
        match self.column(number)? {
            (1..=6, &[first, ref rest @ ..]) => {
                Some(rest.iter().fold(i64::from(first as i8), |value, &byte| value << 8 | i64::from(byte)))
            }
            (kind @ (8 | 9), _) => Some(kind as i64 - 8),
            _ => None,
        }
    }

    /// From milliseconds.
    pub fn time(self, number: usize) -> Option<Time> {
        Time::from_millis(self.int(number)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn varints_of_every_length() {
        let nine = [0xff; 9];
        for (bytes, wanted) in
            [(&[0x7f][..], Some(127)), (&[0x81, 0], Some(128)), (&nine, Some(u64::MAX)), (&nine[..8], None)]
        {
            assert_eq!(varint(&mut &*bytes), wanted);
        }
    }

    #[test]
    fn columns_are_read_by_their_types() {
        // NULL, a 16-bit number, the constant 1, and a text of two bytes.
        let record = Record(&[5, 0, 2, 9, 17, 0xff, 0xfe, b'h', b'i']);
        assert_eq!([0, 1, 2, 3, 4].map(|column| record.int(column)), [None, Some(-2), Some(1), None, None]);
        assert_eq!([1, 3, 4].map(|column| record.bytes(column)), [&b""[..], b"hi", b""]);
        assert_eq!([0, 1, 9].map(|column| length(&record.0[..5], column)), [Some(5), Some(7), Some(9)]);
    }
}
