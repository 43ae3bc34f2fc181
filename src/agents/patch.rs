//! The files and line counts of a patch, from its envelope or from the record of its result.

use crate::agents::{Counter, path};
use crate::fact::{Change, ChangeKind};
use crate::json::{Kept, Text, Value};

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const HEADERS: [(&str, ChangeKind); 3] = [
    ("Add File: ", ChangeKind::Create),
    ("Update File: ", ChangeKind::Edit),
    ("Delete File: ", ChangeKind::Delete),
];

pub fn is_envelope(text: Text) -> bool {
    text.trim_start().starts_with(BEGIN)
}

/// Codex takes `apply_patch <<EOF`, also after a `cd`, for a patch and never runs it.
/// Returns the patch, and the folder of that `cd`.
pub fn in_command(command: Text) -> Option<(Text, Option<Text>)> {
    let mut command = command.trim_start();
    let mut folder = None;
    if let Some((target, rest)) = command.after("cd ").and_then(|rest| rest.split("&&")) {
        (folder, command) = (Some(one_word(target.trim_start())?), rest.trim_start());
    }
    let arguments = command.after("apply_patch").or_else(|| command.after("applypatch"))?;
    let patch = arguments.past(BEGIN)?;
    // Only the delimiter may follow. With more, the shell runs all of it as a command.
    let after = patch.tail(4096).past_last(END).or_else(|| patch.past(END)).unwrap_or_default();
    (after.lines().skip(1).filter(|line| !line.trim_start().is_empty()).count() <= 1)
        .then_some((patch, folder))
}

fn one_word(text: Text) -> Option<Text> {
    let quoted = ["'", "\""].into_iter().find_map(|quote| text.after(quote)?.split(quote));
    let (word, rest) = quoted.or(text.split(" ")).unwrap_or((text, Text::default()));
    let is_literal = [";", "|", "\n", "$", "`"].into_iter().all(|sign| word.split(sign).is_none());
    (is_literal && rest.trim_start().is_empty()).then_some(word)
}

/// A command, with `…` for each patch that it hands to `apply_patch`: that is a file's content, even with `--raw`.
pub fn left_out(mut command: Text) -> Option<String> {
    let mut text = String::new();
    while let Some((before, patch)) =
        command.split(BEGIN).filter(|(before, _)| before.past("apply_patch").is_some())
    {
        text.extend([&before.keep(Kept::Command)?, "…"]);
        command = patch.past(END).unwrap_or_default();
    }
    let rest = command.keep(Kept::Command);
    if text.is_empty() { rest } else { Some(text + &rest.unwrap_or_default()) }
}

pub fn from_envelope(envelope: Text) -> Vec<Change> {
    let name = |line: Text| Some(line.keep(Kept::Path)?.trim().to_owned());
    let mut changes: Vec<Change> = Vec::new();
    for line in envelope.lines() {
        let Some(header) = line.after("*** ") else {
            if let Some(change) = changes.last_mut() {
                change.lines_added = change.lines_added.map(|count| count + i64::from(line.starts_with("+")));
                change.lines_removed =
                    change.lines_removed.map(|count| count + i64::from(line.starts_with("-")));
            }
            continue;
        };
        if let Some((path, kind)) =
            HEADERS.iter().find_map(|&(prefix, kind)| Some((name(header.after(prefix)?)?, kind)))
        {
            // The envelope does not hold a deleted file's lines.
            let lines_removed = (kind != ChangeKind::Delete).then_some(0);
            changes.push(Change {
                path,
                kind: Some(kind),
                lines_added: Some(0),
                lines_removed,
                moved_from: None,
            });
        } else if let (Some(path), Some(change)) =
            (header.after("Move to: ").and_then(name), changes.last_mut())
        {
            change.moved_from = Some(std::mem::replace(&mut change.path, path));
        } else if header.starts_with("End Patch") {
            break;
        }
    }
    changes
}

pub(super) fn from_result(changes: Value, counter: Counter) -> Vec<Change> {
    let change = |(file, change): (Text, Value)| {
        let [kind, content, diff, destination] =
            change.fields(["type", "content", "unified_diff", "move_path"]);
        let (kind, (lines_added, lines_removed)) = match kind.text().among(&["add", "delete"]) {
            Some("add") => (ChangeKind::Create, (counter.lines(content.text()), Some(0))),
            Some(_) => (ChangeKind::Delete, (Some(0), counter.lines(content.text()))),
            None if diff.exists() => (ChangeKind::Edit, counter.diff(diff.text().lines())),
            None => (ChangeKind::Edit, (None, None)),
        };
        let file = file.keep(Kept::Path)?;
        let (path, moved_from) = match path(destination) {
            Some(destination) => (destination, Some(file)),
            None => (file, None),
        };
        Some(Change { path, kind: Some(kind), lines_added, lines_removed, moved_from })
    };
    changes.members().filter_map(change).collect()
}
