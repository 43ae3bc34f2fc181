//! Walks an indexed record. A value that is not asked for is stepped over, unread.

use super::index::Signs;
use super::text::Text;
use std::cell::Cell;
use std::ops::Range;

pub(super) struct Record<'a> {
    bytes: &'a [u8],
    signs: Signs<'a>,
    damaged: Cell<bool>,
}

impl<'a> Record<'a> {
    /// `signs` are those of one value, with its brackets paired.
    pub fn new(bytes: &'a [u8], signs: Signs<'a>) -> Self {
        Record { bytes, signs, damaged: Cell::new(false) }
    }

    pub fn root(&'a self) -> Value<'a> {
        let raw = &self.bytes[self.signs.places[0] as usize..self.signs.end()];
        Value { record: self, raw, sign: 0 }
    }

    /// Whether walking it met something that is not JSON.
    pub fn is_damaged(&self) -> bool {
        self.damaged.get()
    }
}

/// A value in the read buffer. One that is missing is empty, so lookups chain without checks.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    record: &'a Record<'a>,
    raw: &'a [u8],
    /// The number of its opening bracket among the record's signs.
    sign: usize,
}

impl<'a> Value<'a> {
    #[inline(always)]
    fn with(self, raw: &'a [u8]) -> Value<'a> {
        Value { raw, ..self }
    }

    /// Present and not `null`.
    pub fn exists(self) -> bool {
        !matches!(self.raw, b"" | b"null")
    }

    pub fn or(self, other: Value<'a>) -> Value<'a> {
        if self.exists() { self } else { other }
    }

    pub fn is_true(self) -> bool {
        self.raw == b"true"
    }

    pub fn is_false(self) -> bool {
        self.raw == b"false"
    }

    pub fn is_text(self) -> bool {
        self.raw.starts_with(b"\"")
    }

    /// The string, or an empty one for any other value.
    #[inline]
    pub fn text(self) -> Text<'a> {
        match self.raw {
            [b'"', inner @ .., b'"'] => Text::escaped(inner),
            _ => Text::default(),
        }
    }

    /// The whole part of a number, also of one that is written as a string.
    pub fn int(self) -> Option<i64> {
        if self.is_text() { self.text().int() } else { Text::plain(self.raw).int() }
    }

    #[inline(never)]
    pub fn get(self, key: &str) -> Value<'a> {
        self.hot_fields([key])[0]
    }

    /// The values of these keys, in one pass that stops when it has them all.
    pub fn fields<const N: usize>(self, keys: [&str; N]) -> [Value<'a>; N] {
        let mut found = [self.with(b""); N];
        self.find_out_of_line(&keys, &mut found);
        found
    }

    /// As `fields`, but compiled for these very keys: faster, for a kilobyte or two of code.
    #[inline(always)]
    pub fn hot_fields<const N: usize>(self, keys: [&str; N]) -> [Value<'a>; N] {
        let mut found = [self.with(b""); N];
        self.find(&keys, &mut found);
        found
    }

    #[inline(never)]
    fn find_out_of_line(self, keys: &[&str], found: &mut [Value<'a>]) {
        self.find(keys, found);
    }

    #[inline(always)]
    fn find(self, keys: &[&str], found: &mut [Value<'a>]) {
        // It rules out most members by two characters, and is a constant where the keys are.
        let bit = |first: u8, second: u8| 1_u64 << ((first ^ second.wrapping_mul(5)) % 64);
        let sieve = keys
            .iter()
            .map(|key| key.as_bytes())
            .fold(0, |sieve, key| sieve | bit(key[0], *key.get(1).unwrap_or(&b'"')));
        let mut left = keys.len();
        let bytes = self.record.bytes;
        for (sign, range) in self.children(b'{') {
            if let Some(&[b'"', first, second]) = bytes.get(range.start..range.start + 3)
                && sieve & bit(first, second) == 0
            {
                continue;
            }
            let member = Value { raw: &bytes[range], sign, ..self };
            let Some(named) = member.past_opening_quote() else { break };
            let is_it = |key: &str| named.get(key.len()) == Some(&b'"') && named.starts_with(key.as_bytes());
            let mut hit = None;
            for (slot, key) in keys.iter().enumerate() {
                if is_it(key) {
                    hit = Some((slot, key.len()));
                    break;
                }
            }
            let Some((slot, length)) = hit.filter(|&(slot, _)| found[slot].raw.is_empty()) else { continue };
            found[slot] = member.value_after(&named[length + 1..]);
            left -= 1;
            if left == 0 {
                break;
            }
        }
    }

    /// An object's keys and values; none for any other value.
    pub fn members(self) -> impl Iterator<Item = (Text<'a>, Value<'a>)> {
        self.children(b'{').map_while(move |(sign, range)| {
            let member = Value { raw: &self.record.bytes[range], sign, ..self };
            let named = member.past_opening_quote()?;
            let mut escaped = false;
            let length = named.iter().position(|&byte| {
                let is_end = byte == b'"' && !escaped;
                escaped = byte == b'\\' && !escaped;
                is_end
            })?;
            Some((Text::escaped(&named[..length]), member.value_after(&named[length + 1..])))
        })
    }

    /// An array's items; none for any other value.
    pub fn items(self) -> impl Iterator<Item = Value<'a>> {
        self.children(b'[').map_while(
            #[inline(always)]
            move |(sign, range)| {
                let raw = self.record.bytes[range].trim_ascii();
                (!raw.is_empty()).then_some(Value { raw, sign, ..self })
            },
        )
    }

    pub fn first(self) -> Value<'a> {
        self.items().next().unwrap_or(self.with(b""))
    }

    /// For each of a container's children: the number of its first sign, and where it stands.
    #[inline(always)]
    fn children(self, opener: u8) -> impl Iterator<Item = (usize, Range<usize>)> {
        let Signs { places, spans } = self.record.signs;
        let span = spans.get(self.sign).filter(|_| self.raw.first() == Some(&opener)).unwrap_or(&0);
        let spans = &spans[..spans.len().min(self.sign + *span as usize)];
        let mut next = self.sign + 1;
        let mut start = places.get(self.sign).map_or(0, |&at| at as usize + 1);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let sign = next;
                next += *spans.get(sign)? as usize + 1;
                let end = *places.get(next - 1)? as usize;
                Some((sign, std::mem::replace(&mut start, end + 1)..end))
            },
        )
    }

    /// For a member: all from its key's first character.
    #[inline(always)]
    fn past_opening_quote(self) -> Option<&'a [u8]> {
        if let [b'"', named @ ..] = self.raw {
            return Some(named);
        }
        self.past_spaces_and_quote()
    }

    #[cold]
    fn past_spaces_and_quote(self) -> Option<&'a [u8]> {
        let trimmed = self.raw.trim_ascii_start();
        let named = trimmed.strip_prefix(b"\"");
        self.record.damaged.update(|damaged| damaged || named.is_none() && !trimmed.is_empty());
        named
    }

    /// For a member: its value, given what follows its key.
    #[inline(always)]
    fn value_after(self, rest: &'a [u8]) -> Value<'a> {
        if let [b':', raw @ ..] = rest
            && let [b'!'..=0xff, .., b'!'..=0xff] = raw
        {
            return self.with(raw);
        }
        self.with(self.spaced_value(rest))
    }

    #[cold]
    fn spaced_value(self, rest: &'a [u8]) -> &'a [u8] {
        let raw = rest.trim_ascii().strip_prefix(b":").unwrap_or_default().trim_ascii_start();
        self.record.damaged.update(|damaged| damaged || raw.is_empty());
        raw
    }
}
