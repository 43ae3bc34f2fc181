//! The files that a command certainly reads for display. In doubt, there are none.

use super::commands::{Word, for_each_command};
use super::lexer::Separator;
use super::{listed, run_length};
use crate::base::paths::LONGEST_DIRECTORY;

/// A program, its option letters that stand alone, and those that take a value.
type Reader = (&'static str, &'static str, &'static str);

const READERS: [Reader; 9] = [
    ("cat", "AbeEnstTuv", ""),
    ("sed", "nEr", "e"),
    ("head", "qv0123456789", "nc"),
    ("tail", "qvfFr0123456789", "nc"),
    ("nl", "p", "bdfhilnsvw"),
    ("tac", "", ""),
    ("bat", "Anp", "lr"),
    ("less", "FNRSX", ""),
    ("more", "", ""),
];

/// Paths are as typed, less their quoting, and after the directory of any `cd` before them.
pub fn files_read(command: &str) -> Vec<String> {
    let mut files = Vec::new();
    if !may_read(command.as_bytes()) {
        return files;
    }
    let mut directory = Some(String::new());
    let (mut before, mut conditional, mut lost, mut pipeline_start) = (Separator::Sequence, false, false, 0);
    for_each_command(command, |command| {
        lost |= command.depth == 0 && command.end == Separator::Parenthesis;
        let Some((program, arguments)) = command.words.split_first().filter(|_| command.depth == 0 && !lost)
        else {
            return;
        };
        if before != Separator::Pipe {
            pipeline_start = files.len();
        }
        let in_subshell =
            before == Separator::Pipe || matches!(command.end, Separator::Pipe | Separator::Background);
        match (program.typed, arguments) {
            ("if" | "for" | "while" | "until" | "case" | "select" | "function" | "{", _) => lost = true,
            ("exit" | "return" | "exec", _) => lost = !conditional,
            ("test" | "[" | "[[" | "false" | "!", _) => conditional = true,
            ("cd" | "pushd", [target])
                if !conditional && !in_subshell && !target.typed.starts_with(['-', '+']) =>
            {
                directory =
                    resolve(directory.as_deref(), target).filter(|path| path.len() <= LONGEST_DIRECTORY);
            }
            ("cd" | "pushd" | "popd" | "eval", _) => directory = None,
            (name, _) if !conditional && before != Separator::Pipe => {
                let reader = READERS.iter().find(|reader| reader.0 == name);
                let found = |word: &Word| files.extend(resolve(directory.as_deref(), word));
                if reader.and_then(|reader| operands(reader, arguments, found)).is_none() {
                    files.truncate(pipeline_start);
                }
            }
            _ => {}
        }
        if command.redirected {
            files.truncate(pipeline_start);
        }
        before = command.end;
        conditional =
            before == Separator::Or || (conditional && matches!(before, Separator::And | Separator::Pipe));
    });
    files
}

/// Spares most commands the lexer: a reader has to come first in the text or in a list.
fn may_read(text: &[u8]) -> bool {
    let ends_command = |byte: u8| matches!(byte, b';' | b'&' | b'\n');
    let reads = |at: usize| {
        let rest = &text[at + run_length(&text[at..], |byte| byte == b' ')..];
        let name = &rest[..run_length(rest, |byte| byte.is_ascii_lowercase())];
        READERS.iter().any(|reader| reader.0.as_bytes() == name)
    };
    // A fold has no early exit, so it compiles to vector instructions that pass over a whole block.
    let block_reads = |(index, block): (usize, &[u8])| {
        block.iter().fold(false, |found, &byte| found | ends_command(byte))
            && (0..block.len()).any(|at| ends_command(block[at]) && reads(index * 32 + at + 1))
    };
    reads(0) || text.chunks(32).enumerate().any(block_reads)
}

/// Hands out the file arguments. `None` takes them back: an option is unknown, or `sed` does more than print.
fn operands(
    &(program, alone, valued): &Reader,
    arguments: &[Word],
    mut found: impl FnMut(&Word),
) -> Option<()> {
    let (mut needs_script, mut quiet, mut options_ended) = (program == "sed", program != "sed", false);
    let prints =
        |script: &str| script.trim_end_matches([';', '}', 'q', ' ', '\n']).ends_with('p').then_some(());
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        let text = word.text();
        match text.strip_prefix(['-', '+']).filter(|_| !options_ended) {
            Some("-") => options_ended = true,
            Some("-lines" | "-bytes") => _ = words.next()?,
            Some(long) if long.starts_with('-') => {
                listed("-lines -bytes -number -style", long.split('=').next()?).then_some(())?;
            }
            Some(letters) => {
                quiet |= letters.contains('n');
                let rest = letters.trim_start_matches(|letter| alone.contains(letter));
                if !rest.is_empty() {
                    let attached = rest.strip_prefix(|letter| valued.contains(letter))?;
                    let value = if attached.is_empty() { words.next()?.text() } else { attached.into() };
                    if program == "sed" {
                        prints(&value)?;
                        needs_script = false;
                    }
                }
            }
            None if std::mem::take(&mut needs_script) => prints(&text)?,
            None if text.starts_with("/dev/") => {}
            None => found(word),
        }
    }
    quiet.then_some(())
}

/// `directory` is empty before any `cd`, and `None` after one that cannot be followed.
fn resolve(directory: Option<&str>, word: &Word) -> Option<String> {
    let path = word.text();
    // To a POSIX shell the backslashes of a bare Windows path are escapes, so its meaning depends on the shell.
    let is_ambiguous = word.typed.contains('\\') && !path.contains(['\\', ' ', '(', '[', '\'']);
    if word.expands || path.is_empty() || path == "-" || is_ambiguous {
        return None;
    }
    let is_absolute = matches!(path.as_bytes(), [b'/', ..] | [_, b':', b'/' | b'\\', ..]);
    Some(match if is_absolute { "" } else { directory? } {
        "" => path.into_owned(),
        directory => [directory.trim_end_matches('/'), "/", &path].concat(),
    })
}
