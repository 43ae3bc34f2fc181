//! The ways to give a value to a name. Prose and code have them too, so each says how far to trust the name.

use std::ops::Range;

use super::names::{Secrecy, secrecy};
use super::values::{JUDGED_LENGTH, Reach, Values, previous_word};
use crate::shell::listed;

enum Trust {
    /// The value is as secret as the name says.
    Name(Reach),
    /// It is secret only if it also looks random.
    Randomness(Reach),
}

const WORD: Option<Trust> = Some(Trust::Name(Reach::Word));
const LINE: Option<Trust> = Some(Trust::Name(Reach::Line));
const RANDOM_WORD: Option<Trust> = Some(Trust::Randomness(Reach::Word));
const RANDOM_LINE: Option<Trust> = Some(Trust::Randomness(Reach::Line));

/// A name and what stands around it. In `-d '{"token" : "a"}'` the closer is `"` and the operator `:`.
struct Binding<'a> {
    values: &'a Values<'a>,
    before: &'a str,
    name: &'a str,
    closer: &'a str,
    operator: &'a str,
    /// Blanks stand between the closer and the value.
    is_spaced: bool,
    /// With the rest of the text.
    value: &'a str,
}

/// The credential given to the name.
pub fn value_of(values: &Values, name: Range<usize>) -> Option<Range<usize>> {
    let binding = Binding::new(values, name);
    let (reach, secrecy) = match binding.trust()? {
        Trust::Name(reach) => (reach, secrecy(binding.name)?),
        Trust::Randomness(reach) => (reach, secrecy(binding.name).and(Some(Secrecy::Possible))?),
    };
    values.secret(values.text.len() - binding.value.len(), reach, secrecy)
}

impl<'a> Binding<'a> {
    fn new(values: &'a Values, name: Range<usize>) -> Self {
        let (before, after) = (&values.text[..name.start], &values.text[name.end..]);
        let unclosed = after.trim_start_matches(['\\', '"', '\'', ']']);
        let spaced = skip_blanks(unclosed);
        let (operator, joined) = spaced.split_at(match spaced.as_bytes() {
            [b':', b'-' | b'=', ..] | [b'=', b'>', ..] => 2,
            [b'=' | b':' | b',', ..] => 1,
            _ => 0,
        });
        // In `NAME= command` the value is empty.
        let value = if unclosed.starts_with('=') && operator == "=" { joined } else { skip_blanks(joined) };
        let closer = &after[..after.len() - unclosed.len()];
        let is_spaced = operator.len() + value.len() < unclosed.len();
        Self { values, before, name: &values.text[name], closer, operator, is_spaced, value }
    }

    fn trust(&self) -> Option<Trust> {
        let is_working_directory = self.name == "PWD"
            && !self.before.ends_with(';')
            && self.value.trim_start_matches(['"', '\'']).starts_with('/');
        // `token == a`, `token::tests`, `PWD=/tmp`
        if self.value.starts_with(['=', ':']) || is_working_directory {
            return None;
        }
        // `$token` is being read, unless PHP or PowerShell assigns it a string.
        if self.before.ends_with('$') {
            return WORD.filter(|_| self.operator == "=" && self.closer.is_empty() && self.is_quoted());
        }
        match self.operator {
            "" => self.after_blank(),
            "=" => self.after_equals(),
            ":" => self.after_colon(),
            "," => self.after_comma(),
            // `${TOKEN:-value}`
            _ if self.before.ends_with("${") => WORD,
            // `token := "value"`, `token => value`
            _ => self.in_code(),
        }
    }

    fn after_blank(&self) -> Option<Trust> {
        if !self.closer.is_empty() || !self.is_spaced || self.value.starts_with(['-', '#']) {
            return None;
        }
        // `--token value`
        if self.name.starts_with('-') {
            return self.unless_in_message();
        }
        // `config set token value`. In quotes and with no `config`, a plain word is more likely part of a sentence.
        if listed("set env:set setx setenv config --global -x -gx", previous_word(self.before)) {
            let is_plain = self.name.bytes().all(|byte| byte.is_ascii_lowercase())
                && self.before.ends_with(' ')
                && !["config set ", "configure set "].iter().any(|lead| self.before.ends_with(lead));
            return if is_plain && self.is_in_quotes() { RANDOM_WORD } else { self.unless_in_message() };
        }
        // SQL's `password 'value'`, but not `grep password 'file'` or `grep "password '" file`.
        let is_sql =
            self.name == "PASSWORD" || (self.name.eq_ignore_ascii_case("password") && self.is_in_quotes());
        let literal = self.value.strip_prefix('\'').map(|rest| rest.bytes().take(JUDGED_LENGTH));
        if is_sql && literal.is_some_and(|mut rest| rest.find(|byte| b"'\"".contains(byte)) == Some(b'\'')) {
            return self.unless_in_message();
        }
        // `password value`, and Redis's `AUTH value`.
        RANDOM_WORD.filter(|_| listed("password bearer authtoken", self.name) || self.name == "AUTH")
    }

