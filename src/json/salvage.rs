//! The strict, slow reader for a line that is not simply one record: it parts glued and torn records.

use super::MAX_DEPTH;
use std::ops::Range;

#[derive(Debug, PartialEq)]
pub enum Part {
    Whole(Range<usize>),
    /// Not a record, up to this position.
    Damaged(usize),
    TooDeep(usize),
    /// The line ends inside what may yet become a record.
    Unfinished,
}

/// What may stand between records: white space, NULs and the bytes of a byte order mark.
pub fn is_blank(byte: u8) -> bool {
    byte.is_ascii_whitespace() || matches!(byte, 0 | 0xef | 0xbb | 0xbf)
}

/// The part of `line` that starts at `start`. Each part starts where the last ended, so a line takes linear time.
pub fn part(line: &[u8], start: usize, may_grow: bool) -> Part {
    let next_brace = |from: usize| from + line[from..].iter().take_while(|&&byte| byte != b'{').count();
    if line[start] != b'{' {
        return Part::Damaged(next_brace(start));
    }
    let mut reader = Reader { line, at: start, too_deep: false, last_object: 0..0 };
    let valid = reader.object().is_some();
    let stop = reader.at.min(line.len());
    let before = start + line[start..stop].trim_ascii_end().len();
    let next = line[stop..].iter().find(|&&byte| !is_blank(byte));
    if valid {
        // An object that a comma or a bracket follows was nested in a damaged record.
        return match next {
            Some(b',' | b'}' | b']') => Part::Damaged(next_brace(stop)),
            _ if reader.too_deep => Part::TooDeep(stop),
            _ => Part::Whole(start..stop),
        };
    }
    if next.is_none() && may_grow {
        return Part::Unfinished;
    }
    // Torn where a value could start, a record has taken the whole record after it as that value.
    // If yet another follows, it may as well be torn after a value of its own, unless the two begin alike.
    let first_key = |object: usize| line[object..].split(|&byte| byte == b'"').nth(1);
    let begin_alike = || next == Some(&b'{') && first_key(reader.last_object.start) == first_key(stop);
    if reader.last_object.end == before && (next.is_none() || begin_alike()) {
        return Part::Damaged(reader.last_object.start);
    }
    // Torn inside a string, it has taken the next record's first quote as the string's end.
    let swallowed = line[start + 1..before].strip_suffix(b"\"").map(<[u8]>::trim_ascii_end);
    match swallowed {
        Some(head) if head.ends_with(b"{") => Part::Damaged(start + head.len()),
        _ => Part::Damaged(next_brace(stop)),
    }
}

/// Checks the grammar without recursion, and stops at the first byte that breaks it.
struct Reader<'a> {
    line: &'a [u8],
    at: usize,
    too_deep: bool,
    last_object: Range<usize>,
}

impl Reader<'_> {
    fn object(&mut self) -> Option<()> {
        let mut open: Vec<usize> = Vec::new();
        loop {
            let mut expects_comma = true;
            match self.peek()? {
                b'{' | b'[' => {
                    self.too_deep = open.len() == MAX_DEPTH;
                    if self.too_deep {
                        return self.skip_levels(open.len());
                    }
                    open.push(self.at);
                    self.at += 1;
                    expects_comma = false;
                }
                b'"' => self.string()?,
                _ => self.scalar()?,
            }
            let in_object = loop {
                let start = *open.last()?;
                let in_object = self.line[start] == b'{';
                if self.take(if in_object { b'}' } else { b']' }).is_none() {
                    break in_object;
                }
                open.pop();
                if open.is_empty() {
                    return Some(());
                }
                if in_object {
                    self.last_object = start..self.at;
                }
                expects_comma = true;
            };
            if expects_comma {
                self.take(b',')?;
            }
            if in_object {
                self.string()?;
                self.take(b':')?;
            }
        }
    }

    /// Past the limit, only brackets are counted.
    fn skip_levels(&mut self, mut depth: usize) -> Option<()> {
        while depth > 0 {
            match self.peek()? {
                b'"' => {
                    self.string()?;
                    continue;
                }
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            self.at += 1;
        }
        Some(())
    }

    fn peek(&mut self) -> Option<u8> {
        while self.line.get(self.at)?.is_ascii_whitespace() {
            self.at += 1;
        }
        Some(self.line[self.at])
    }

    fn take(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    fn string(&mut self) -> Option<()> {
        self.take(b'"')?;
        loop {
            let byte = *self.line.get(self.at)?;
            self.at += if byte == b'\\' { 2 } else { 1 };
            if byte == b'"' {
                return Some(());
            }
        }
    }

    fn scalar(&mut self) -> Option<()> {
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let length = self.line[self.at..].iter().take_while(is_part).count();
        self.at += length;
        (length > 0).then_some(())
    }
}
