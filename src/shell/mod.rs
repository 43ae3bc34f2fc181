//! What a command's text says: its credentials, the files it reads and the repositories it clones.

mod clones;
mod commands;
mod credentials;
mod cues;
mod heredocs;
mod lexer;
mod prose;
mod quoting;
mod reads;
mod scripts;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

pub use clones::cloned_repos;
pub use reads::{files_read, files_read_on_windows};
pub use scripts::{is_script_flag, is_shell};

/// The command with `…` for each here-document's body, `***` for each recognisable credential, and only the
/// first words of long quoted text.
pub fn mask(command: &str) -> Cow<'_, str> {
    let text = replace(command.into(), heredocs::bodies(command), "…");
    let secrets = credentials::find(&text);
    let text = replace(text, secrets, "***");
    let cuts = prose::cuts(&text);
    replace(text, cuts, " …")
}

/// Spans that overlap are replaced as one.
fn replace<'a>(text: Cow<'a, str>, mut spans: Vec<Range<usize>>, mark: &str) -> Cow<'a, str> {
    if spans.is_empty() {
        return text;
    }
    spans.sort_unstable_by_key(|span| span.start);
    let (mut shown, mut done) = (String::new(), 0);
    for span in spans {
        if span.start >= done {
            shown.push_str(&text[done..span.start]);
            shown.push_str(mark);
        }
        done = done.max(span.end);
    }
    (shown + &text[done..]).into()
}

/// The length of the longest prefix whose bytes all pass the test.
fn run_length(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|&byte| !test(byte)).unwrap_or(bytes.len())
}

/// Whether `word` is in a table of words parted by spaces, in any case.
fn listed(table: &str, word: &str) -> bool {
    table.as_bytes().split(|&byte| byte == b' ').any(|entry| entry.eq_ignore_ascii_case(word.as_bytes()))
}
