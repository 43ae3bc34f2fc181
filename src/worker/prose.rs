//! The ending of a text log: whole words in its last lines, matched in the read buffer.

use super::tail::{Tail, WINDOW};
use super::verdict::{Ending, WorkerKind};
use std::io::{self, Read, Seek};

const LINES: usize = 40;
/// How far a word's meaning can reach on each side. The pieces of a long line overlap by this much.
const CONTEXT: u64 = 256;
const STRIDE: u64 = WINDOW - 2 * CONTEXT;

pub fn ending(tail: &mut Tail<impl Read + Seek>, kind: WorkerKind) -> io::Result<Ending> {
    let (mut failure, mut tokens_used, mut conclusion) = (false, false, false);
    let mut cleared = false;
    let mut end = tail.length;
    for _ in 0..LINES {
        let line = tail.line_before(end, |byte| byte == b'\n')?;
        let mut concludes = false;
        for start in line.clone().step_by(STRIDE as usize) {
            let from = start.saturating_sub(CONTEXT).max(line.start);
            let piece = tail.bytes(from..line.end.min(start + STRIDE + CONTEXT))?;
            for at in (start - from) as usize..piece.len().min((start + STRIDE - from) as usize) {
                let word = |word| whole_word(piece, at, word);
                match piece[at] {
                    b'F' if !cleared => failure |= word("FAILED").is_some_and(|sides| !counts_zero(sides)),
                    b't' if kind == WorkerKind::Codex => tokens_used |= word("tokens used").is_some(),
                    b'D' => {
                        conclusion |= word("DONE").is_some();
                        concludes |=
                            word("DONE").is_some_and(|(before, _)| before.is_empty() && from == line.start);
                    }
                    _ => {}
                }
            }
        }
        cleared |= concludes;
        end = line.start;
    }
    Ok(Ending::Prose { failure, tokens_used, conclusion })
}

/// What stands before and after a word.
type Sides<'a> = (&'a [u8], &'a [u8]);

#[inline]
fn whole_word<'a>(text: &'a [u8], at: usize, word: &str) -> Option<Sides<'a>> {
    let after = text[at..].strip_prefix(word.as_bytes())?;
    let before = trim_end(&text[..at], b"");
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    (!before.last().is_some_and(in_word) && !after.first().is_some_and(in_word)).then_some((before, after))
}

/// `0 FAILED` or `FAILED: 0`. A count after the word is its own, so `PASSED: 0 FAILED: 3` is a failure.
fn counts_zero((before, after): Sides) -> bool {
    let after = trim_start(after, b" \t");
    let labelled = after.strip_prefix(b":").or(after.strip_prefix(b"="));
    let (count, rest) = digits(trim_start(labelled.unwrap_or(after), b" \t"));
    let ends_number = match trim_start(rest, b"") {
        [b'.' | b',', next, ..] => !next.is_ascii_digit() && (rest[0] == b',' || next.is_ascii_whitespace()),
        [next, ..] => b" \t\r\n.,;|)]}".contains(next),
        [] => true,
    };
    let is_own = match trim_start(rest, b" \t").first() {
        // In `0 FAILED 9 PASSED` the 9 belongs to the next word, and in `FAILED 0 retries left` so may the 0.
        Some(next) if labelled.is_none() && next.is_ascii_alphabetic() => {
            !counts_come_first(before) && (next.is_ascii_uppercase() || count != b"0")
        }
        _ => true,
    };
    if !count.is_empty() && ends_number && is_own {
        return count == b"0";
    }
    let starts_number =
        |before| trim_end(before, b"").last().is_none_or(|byte| b" \t\r,;|([:=".contains(byte));
    trim_end(before, b" \t").strip_suffix(b"0").is_some_and(starts_number)
}

/// Whether the run of counts and capitalised words that ends here starts with a count.
fn counts_come_first(before: &[u8]) -> bool {
    let mut rest = &before[before.len().saturating_sub(CONTEXT as usize)..];
    let mut take = |is_part: fn(&u8) -> bool| {
        let text = trim_end(rest, b" \t");
        rest = &text[..text.len() - text.iter().rev().take_while(|byte| is_part(byte)).count()];
        rest.len() < text.len()
    };
    while take(u8::is_ascii_digit) {
        if !take(u8::is_ascii_uppercase) {
            return true;
        }
    }
    false
}

fn digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

fn is_colour_parameter(byte: &&u8) -> bool {
    byte.is_ascii_digit() || **byte == b';'
}

/// Takes off these blanks, and colour codes such as `ESC[1;31m`.
fn trim_start<'a>(mut text: &'a [u8], blanks: &[u8]) -> &'a [u8] {
    loop {
        text = match text {
            [first, rest @ ..] if blanks.contains(first) => rest,
            [0x1b, b'[', code @ ..] => match &code[code.iter().take_while(is_colour_parameter).count()..] {
                [b'm', rest @ ..] => rest,
                _ => return text,
            },
            _ => return text,
        }
    }
}

fn trim_end<'a>(mut text: &'a [u8], blanks: &[u8]) -> &'a [u8] {
    loop {
        text = match text {
            [rest @ .., last] if blanks.contains(last) => rest,
            [code @ .., b'm'] => {
                match &code[..code.len() - code.iter().rev().take_while(is_colour_parameter).count()] {
                    [rest @ .., 0x1b, b'['] => rest,
                    _ => return text,
                }
            }
            _ => return text,
        }
    }
}
