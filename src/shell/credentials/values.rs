//! Where a value ends, and whether it can be a credential.

use std::cell::OnceCell;
use std::ops::Range;

use super::names::{Secrecy, is_name_byte};
use crate::shell::lexer::{Lexer, TokenKind};
use crate::shell::{listed, run_length};

/// A value is judged by this many bytes, so that values inside values cost linear time.
pub const JUDGED_LENGTH: usize = 200;

const SCHEMES: &str = "bearer basic token bot digest apikey negotiate";
/// Switches, types, reports on a variable, and the prose that follows a flag's name in a sentence.
const NOT_SECRETS: &str = "0 1 true false yes no on off none null nil undefined str string bool int lambda await \
    ok set unset not not_set notset absent missing empty required stdin flag option and or to is in for when";
const MESSAGE_FLAGS: &str = "-m -am -qm --message --title --body";
const FILE_EXTENSIONS: &str =
    "pem key crt pub p8 p12 pfx jks json yaml yml toml txt env gpg jar csv log png pdf gz zip";

/// How far a value reaches if it has no quotes of its own and lies in quoted text.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Word,
    Line,
}

pub struct Values<'a> {
    pub text: &'a str,
    /// For each shell word, in order: the part before any quoting, and its end.
    words: OnceCell<Vec<(Range<usize>, usize)>>,
}

impl<'a> Values<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, words: OnceCell::new() }
    }

    /// The last shell word that starts by `at`.
    fn word(&self, at: usize) -> Option<&(Range<usize>, usize)> {
        let words = self.words.get_or_init(|| {
            let words = Lexer::new(self.text).filter_map(|token| match token.kind {
                TokenKind::Word { bare_end, .. } => Some((token.span.start..bare_end, token.span.end)),
                _ => None,
            });
            let mut words: Vec<_> = words.collect();
            words.sort_unstable_by_key(|(bare, _)| bare.start);
            words
        });
        words[..words.partition_point(|(bare, _)| bare.start <= at)].last()
    }

    /// The end of the shell word around `at`, unless `at` lies in quoted text or in no word.
    pub fn word_end(&self, at: usize) -> Option<usize> {
        self.word(at).filter(|(bare, _)| at <= bare.end).map(|&(_, end)| end)
    }

    /// Judged by the nearest quote, so that it holds inside a quoted script too.
    pub fn in_single_quotes(&self, at: usize) -> bool {
        tail(&self.text[..at]).bytes().rfind(|byte| b"'\"".contains(byte)) == Some(b'\'')
            && self.word_end(at).is_none()
    }

    /// Whether `at` lies in prose, such as a commit's message.
    pub fn in_message(&self, at: usize) -> bool {
        self.word(at).is_some_and(|(bare, end)| {
            (bare.end..*end).contains(&at) && listed(MESSAGE_FLAGS, previous_word(&self.text[..bare.start]))
        })
    }

    /// The value that starts at `at`, less its quotes and any scheme such as `Bearer`, if it is a credential.
    pub fn secret(&self, at: usize, reach: Reach, secrecy: Secrecy) -> Option<Range<usize>> {
        let (Range { start: at, end: limit }, reach) =
            self.default_of(at).map_or((at..self.text.len(), reach), |default| (default, Reach::Word));
        let head = self.extent(at, reach, limit.min(at + JUDGED_LENGTH));
        // The limit may cut a character.
        let mut value = head.clone().rev().find_map(|last| self.text.get(head.start..=last))?;
        let mut start = head.start;
        let (scheme, rest) = value.split_once(' ').unwrap_or((value, ""));
        if listed(SCHEMES, scheme) && (reach == Reach::Line || scheme.len() < value.len()) {
            (start, value) = (start + value.len() - rest.len(), rest);
        }
        if let Some(password) = value.strip_prefix("pass:") {
            (start, value) = (start + "pass:".len(), password);
        }
        // In a quoted script, `$name` is still a variable.
        let is_literal = self.in_single_quotes(head.start) && (head.start > at || looks_random(value));
        let is_code = head.start == at && matches!(self.text.as_bytes().get(head.end), Some(b'(' | b'['));
        let is_secret = (!is_code || looks_random(value))
            && !is_reference(value, is_literal)
            && !is_harmless(value)
            && (secrecy == Secrecy::Certain || (looks_random(value) && !value.contains("://")));
        is_secret.then(|| start..self.extent(at, reach, limit).end)
    }

    /// The default, if the value at `at` is `${NAME:-default}`.
    fn default_of(&self, at: usize) -> Option<Range<usize>> {
        let name = self.text[at..].trim_start_matches(['\\', '"']).strip_prefix("${")?;
        let default = name[run_length(name.as_bytes(), is_name_byte)..].strip_prefix(":-")?;
        let start = self.text.len() - default.len();
        let length = default.bytes().take(JUDGED_LENGTH).position(|byte| byte == b'}');
        Some(start..start + length.unwrap_or(default.len()))
    }

    /// Looks no further than `limit`.
    pub fn extent(&self, at: usize, reach: Reach, limit: usize) -> Range<usize> {
        let bytes = &self.text.as_bytes()[at..limit];
        let word_length = self.word_end(at).map(|end| end.min(limit) - at);
        let quoted = quoted_part(bytes);
        let part = match (word_length, quoted) {
            (Some(length), Some(part)) if part.end < length && length <= part.end + part.start => part,
            (Some(length), Some(part)) if part.end == length => part,
            // In JSON that the shell sees bare, the word runs on past the value.
            (Some(_), Some(part)) if matches!(bytes.get(part.end + part.start), Some(b',' | b'}')) => part,
            (Some(length), _) => 0..length,
            // This quote closes the text around the name, as in `grep "token=" file`.
            (None, Some(part)) if bytes.get(part.start).is_none_or(|byte| b" \t\r\n),;|".contains(byte)) => {
                0..0
            }
            (None, Some(part)) => part,
            (None, None) => 0..unquoted_length(bytes, reach),
        };
        at + part.start..at + part.end
    }
}

