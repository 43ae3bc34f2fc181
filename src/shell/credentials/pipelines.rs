//! The general rule: where a pipeline speaks of secrets, each random word in it is one.

use std::ops::Range;

use super::names::{labels_no_secret, speaks_of_secrets};
use super::values::{is_file, tail};
use crate::shell::cues::long_runs;
use crate::shell::lexer::{Lexer, Separator, TokenKind};
use crate::shell::run_length;

const SHORTEST_RUN: usize = 16;

pub fn random_words(text: &str, found: &mut Vec<Range<usize>>) {
    let runs = long_runs(text, SHORTEST_RUN, |byte| byte.is_ascii_alphanumeric());
    let mut ends = Lexer::new(text).filter(|token| token.depth == 0).filter_map(|token| {
        let is_end = matches!(token.kind, TokenKind::Separator(end) if end != Separator::Pipe && end != Separator::Parenthesis);
        (is_end && !tail(&text[..token.span.start]).trim_end().ends_with('|')).then_some(token.span.end)
    });
    let (mut pipeline, mut is_telling, mut judged) = (0..0, None, 0);
    for run in runs.filter(|run| is_random(&text[run.clone()])) {
        while pipeline.end <= run.start {
            (pipeline, is_telling) = (pipeline.end..ends.next().unwrap_or(text.len()), None);
        }
        let typed = &text[pipeline.clone()];
        let is_commit = run.len() == 40 && typed.trim_start().starts_with("git ");
        if run.start >= judged && !is_commit && *is_telling.get_or_insert_with(|| speaks_of_secrets(typed)) {
            let in_word = |byte: u8| !b" \t\r\n\"'`=,:;|&?()<>[]{}".contains(&byte);
            let start = run.start - text[..run.start].bytes().rev().take_while(|&byte| in_word(byte)).count();
            judged = run.end + run_length(&text.as_bytes()[run.end..], in_word);
            found.extend(secret_in(text, start..judged, run));
        }
    }
}

/// The word, unless it is a path or is labelled as something else.
fn secret_in(text: &str, word: Range<usize>, run: Range<usize>) -> Option<Range<usize>> {
    let (before, typed) = (tail(&text[..word.start]), &text[word.clone()]);
    if typed.starts_with("s/") || typed.starts_with("//") && typed.contains("hook") {
        // What `sed` puts in, or the end of a webhook's address.
        return Some(run.start..word.end);
    }
    let is_base64 = !typed.contains('.') && typed.contains(char::is_uppercase) && is_random(typed);
    let is_path = typed.contains('/') && !is_base64 || typed.starts_with('\\') && before.ends_with(':');
    let padding = run_length(&text.as_bytes()[word.end..], |byte| byte == b'=');
    (!is_path && !is_file(typed) && !labels_no_secret(before)).then_some(word.start..word.end + padding)
}

/// Whether it changes between digit, capital and small letter at least once in four characters.
/// Capital to small does not count, since that is how words are written.
fn is_random(run: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes = |pair: &&[u8]| {
        class(pair[0]) != class(pair[1]) && !(pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase())
    };
    4 * run.as_bytes().windows(2).filter(changes).count() >= run.len()
}
