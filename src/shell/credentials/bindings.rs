//! The ways to give a value to a name. Prose and code have them too, so each says how far to trust the name.

use std::ops::Range;

use super::names::{Secrecy, secrecy};
use super::values::{JUDGED_LENGTH, Reach, Values, is_quoted, previous_word, tail};
use crate::shell::listed;

/// How far the value reaches, and how secret the name can make it at most.
type Trust = Option<(Reach, Secrecy)>;

const WORD: Trust = Some((Reach::Word, Secrecy::Certain));
const LINE: Trust = Some((Reach::Line, Secrecy::Certain));
const RANDOM_WORD: Trust = Some((Reach::Word, Secrecy::Possible));
const SETTERS: &str = "set env:set setx setenv Set-Item config --global -x -gx";

/// The credential given to the name. In `-d '{"token" : "a"}'` the name is closed by `"`, and `:` is the operator.
pub fn value_of(values: &Values, span: Range<usize>) -> Option<Range<usize>> {
    let (before, name, after) =
        (&values.text[..span.start], &values.text[span.clone()], &values.text[span.end..]);
    let unclosed = after.trim_start_matches(['\\', '"', '\'', ']', '}']);
    let spaced = skip_blanks(unclosed);
    let operator =
        [":-", ":=", "=>", "=", ":", ",", ">"].into_iter().find(|it| spaced.starts_with(it)).unwrap_or("");
    let joined = &spaced[operator.len()..];
    // In `NAME= command` the value is empty.
    let value = if unclosed.starts_with('=') && operator == "=" { joined } else { skip_blanks(joined) };
    let closer = &after[..after.len() - unclosed.len()];
    let is_spaced = operator.len() + value.len() < unclosed.len();
    // In code, a value without quotes is most often an expression.
    let in_code = if is_quoted(value) { WORD } else { RANDOM_WORD };
    let follows_name = |open: &str| open.ends_with(char::is_alphanumeric);
    let is_keyword_argument = before.ends_with(", ") || before.strip_suffix('(').is_some_and(follows_name);
    let is_setter = before.trim_end_matches(['"', '\'', '\\']).ends_with("Variable(");
    let trust = match operator {
        // `token == a`, `token::tests`, `PWD=/tmp`, `gcloud secrets … --secret name`
        _ if value.starts_with(['=', ':']) => None,
        _ if name == "PWD"
            && !before.ends_with(';')
            && value.trim_start_matches(['"', '\'']).starts_with('/') =>
        {
            None
        }
        _ if name == "--secret" && tail(before).contains(" secrets ") => None,
        // `$token` is being read, unless PHP or PowerShell assigns it a string.
        _ if before.ends_with('$') => {
            WORD.filter(|_| operator == "=" && closer.is_empty() && is_quoted(value))
        }
        "" if !closer.is_empty() || !is_spaced || value.starts_with(['-', '#']) => None,
        "" => after_blank(values, before, name, value),
        // `token = value`, `env["TOKEN"]=value`, `f(token=value)`
        "=" if is_spaced || !matches!(closer, "" | "]") || is_keyword_argument => in_code,
        // `-e "TOKEN=two words"`
        "=" if before.ends_with(['"', '\''])
            && matches!(previous_word(before), "-e" | "--env" | "export") =>
        {
            LINE
        }
        "=" => WORD,
        ":" if closer.is_empty() => after_colon(values, before, name, value, is_spaced),
        // `["--token", "value"]`, `set("token", "value")`
        "," if closer.is_empty() || !is_quoted(value) => None,
        "," if !name.starts_with('-') && !is_setter => RANDOM_WORD,
        // `<token>value</token>`
        ">" => RANDOM_WORD.filter(|_| before.ends_with('<') && !is_spaced),
        // `${TOKEN:-value}`
        _ if before.ends_with("${") => WORD,
        // `"token": value`, `token := "value"`, `token => value`
        _ => in_code,
    };
    let (reach, most) = trust?;
    values.secret(values.text.len() - value.len(), reach, secrecy(name)?.min(most))
}

fn after_blank(values: &Values, before: &str, name: &str, value: &str) -> Trust {
    let is_in_quotes = || values.word_end(before.len()).is_none();
    // `config set token value`. In quotes and with no `config`, a plain word is more likely part of a sentence.
    let is_plain = name.bytes().all(|byte| byte.is_ascii_lowercase()) && before.ends_with(' ');
    let is_set = listed(SETTERS, previous_word(before));
    if is_set && is_plain && !tail(before).contains("config") && is_in_quotes() {
        return RANDOM_WORD;
    }
    // SQL's `password 'value'`, but not `grep password 'file'` or `grep "password '" file`.
    let closer = |rest: &str| rest.bytes().take(JUDGED_LENGTH).find(|byte| b"'\"".contains(byte));
    let is_sql = value.strip_prefix('\'').and_then(closer) == Some(b'\'')
        && (name == "PASSWORD" || listed("password", name) && is_in_quotes());
    if name.starts_with('-') || is_set || is_sql {
        return unless_in_message(values, before);
    }
    // `password value`, and Redis's `AUTH value`.
    RANDOM_WORD.filter(|_| listed("password bearer authtoken add-authtoken", name) || name == "AUTH")
}

fn after_colon(values: &Values, before: &str, name: &str, value: &str, is_spaced: bool) -> Trust {
    let (lead, word) = (previous_word(before), value.bytes().take(JUDGED_LENGTH));
    let length = word.take_while(|byte| !b" \r\n\"'\\".contains(byte)).count();
    let (word, ends_line) =
        (value.get(..length).unwrap_or_default(), value.as_bytes().get(length) != Some(&b' '));
    if lead == "-H" || lead.starts_with("--header") || !ends_line && listed("bearer basic", word) {
        // `-H "X-Token: two words"`, and `Authorization: Bearer value` wherever it stands.
        LINE
    } else if is_quoted(value) {
        WORD
    } else if !is_spaced {
        // `X-Token:value`, but not an image's tag, as in `auth:3f2a9c1b`.
        RANDOM_WORD.filter(|_| name != "auth")
    } else if !ends_line || word.starts_with('.') {
        // YAML's `token: value` ends its line, unlike a sentence, and is no path of jq's.
        RANDOM_WORD
    } else if listed("password", name) {
        WORD
    } else {
        unless_in_message(values, before)
    }
}

/// A message may name a token or a flag as its subject, as in `fix token: refresh`.
fn unless_in_message(values: &Values, before: &str) -> Trust {
    if values.in_message(before.len()) { RANDOM_WORD } else { WORD }
}

fn skip_blanks(mut text: &str) -> &str {
    while let Some(rest) = text.strip_prefix([' ', '\t']).or_else(|| text.strip_prefix("\\\n")) {
        text = rest;
    }
    text
}
