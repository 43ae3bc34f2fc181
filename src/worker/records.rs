//! The ending of a log of JSON lines: `codex exec --json`, or `claude -p` with a JSON output format.

use super::tail::{Tail, WINDOW};
use super::verdict::{ClaudeResult, Ending, Turn, WorkerKind};
use crate::json::{Piece, Scanner, Value, ends_line};
use std::io::{self, Read, Seek};
use std::ops::Range;

/// A log's kind is told from this much at each end, so that a long text log is not read whole.
const SAMPLE: u64 = 1024 * 1024;

pub fn codex(tail: &mut Tail<impl Read + Seek>) -> io::Result<Ending> {
    let (mut started, mut error) = (false, false);
    let last_turn = last(tail, 0..tail.length, |record, in_array| {
        let name = Some(record).filter(|_| !in_array)?.get("type").text();
        started |= name.is("turn.started");
        error |= name.is("error");
        let ends = [("turn.completed", Turn::Completed), ("turn.failed", Turn::Failed)];
        ends.into_iter().find_map(|(end, turn)| name.is(end).then_some(turn))
    })?;
    Ok(Ending::Codex { last_turn, started, error })
}

pub fn claude(tail: &mut Tail<impl Read + Seek>) -> io::Result<Ending> {
    let result = last(tail, 0..tail.length, |record, _| {
        record.get("type").text().is("result").then(|| {
            let [is_error, denials] = record.fields(["is_error", "permission_denials"]);
            ClaudeResult { is_error: is_error.is_true(), denied: denials.items().count() }
        })
    });
    result.map(Ending::Claude)
}

/// Only records that are plainly an agent's count: many programs print a `type` of `error` or `result`.
pub fn recognise(tail: &mut Tail<impl Read + Seek>) -> io::Result<WorkerKind> {
    let writer = |record: Value, in_array: bool| {
        let [name, is_error, session] = record.fields(["type", "is_error", "session_id"]);
        let name = name.text();
        let is_claude = name.is("result") && is_error.exists()
            || name.among(&["system", "assistant", "user"]).is_some() && session.exists();
        let is_codex =
            !in_array && name.starts_with_any(&["thread.started", "turn.", "item.started", "item.completed"]);
        is_claude.then_some(WorkerKind::ClaudeJson).or(is_codex.then_some(WorkerKind::CodexJson))
    };
    let end = tail.length.saturating_sub(SAMPLE)..tail.length;
    let start = 0..SAMPLE.min(end.start);
    match last(tail, end, writer)? {
        Some(kind) => Ok(kind),
        None => Ok(last(tail, start, writer)?.unwrap_or(WorkerKind::Other)),
    }
}

/// The last answer that `read` gives for a record, going back through the lines that end in `part`.
/// It is also told whether the record is an item of an array, as `claude --verbose` prints them.
fn last<T>(
    tail: &mut Tail<impl Read + Seek>,
    mut part: Range<u64>,
    mut read: impl FnMut(Value, bool) -> Option<T>,
) -> io::Result<Option<T>> {
    let mut scanner = Scanner::default();
    let mut answer = |bytes: &[u8], in_array| {
        // An object that follows damage may be quoted or nested, so it is no event.
        let (mut found, mut intact) = (None, true);
        scanner.split(bytes, true, &mut |piece, _| match piece {
            Piece::Record(record) if intact => found = read(*record, in_array).or(found.take()),
            _ => intact = false,
        });
        found
    };
    let mut found = None;
    while found.is_none() && !part.is_empty() {
        let mut line = tail.line_before(part.end, ends_line)?;
        part.end = line.start;
        if line.end - line.start == 1 {
            // A crash can leave gigabytes of NULs, so a run of empty lines is passed in one step.
            part.end = tail.line_before(line.end, |byte| !ends_line(byte))?.start;
            continue;
        }
        let head = tail.bytes(line.start..line.end.min(line.start + WINDOW))?;
        match head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start() {
            [b'{', ..] => found = answer(tail.record(line)?, false),
            [b'[', items @ ..] if items.trim_ascii_start().starts_with(b"{") => {
                let mut follower = b']';
                while found.is_none()
                    && let Some(item) = object_before(tail, line.clone(), follower)?
                {
                    (line.end, follower) = (item.start, b',');
                    found = answer(tail.record(item)?, true);
                }
            }
            _ => {}
        }
    }
    Ok(found)
}

/// The object that, with the sign `follower` after it, ends this part of a line.
/// An array holds a whole run, so it is read from its end and never as one record.
fn object_before(
    tail: &mut Tail<impl Read + Seek>,
    part: Range<u64>,
    follower: u8,
) -> io::Result<Option<Range<u64>>> {
    let mut places = part.rev();
    let mut end = 0;
    for wanted in [follower, b'}'] {
        loop {
            let Some(at) = places.next() else { return Ok(None) };
            end = at + 1;
            match tail.bytes(at..end)?[0] {
                byte if byte == wanted => break,
                byte if byte == 0 || byte.is_ascii_whitespace() => {}
                _ => return Ok(None),
            }
        }
    }
    let (mut depth, mut in_string) = (1_u64, false);
    for at in places {
        match tail.bytes(at.saturating_sub(1)..at + 1)? {
            // Seen from behind, a string's opening quote is its first with no backslash before it.
            [b'\\', b'"'] if in_string => {}
            [.., b'"'] => in_string = !in_string,
            _ if in_string => {}
            [.., b'}'] => depth += 1,
            [.., b'{'] if depth == 1 => return Ok(Some(at..end)),
            [.., b'{'] => depth -= 1,
            _ => {}
        }
    }
    Ok(None)
}
