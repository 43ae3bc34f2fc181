//! Walks an indexed record. A value that is not asked for is skipped by its masks, unread.

use super::index::Block;
use super::text::Text;
use std::cell::Cell;

pub(super) struct Record<'a> {
    bytes: &'a [u8],
    blocks: &'a [Block],
    damaged: Cell<bool>,
}

impl<'a> Record<'a> {
    pub fn new(bytes: &'a [u8], blocks: &'a [Block]) -> Self {
        Record { bytes, blocks, damaged: Cell::new(false) }
    }

    pub fn root(&'a self) -> Value<'a> {
        Value { record: self, start: 0, end: self.bytes.len() as u32 }
    }

    /// Whether walking it met something that is not JSON.
    pub fn is_damaged(&self) -> bool {
        self.damaged.get()
    }

    /// The first byte from `at` that is not white space, and its position.
    #[inline(always)]
    fn token(&self, mut at: usize) -> Option<(u8, usize)> {
        loop {
            match *self.bytes.get(at)? {
                ..=b' ' => at += 1,
                byte => return Some((byte, at)),
            }
        }
    }

    /// The position past the string that opens at `start`.
    #[inline(always)]
    fn string_end(&self, start: usize) -> Option<usize> {
        let mut number = start / 64;
        let mut quotes = self.blocks.get(number)?.quotes & !1 << (start % 64);
        while quotes == 0 {
            number += 1;
            quotes = self.blocks.get(number)?.quotes;
        }
        Some(number * 64 + quotes.trailing_zeros() as usize + 1)
    }

    fn container_end(&self, start: usize) -> Option<usize> {
        let mut depth = 1;
        let mut wanted = !1 << (start % 64);
        self.blocks.iter().enumerate().skip(start / 64).find_map(|(number, block)| {
            let block = Block { opens: block.opens & wanted, closes: block.closes & wanted, ..*block };
            wanted = !0;
            if block.opens | block.closes == 0 {
                return None;
            }
            Some(number * 64 + block.descend(&mut depth)?)
        })
    }

    #[inline(always)]
    fn value(&'a self, at: usize) -> Option<Value<'a>> {
        let (first, start) = self.token(at)?;
        let end = match first {
            b'"' => self.string_end(start)?,
            b'{' | b'[' => self.container_end(start)?,
            _ => {
                start
                    + self.bytes[start..]
                        .iter()
                        .position(|byte| matches!(byte, b',' | b'}' | b']' | ..=b' '))?
            }
        };
        (start < end && end <= self.bytes.len()).then_some(Value {
            record: self,
            start: start as u32,
            end: end as u32,
        })
    }
}

/// A value in the read buffer. One that is missing is empty, so lookups chain without checks.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    record: &'a Record<'a>,
    start: u32,
    end: u32,
}

impl<'a> Value<'a> {
    #[inline(always)]
    fn raw(self) -> &'a [u8] {
        &self.record.bytes[self.start as usize..self.end as usize]
    }

    fn missing(self) -> Value<'a> {
        Value { start: 0, end: 0, ..self }
    }

    /// Present and not `null`.
    pub fn exists(self) -> bool {
        !matches!(self.raw(), b"" | b"null")
    }

    pub fn or(self, other: Value<'a>) -> Value<'a> {
        if self.exists() { self } else { other }
    }

    pub fn is_true(self) -> bool {
        self.raw() == b"true"
    }

    pub fn is_false(self) -> bool {
        self.raw() == b"false"
    }

    pub fn is_text(self) -> bool {
        self.raw().starts_with(b"\"")
    }

    /// The string, or an empty one for any other value.
    #[inline]
    pub fn text(self) -> Text<'a> {
        match self.raw() {
            [b'"', inner @ .., b'"'] => Text::escaped(inner),
            _ => Text::default(),
        }
    }

    /// The whole part of a number, also of one that is written as a string.
    pub fn int(self) -> Option<i64> {
        if self.is_text() { self.text().int() } else { Text::plain(self.raw()).int() }
    }

    #[inline]
    pub fn get(self, key: &str) -> Value<'a> {
        self.fields([key])[0]
    }

    /// The values of these keys, in one pass that stops when it has them all.
    #[inline(always)]
    pub fn fields<const N: usize>(self, keys: [&str; N]) -> [Value<'a>; N] {
        let mut found = [self.missing(); N];
        let mut left = N;
        let mut members = self.children(b'{');
        while left > 0
            && let Some((key, value)) = members.member()
        {
            if let Some(slot) = keys.iter().position(|wanted| wanted.as_bytes() == key) {
                left -= usize::from(found[slot].end == 0);
                found[slot] = value;
            }
        }
        found
    }

    /// An object's keys and values; none for any other value.
    pub fn members(self) -> impl Iterator<Item = (Text<'a>, Value<'a>)> {
        let mut members = self.children(b'{');
        std::iter::from_fn(move || members.member().map(|(key, value)| (Text::escaped(key), value)))
    }

    /// An array's items; none for any other value.
    pub fn items(self) -> impl Iterator<Item = Value<'a>> {
        let mut items = self.children(b'[');
        std::iter::from_fn(move || items.step(|record, at| record.value(at).map(|value| ((), value))))
            .map(|((), value)| value)
    }

    pub fn first(self) -> Value<'a> {
        self.items().next().unwrap_or(self.missing())
    }

    #[inline(always)]
    fn children(self, opener: u8) -> Children<'a> {
        let start = self.start as usize + 1;
        let has_any = self.raw().first() == Some(&opener)
            && !matches!(self.record.token(start), Some((b'}' | b']', _)));
        Children { record: self.record, next: has_any.then_some(start) }
    }
}

struct Children<'a> {
    record: &'a Record<'a>,
    next: Option<usize>,
}

impl<'a> Children<'a> {
    #[inline(always)]
    fn member(&mut self) -> Option<(&'a [u8], Value<'a>)> {
        self.step(
            #[inline(always)]
            |record, at| {
                let (b'"', start) = record.token(at)? else { return None };
                let end = record.string_end(start)?;
                let (b':', colon) = record.token(end)? else { return None };
                Some((&record.bytes[start + 1..end - 1], record.value(colon + 1)?))
            },
        )
    }

    /// Reads one child and the comma or bracket after it.
    #[inline(always)]
    fn step<K>(
        &mut self,
        read: impl FnOnce(&'a Record<'a>, usize) -> Option<(K, Value<'a>)>,
    ) -> Option<(K, Value<'a>)> {
        let child = read(self.record, self.next.take()?);
        match child.as_ref().and_then(|(_, value)| self.record.token(value.end as usize)) {
            Some((b',', comma)) => self.next = Some(comma + 1),
            Some((b'}' | b']', _)) => {}
            _ => {
                self.record.damaged.set(true);
                return None;
            }
        }
        child
    }
}
