//! Writes flat JSON objects, one a line, in the form that Python's `json.dumps` gives.

use crate::base::time::Time;
use std::fmt::Write;

/// An object being written.
pub struct Object<'a> {
    out: &'a mut String,
    is_empty: bool,
}

/// What can be a field's value. `None` leaves the field out.
pub trait Json {
    fn write(&self, out: &mut String);

    fn is_known(&self) -> bool {
        true
    }
}

impl<'a> Object<'a> {
    pub fn new(out: &'a mut String) -> Self {
        out.push('{');
        Object { out, is_empty: true }
    }

    #[inline]
    pub fn field(&mut self, key: &'static str, value: impl Json) -> &mut Self {
        if value.is_known() {
            self.out.push_str(if self.is_empty { "\"" } else { ", \"" });
            self.out.push_str(key);
            self.out.push_str("\": ");
            value.write(self.out);
            self.is_empty = false;
        }
        self
    }

    /// Adds fields that were written before, as an object of their own.
    pub fn fields(&mut self, object: &str) -> &mut Self {
        self.out.extend([", ", &object[1..object.len() - 1]]);
        self
    }

    pub fn end(&mut self) {
        self.out.push('}');
    }
}

impl Json for str {
    /// Also escapes what JSON allows but a terminal or a CI runner would obey.
    fn write(&self, out: &mut String) {
        out.push('"');
        let mut rest = self;
        loop {
            let plain = crate::base::terminal::plain_prefix(rest, *b"\"\\#");
            out.push_str(&rest[..plain]);
            let mut characters = rest[plain..].chars();
            match characters.next() {
                None => break,
                Some('"') => out.push_str("\\\""),
                Some('\\') => out.push_str("\\\\"),
                Some('#') if crate::base::terminal::completes_ci_command(characters.as_str()) => {
                    out.push_str("\\u0023")
                }
                Some('\n') => out.push_str("\\n"),
                Some('\r') => out.push_str("\\r"),
                Some('\t') => out.push_str("\\t"),
                Some('\x08') => out.push_str("\\b"),
                Some('\x0c') => out.push_str("\\f"),
                Some(other) if crate::base::terminal::is_control(other) => {
                    other.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}"));
                }
                Some(other) => out.push(other),
            }
            rest = characters.as_str();
        }
        out.push('"');
    }
}

impl Json for String {
    fn write(&self, out: &mut String) {
        self.as_str().write(out);
    }
}

/// One of the program's own words, which needs no escape.
pub struct Literal(pub &'static str);

impl Json for Literal {
    fn write(&self, out: &mut String) {
        out.extend(["\"", self.0, "\""]);
    }
}

impl Json for i64 {
    fn write(&self, out: &mut String) {
        _ = write!(out, "{self}");
    }
}

impl Json for bool {
    fn write(&self, out: &mut String) {
        out.push_str(if *self { "true" } else { "false" });
    }
}

impl Json for Time {
    fn write(&self, out: &mut String) {
        out.push('"');
        self.write_utc(out);
        out.push('"');
    }
}

impl<T: Json + ?Sized> Json for &T {
    fn write(&self, out: &mut String) {
        (**self).write(out);
    }

    fn is_known(&self) -> bool {
        (**self).is_known()
    }
}

impl<T: Json> Json for Option<T> {
    fn write(&self, out: &mut String) {
        self.iter().for_each(|value| value.write(out));
    }

    fn is_known(&self) -> bool {
        self.is_some()
    }
}

/// Is `null` where a bare `None` is left out.
pub struct OrNull<T>(pub Option<T>);

impl<T: Json> Json for OrNull<T> {
    fn write(&self, out: &mut String) {
        match &self.0 {
            Some(value) => value.write(out),
            None => out.push_str("null"),
        }
    }
}
