//! A string that stays in the read buffer. It can be compared, searched and counted there;
//! it has no `Display`, `Debug` or `as_str`, and `keep` is the one way to copy it out.

use crate::base::hash::{self, Key};
use crate::base::search;
use crate::base::terminal::plain_prefix;
use crate::base::time::Time;

/// Everything that may be copied out of a log.
#[derive(Clone, Copy, PartialEq)]
pub enum Kept {
    Command,
    Path,
    /// Of a session, call, subagent, process or host.
    Id,
    /// Of a tool, a record type, a subagent's type, a skill, a model, a branch or a mode; or an agent's version.
    Name,
    /// Given a URL, only its host and port.
    Host,
}

#[derive(Clone, Copy, Default)]
pub struct Text<'a> {
    raw: &'a [u8],
    /// How many times it is escaped: twice for a string in the JSON or JavaScript inside a string.
    layers: usize,
}

/// A byte as it stands, or a code point from a `\u` escape.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Byte(u8),
    Escape(u32),
}

impl<'a> Text<'a> {
    pub fn plain(raw: &'a [u8]) -> Self {
        Text { raw, layers: 0 }
    }

    pub(super) fn escaped(raw: &'a [u8]) -> Self {
        Text { raw, layers: 1 }
    }

    /// The same text, with one more layer of escapes to undo.
    pub(super) fn unquoted(self) -> Self {
        Text { layers: self.layers + 1, ..self }
    }

    /// Copies the text out. Ids and names must be one word, so that prose in their place stays behind.
    #[inline]
    pub fn keep(self, kind: Kept) -> Option<String> {
        match kind {
            _ if self.is_empty() => None,
            Kept::Command => Some(self.copy()),
            Kept::Path => (self.raw.len() <= 32 * 1024).then(|| self.copy()),
            Kept::Id => self.copy_word(200),
            Kept::Name => self.copy_word(128),
            Kept::Host => self.host()?.copy_word(260),
        }
    }

