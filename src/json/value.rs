//! Walks an indexed record. A value that is not asked for is stepped over, unread.

use super::index::Index;
use super::text::Text;
use std::cell::Cell;

pub(super) struct Record<'a> {
    bytes: &'a [u8],
    signs: &'a [u32],
    spans: &'a [u32],
    damaged: Cell<bool>,
}

impl<'a> Record<'a> {
    pub fn new(bytes: &'a [u8], index: &'a Index) -> Self {
        let (signs, spans) = index.signs();
        Record { bytes, signs, spans, damaged: Cell::new(false) }
    }

    pub fn root(&'a self) -> Value<'a> {
        Value { record: self, raw: self.bytes, sign: 0 }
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

    #[inline(always)]
    pub fn get(self, key: &str) -> Value<'a> {
        self.fields([key])[0]
    }

    /// The values of these keys, in one pass that stops when it has them all.
    #[inline(always)]
    pub fn fields<const N: usize>(self, keys: [&str; N]) -> [Value<'a>; N] {
        let mut found = [self.with(b""); N];
        // The keys are constants, so this is one too. It rules out most members by two characters.
        let bit = |name: &[u8]| 1_u64 << ((name[0] ^ name.get(1).unwrap_or(&b'"').wrapping_mul(5)) % 64);
        let sieve = keys.iter().fold(0, |sieve, key| sieve | bit(key.as_bytes()));
        let mut left = N;
        for member in self.children(b'{') {
            let Some(named @ [_, _, ..]) = member.past_opening_quote() else { break };
            if sieve & bit(named) == 0 {
                continue;
            }
            for (slot, key) in found.iter_mut().zip(keys) {
                if named.get(key.len()) == Some(&b'"') && named.starts_with(key.as_bytes()) {
                    left -= usize::from(slot.raw.is_empty() && left > 0);
                    *slot = member.value_after(&named[key.len() + 1..]);
                    break;
                }
            }
            if left == 0 {
                break;
            }
        }
        found
    }

    /// An object's keys and values; none for any other value.
    pub fn members(self) -> impl Iterator<Item = (Text<'a>, Value<'a>)> {
        self.children(b'{').map_while(|member| {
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
        self.children(b'[').map(|item| item.with(item.raw.trim_ascii())).filter(|item| !item.raw.is_empty())
    }

    pub fn first(self) -> Value<'a> {
        self.items().next().unwrap_or(self.with(b""))
    }

    /// What stands between a container's commas.
    #[inline(always)]
    fn children(self, opener: u8) -> impl Iterator<Item = Value<'a>> {
        let Record { bytes, signs, spans, .. } = *self.record;
        let is_container = self.raw.first() == Some(&opener);
        let end = self.sign + spans.get(self.sign).filter(|_| is_container).map_or(0, |&span| span as usize);
        let (signs, spans) = (&signs[..end.min(signs.len())], &spans[..end.min(signs.len())]);
        let mut sign = self.sign + 1;
        let mut start = signs.get(self.sign).map_or(0, |&at| at as usize + 1);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let after = sign + *spans.get(sign)? as usize;
                let end = *signs.get(after)? as usize;
                let child = Value { record: self.record, raw: bytes.get(start..end)?, sign };
                (sign, start) = (after + 1, end + 1);
                Some(child)
            },
        )
    }

    /// For a member: all from its key's first character.
    #[inline(always)]
    fn past_opening_quote(self) -> Option<&'a [u8]> {
        if let [b'"', named @ ..] = self.raw {
            return Some(named);
        }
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