    fn after_equals(&self) -> Option<Trust> {
        // `token = value`, `env["TOKEN"]=value`, `f(token=value)`
        if self.is_spaced || !matches!(self.closer, "" | "]") || is_keyword_argument(self.before) {
            return self.in_code();
        }
        // `-e "TOKEN=two words"`
        if self.before.ends_with(['"', '\''])
            && matches!(previous_word(self.before), "-e" | "--env" | "export")
        {
            return LINE;
        }
        // `TOKEN=value`, `user[token]=value`
        WORD
    }

    fn after_colon(&self) -> Option<Trust> {
        // `"token": value`
        if !self.closer.is_empty() {
            return self.in_code();
        }
        // `-H "X-Token: two words"`
        let lead = previous_word(self.before);
        if lead == "-H" || lead.starts_with("--header") {
            return LINE;
        }
        // `token: "value"`
        if self.is_quoted() {
            return WORD;
        }
        // `Authorization: Bearer value`, wherever it stands.
        if listed("authorization proxy-authorization cookie", self.name) {
            let has_scheme = ["Bearer ", "bearer ", "Basic ", "basic "]
                .iter()
                .any(|scheme| self.value.starts_with(scheme));
            return if has_scheme { LINE } else { RANDOM_LINE };
        }
        let bytes = self.value.bytes().take(JUDGED_LENGTH);
        let word = &self.value.as_bytes()[..bytes.take_while(|byte| !b" \r\n\"'\\".contains(byte)).count()];
        // `X-Token:value`, but not an image's tag, as in `auth:3f2a9c1b`.
        if !self.is_spaced {
            let has_capital =
                self.name.bytes().chain(word.iter().copied()).any(|byte| byte.is_ascii_uppercase());
            let is_header = has_capital || self.name.starts_with("x-") || self.name.ends_with("-key");
            return RANDOM_WORD.filter(|_| is_header || secrecy(self.name) == Some(Secrecy::Certain));
        }
        // YAML's `token: value` ends its line, unlike a sentence, and is no path of jq's.
        let ends_line = self.value.as_bytes().get(word.len()) != Some(&b' ');
        match ends_line && !word.starts_with(b".") {
            // A message may name a token or a key as its subject, as in `fix token: refresh`.
            true if self.name.eq_ignore_ascii_case("password") => WORD,
            true => self.unless_in_message(),
            false => RANDOM_WORD,
        }
    }

    /// `["--token", "value"]`, `set("token", "value")`
    fn after_comma(&self) -> Option<Trust> {
        let trust = if self.name.starts_with('-') { WORD } else { RANDOM_WORD };
        trust.filter(|_| !self.closer.is_empty() && self.is_quoted())
    }

    /// In code, a value without quotes is most often an expression.
    fn in_code(&self) -> Option<Trust> {
        if self.is_quoted() { WORD } else { RANDOM_WORD }
    }

    fn unless_in_message(&self) -> Option<Trust> {
        if self.values.in_message(self.before.len()) { RANDOM_WORD } else { WORD }
    }

    fn is_quoted(&self) -> bool {
        self.value.trim_start_matches('\\').starts_with(['"', '\''])
    }

    fn is_in_quotes(&self) -> bool {
        self.values.word_end(self.before.len()).is_none()
    }
}

/// Whether a name after this text is in a call, as in `f(token=token)`.
fn is_keyword_argument(before: &str) -> bool {
    matches!(before.as_bytes(), [.., b',', b' '] | [.., b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z', b'('])
}

fn skip_blanks(mut text: &str) -> &str {
    while let Some(rest) = text.strip_prefix([' ', '\t']).or_else(|| text.strip_prefix("\\\n")) {
        text = rest;
    }
    text
}