    /// The host and port of a URL, found in place. In doubt there is none, since the rest may hold a secret.
    fn host(self) -> Option<Text<'a>> {
        let scheme_end = self.skip_while(|byte| byte.is_ascii_alphabetic());
        let address = scheme_end.after("://").unwrap_or(self);
        let rest = address.skip_while(|byte| !b"/?#\\".contains(&byte));
        let authority = address.up_to(rest);
        let host = authority.past_last("@").unwrap_or(authority);
        let is_host_byte = |byte: u8| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte);
        let port = host.past_last("]").unwrap_or(host).past(":");
        let is_port = |port: Text| port.skip_while(|byte| byte.is_ascii_digit()).is_empty();
        // In `user:12/34@host` or `tok/en@host`, what looks like a host is the start of a login.
        let is_plain_host = port.is_none() && host.past(".").is_some();
        let is_login =
            !is_plain_host && rest.split("@").is_some_and(|(path, _)| path.bytes().last() != Some(b'/'));
        let has_form = address.raw.len() < self.raw.len() || host.past(".").is_some();
        (has_form
            && host.skip_while(is_host_byte).is_empty()
            && port.is_none_or(is_port)
            && !is_login
            && !host.is_empty())
        .then_some(host)
    }

    fn copy_word(self, limit: usize) -> Option<String> {
        match self.raw.len() {
            length if length > limit => None,
            length if plain_prefix(self.raw, *b"\\ ") == length => String::from_utf8(self.raw.into()).ok(),
            _ => self.bytes().all(|byte| byte.is_ascii_graphic()).then(|| self.copy()),
        }
    }

    #[inline(never)]
    fn copy(self) -> String {
        let mut bytes = Vec::with_capacity(self.raw.len());
        let mut rest = self;
        loop {
            bytes.extend_from_slice(rest.take_plain(None));
            match rest.unit() {
                None => break,
                Some(Unit::Byte(byte)) => bytes.push(byte),
                Some(Unit::Escape(code)) => {
                    bytes.extend(rest.character(code).encode_utf8(&mut [0; 4]).bytes())
                }
            }
        }
        String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
    }

    pub fn is_empty(self) -> bool {
        self.raw.is_empty()
    }

    #[inline]
    pub fn is(self, pattern: &str) -> bool {
        self.raw == pattern.as_bytes()
            || self.raw.len() > pattern.len() && self.after(pattern).is_some_and(Text::is_empty)
    }

    /// Which of these words it is.
    #[inline]
    pub fn among(self, words: &[&'static str]) -> Option<&'static str> {
        words.iter().copied().find(|word| word.as_bytes() == self.raw)
    }

    #[inline]
    pub fn starts_with(self, pattern: &str) -> bool {
        self.after(pattern).is_some()
    }

    pub fn starts_with_any(self, patterns: &[&str]) -> bool {
        patterns.iter().any(|pattern| self.starts_with(pattern))
    }

    /// What follows `prefix`, if the text starts so. It is ASCII, and holds no backslash.
    #[inline]
    pub fn after(self, prefix: &str) -> Option<Text<'a>> {
        match self.raw.strip_prefix(prefix.as_bytes()) {
            Some(raw) => Some(Text { raw, ..self }),
            None if self
                .raw
                .first()
                .is_some_and(|&first| first != b'\\' && prefix.as_bytes()[0] != first) =>
            {
                None
            }
            None => self.after_escapes(prefix),
        }
    }

    /// What follows this byte, if the text starts with it unescaped.
    pub(super) fn after_byte(self, byte: u8) -> Option<Text<'a>> {
        Some(Text { raw: self.raw.strip_prefix(&[byte])?, ..self })
    }

    #[inline(never)]
    fn after_escapes(mut self, prefix: &str) -> Option<Text<'a>> {
        prefix.bytes().all(|wanted| self.byte() == Some(wanted)).then_some(self)
    }

    /// What stands before and after the first `needle`, which may start with a backslash.
    #[inline(never)]
    pub fn split(self, needle: &str) -> Option<(Text<'a>, Text<'a>)> {
        let (first, others) = (*needle.as_bytes().first()?, &needle[1..]);
        let mut rest = self;
        loop {
            rest.take_plain(Some(first));
            let before = self.up_to(rest);
            if rest.byte()? == first
                && let Some(after) = if others.is_empty() { Some(rest) } else { rest.after(others) }
            {
                return Some((before, after));
            }
        }
    }

    /// What stands before and after each `mark`. For speed no escape is undone, so it must be one that no
    /// writer escapes.
    fn around(self, mark: &str) -> impl Iterator<Item = (Text<'a>, Text<'a>)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            loop {
                let first = *mark.as_bytes().first()?;
                let at = next + search::until(self.raw.get(next..)?, |byte| byte == first);
                next = at + 1;
                if let Some(raw) = self.raw[at..].strip_prefix(mark.as_bytes()) {
                    return Some((Text { raw: &self.raw[..at], ..self }, Text { raw, ..self }));
                }
            }
        })
    }

    /// For a `mark` that no writer escapes.
    pub fn holds(self, mark: &str) -> bool {
        self.around(mark).next().is_some()
    }

    /// What stands before and after the first such `mark` that follows a newline.
    pub fn split_at_line(self, mark: &str) -> Option<(Text<'a>, Text<'a>)> {
        self.around(mark).find(|(before, _)| before.tail(r"\u000a".len()).bytes().last() == Some(b'\n'))
    }

    /// What follows the first `needle`.
    #[inline(never)]
    pub fn past(self, needle: &str) -> Option<Text<'a>> {
        Some(self.split(needle)?.1)
    }

    /// What follows the last `needle`.
    pub fn past_last(self, needle: &str) -> Option<Text<'a>> {
        std::iter::successors(self.past(needle), |rest| rest.past(needle)).last()
    }

    /// What stands before the first `needle`, or all of it.
    #[inline(never)]
    pub fn before(self, needle: &str) -> Text<'a> {
        self.split(needle).map_or(self, |(before, _)| before)
    }

    /// About the last `length` bytes, for matching a trailer without reading the rest.
    pub fn tail(self, length: usize) -> Text<'a> {
        let cut = self.raw.len().saturating_sub(length);
        let escapes = self.raw[..cut].iter().rev().take_while(|&&byte| byte == b'\\').count();
        Text { raw: &self.raw[cut - escapes..], ..self }
    }

    #[inline(never)]
    pub fn trim_start(self) -> Text<'a> {
        self.skip_while(|byte| byte.is_ascii_whitespace())
    }

    /// All from the end of the first line on.
    pub fn line_end(self) -> Text<'a> {
        Text { raw: &self.raw[self.before("\n").raw.len()..], ..self }
    }

    /// The lines, without their `\n`. A last newline starts no line.
    pub fn lines(self) -> impl Iterator<Item = Text<'a>> {
        let mut rest = self;
        std::iter::from_fn(move || {
            let start = Some(rest).filter(|rest| !rest.is_empty())?;
            let mut end = start;
            loop {
                // Where text is escaped, so is every newline.
                if end.layers == 0 {
                    end.take_plain(Some(b'\n'))
                } else {
                    end.take_plain(None)
                };
                let line = start.up_to(end);
                if end.byte().is_none_or(|byte| byte == b'\n') {
                    rest = end;
                    return Some(line);
                }
            }
        })
    }

    /// The integer that it starts with.
    #[inline(never)]
    pub fn int(self) -> Option<i64> {
        let (sign, digits) = self.after("-").map_or((1, self), |digits| (-1, digits));
        let mut digits = digits.bytes().take_while(u8::is_ascii_digit).map(|digit| i64::from(digit - b'0'));
        let first = digits.next()?;
        Some(sign * digits.try_fold(first, |sum, digit| sum.checked_mul(10)?.checked_add(digit))?)
    }

    pub fn time(self) -> Option<Time> {
        Time::parse(self.raw)
    }

    /// Stands for an id that is only ever compared.
    pub fn hash(self) -> u64 {
        hash::of(self.raw)
    }

    /// Equal to the key of the id that `keep` would give.
    pub fn key(self) -> Key {
        if search::until(self.raw, |byte| byte == b'\\') == self.raw.len() {
            return Key::from(self.raw);
        }
        Key::from(&self.keep(Kept::Id).unwrap_or_default())
    }

    fn bytes(mut self) -> impl Iterator<Item = u8> {
        std::iter::from_fn(move || self.byte())
    }

    /// The part before `rest`, which is a later part of the same text.
    pub(super) fn up_to(self, rest: Text) -> Text<'a> {
        Text { raw: &self.raw[..self.raw.len() - rest.raw.len()], ..self }
    }

    #[inline(always)]
    pub(super) fn skip_while(mut self, skipped: impl Fn(u8) -> bool) -> Text<'a> {
        loop {
            let plain = self.raw.iter().take_while(|&&byte| byte != b'\\' && skipped(byte)).count();
            self.raw = &self.raw[plain..];
            let here = self;
            if self.raw.first() != Some(&b'\\') || !self.byte().is_some_and(&skipped) {
                return here;
            }
        }
    }

    /// Takes the bytes up to the next backslash or `stop`.
    #[inline(always)]
    pub(super) fn take_plain(&mut self, stop: Option<u8>) -> &'a [u8] {
        let stop = stop.unwrap_or(b'\\');
        let (plain, after) =
            self.raw.split_at(search::until(self.raw, |byte| (byte == b'\\') | (byte == stop)));
        self.raw = after;
        plain
    }

    /// Takes the bytes up to the next that may mean something in a template literal.
    #[inline(always)]
    pub(super) fn skip_template_text(&mut self) {
        self.raw =
            &self.raw[search::until(self.raw, |byte| (byte == b'\\') | (byte == b'`') | (byte == b'$'))..];
    }

    /// Takes the next byte. An escape for anything but ASCII reads as 0xff, which no pattern holds.
    #[inline(always)]
    pub(super) fn byte(&mut self) -> Option<u8> {
        Some(match self.unit()? {
            Unit::Byte(byte) => byte,
            Unit::Escape(_) => 0xff,
        })
    }

    #[inline(always)]
    fn unit(&mut self) -> Option<Unit> {
        let (&first, rest) = self.raw.split_first()?;
        let byte;
        (byte, self.raw) = match (first, rest, self.layers) {
            // The commonest escapes mean the same at any depth.
            (b'\\', [b'n', rest @ ..], 1..) => (b'\n', rest),
            (b'\\', [b't', rest @ ..], 1..) => (b'\t', rest),
            (b'\\', [b'"', rest @ ..], 1..) => (b'"', rest),
            (b'\\', [b'\\', rest @ ..], 1) => (b'\\', rest),
            (b'\\', ..) => {
                // On a copy, so that the caller's text can stay in registers.
                let mut copy = *self;
                let unit = copy.unescape(self.layers);
                *self = copy;
                return unit;
            }
            _ => (first, rest),
        };
        Some(Unit::Byte(byte))
    }

    /// Undoes `layers` of escapes. JavaScript's include JSON's, so one reader serves both.
    fn unescape(&mut self, layers: usize) -> Option<Unit> {
        let Some(outer) = layers.checked_sub(1) else {
            return self.raw.split_off_first().map(|&byte| Unit::Byte(byte));
        };
        loop {
            let first = self.unescape(outer)?;
            if first != Unit::Byte(b'\\') {
                return Some(first);
            }
            return Some(match self.unescape(outer)? {
                Unit::Byte(b'\n') => continue,
                Unit::Byte(b'n') => Unit::Byte(b'\n'),
                Unit::Byte(b't') => Unit::Byte(b'\t'),
                Unit::Byte(b'r') => Unit::Byte(b'\r'),
                Unit::Byte(b'b') => Unit::Byte(8),
                Unit::Byte(b'v') => Unit::Byte(11),
                Unit::Byte(b'f') => Unit::Byte(12),
                Unit::Byte(b'0') => Unit::Byte(0),
                Unit::Byte(b'x') => self.hexadecimal(2),
                Unit::Byte(b'u') => self.hexadecimal(4),
                other => other,
            });
        }
    }

    /// The code in the next `length` digits, or in `{…}`.
    fn hexadecimal(&mut self, length: usize) -> Unit {
        let braced = self.raw.starts_with(b"{");
        let (skip, most) = if braced { (1, 6) } else { (0, length) };
        let digits = self.raw[skip..].iter().take(most).map_while(|&byte| char::from(byte).to_digit(16));
        let (count, code) = digits.fold((0, 0), |(count, code), digit| (count + 1, code << 4 | digit));
        self.raw = &self.raw[skip + count..];
        let is_closed = braced && self.raw.starts_with(b"}");
        self.raw = &self.raw[usize::from(is_closed)..];
        match code {
            _ if !is_closed && (braced || count < length) => Unit::Escape(char::REPLACEMENT_CHARACTER.into()),
            ..0x80 => Unit::Byte(code as u8),
            _ => Unit::Escape(code),
        }
    }

    /// Completes a surrogate pair; half of one becomes U+FFFD.
    fn character(&mut self, mut code: u32) -> char {
        let mut ahead = *self;
        if let (0xd800..0xdc00, Some(Unit::Escape(low @ 0xdc00..0xe000))) = (code, ahead.unit()) {
            code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
            *self = ahead;
        }
        char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)
    }
}