/// The inside of a leading string. Its quotes may be escaped, as in `\"text\"`.
fn quoted_part(bytes: &[u8]) -> Option<Range<usize>> {
    // The ways to write a single quote inside single quotes.
    for quote in [&b"'\\''"[..], b"'\"'\"'"] {
        if let Some(inside) = bytes.strip_prefix(quote).filter(|inside| !inside.starts_with(b"'")) {
            return Some(quote.len()..quote.len() + run_length(inside, |byte| byte != b'\''));
        }
    }
    let escapes = run_length(bytes, |byte| byte == b'\\');
    let quote = *bytes.get(escapes).filter(|byte| matches!(byte, b'"' | b'\''))?;
    let mut backslashes = 0;
    for (at, &byte) in bytes.iter().enumerate().skip(escapes + 1) {
        if byte == quote && backslashes % (2 * escapes + 2) <= escapes {
            return Some(escapes + 1..at - backslashes.min(escapes));
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    Some(escapes + 1..bytes.len())
}

fn unquoted_length(bytes: &[u8], reach: Reach) -> usize {
    let ends = |at: usize| match bytes[at] {
        b'"' | b'\'' | b'`' | b'\r' | b'\n' => true,
        b'}' if at == 0 => true,
        b'\\' => bytes.get(at + 1).is_none_or(|next| b"\"'\\|nrt\r\n".contains(next) || at == 0),
        _ if reach == Reach::Line => false,
        b' ' | b'\t' | b';' | b'|' | b'(' | b')' | b'[' | b'<' | b'>' => true,
        // These part the fields of a query or a list, but may also be inside a password.
        b'&' | b',' | b'}' | b']' => {
            let field =
                run_length(&bytes[at + 1..], |byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
            field == 0 || matches!(bytes.get(at + 1 + field), Some(b'=' | b':' | b'['))
        }
        _ => false,
    };
    (0..bytes.len()).find(|&at| ends(at)).unwrap_or(bytes.len())
}

/// Whether the value only stands for a secret: an expansion, a template's blank or a pattern.
/// Where `$` is literal, only a name in capitals is taken for a variable.
pub fn is_reference(value: &str, is_literal: bool) -> bool {
    let refers = |value: &str| match value.trim_start_matches(['"', '\\']).as_bytes() {
        [b'\'', b'$', ..] | [b'\'', b'"', b'$', ..] | [b'$', b'{' | b'('] | [b'$', b'{' | b'(', _, ..] => {
            true
        }
        [b'$', b'\'', ..] => false,
        [b'$', name @ ..] => {
            !is_literal || name.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_')
        }
        [b'`', ..] | [b'.', b'*' | b'+', ..] | [b'%', b's'] | [b'%', .., b'%'] | [b'<', .., b'>'] => true,
        [b'{', inner @ ..] => !inner.contains(&b':') && (inner.ends_with(b"}") || inner.starts_with(b"{")),
        _ => false,
    };
    refers(value)
        || value.split("; ").all(|pair| pair.split_once(['=', ':']).is_some_and(|(_, value)| refers(value)))
}

fn is_harmless(value: &str) -> bool {
    // `docker build --secret id=…` and `db-password:latest` name a secret.
    is_file(value)
        || value.starts_with("id=")
        || value.ends_with(":latest")
        || listed(NOT_SECRETS, value)
        || !value.chars().any(char::is_alphanumeric)
}

pub fn is_file(value: &str) -> bool {
    ["./", "../", "~/", ".\\", "env:", "file:"].iter().any(|start| value.starts_with(start))
        || (value.starts_with('/') && !looks_random(value))
        || value.rsplit_once('.').is_some_and(|(_, extension)| listed(FILE_EXTENSIONS, extension))
}

pub fn is_quoted(value: &str) -> bool {
    value.trim_start_matches('\\').starts_with(['"', '\''])
}

/// Whether some stretch of the text is unlike a word: letters with digits, or capitals all through it.
pub fn looks_random(text: &str) -> bool {
    text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()).filter(|run| run.len() >= 8).any(|run| {
        let count = |test: fn(&u8) -> bool| run.iter().filter(|byte| test(byte)).count();
        let (digits, capitals) = (count(u8::is_ascii_digit), count(u8::is_ascii_uppercase));
        (1..run.len()).contains(&digits) || (run.len() / 4 + 1..run.len()).contains(&capitals)
    })
}

/// The end of the text, no longer than what is judged.
pub fn tail(text: &str) -> &str {
    (text.len().saturating_sub(JUDGED_LENGTH)..).find_map(|start| text.get(start..)).unwrap_or(text)
}

/// The word before the one that `before` ends in, or an option attached to it by a quote.
pub fn previous_word(before: &str) -> &str {
    let near = tail(before);
    let lead = near.rfind([' ', '"', '\'']).map_or("", |at| near[..at].trim_end_matches([' ', '\\']));
    lead.rsplit([' ', '\n']).next().unwrap_or(lead)
}
