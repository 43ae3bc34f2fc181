//! The files and line counts of a patch, from its envelope or from the record of its result.

mod in_shell;

pub use in_shell::{PROGRAMS, in_command, left_out, words_left_out};

use crate::agents::Counter;
use crate::json::{Kept, Text, Value};
use crate::model::fact::{Change, ChangeKind};

/// What starts each line of a patch that is not a file's.
const MARK: &str = "*** ";
const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const ESCAPED_NEWLINE: &str = r"\n";
const HEADERS: [(&str, ChangeKind); 3] = [
    ("Add File: ", ChangeKind::Create),
    ("Update File: ", ChangeKind::Edit),
    ("Delete File: ", ChangeKind::Delete),
];

pub fn is_envelope(text: Text) -> bool {
    text.trim_start().starts_with(BEGIN)
}

pub(super) fn from_envelope(envelope: Text, counter: Counter) -> Vec<Change> {
    let name = |line: Text| Some(file_name(line)?.trim().to_owned());
    let mut changes: Vec<Change> = Vec::new();
    let mut next = envelope.after(MARK).or_else(|| Some(envelope.split_at_line(MARK)?.1));
    while let Some(rest) = next.filter(|rest| !rest.starts_with("End Patch")) {
        let section;
        (section, next) =
            rest.split_at_line(MARK).map_or((rest, None), |(section, next)| (section, Some(next)));
        let (header, body) = section.split("\n").unwrap_or((section, Text::default()));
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
        }
        let Some(change) = changes.last_mut() else { continue };
        if let Some(path) = header.after("Move to: ").and_then(name) {
            change.moved_from = Some(std::mem::replace(&mut change.path, path));
        }
        let (added, removed) = counter.diff(body.lines());
        let sum = |count: Option<i64>, more: Option<i64>| Some(count? + more?);
        change.lines_added = sum(change.lines_added, added);
        change.lines_removed = sum(change.lines_removed, removed);
    }
    changes
}

/// Where a model has escaped its newlines twice, the file's lines are part of its name, and become `…`.
/// A Windows path can hold `\n` too, so it takes the start of a patch's line to show that.
fn file_name(name: Text) -> Option<String> {
    let mut lines = std::iter::successors(name.past(ESCAPED_NEWLINE), |rest| rest.past(ESCAPED_NEWLINE));
    if lines.any(|line| line.starts_with_any(&["+", "@@", MARK, " "])) {
        return Some(name.before(ESCAPED_NEWLINE).keep(Kept::Path)? + "…");
    }
    name.keep(Kept::Path)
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
        let file = file_name(file)?;
        let (path, moved_from) = match file_name(destination.text()) {
            Some(destination) => (destination, Some(file)),
            None => (file, None),
        };
        Some(Change { path, kind: Some(kind), lines_added, lines_removed, moved_from })
    };
    changes.members().filter_map(change).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Braces stand for the markers.
    pub fn spelled(short: &str) -> String {
        short.replace('{', BEGIN).replace('}', END)
    }

    #[test]
    fn an_envelope_gives_its_files_and_none_of_their_lines() {
        for (envelope, wanted) in [
            ("{\n*** Add File: a\n+*** Add File: b\n+\n}\n*** Add File: c", "a +2 -0"),
            (
                "*** Update File: a\n*** Move to: b\n@@\n-x\n*** End of File\n+y\n*** Add File: c",
                "b +1 -1, c +0 -0",
            ),
            ("{\n*** Add File: a\\n+x\\n+y\n}", "a… +0 -0"),
            ("{\n*** Update File: a\\n-x\\n+y\n}", "a… +0 -0"),
            ("{\n*** Update File: a\n*** Move to: b\\n@@ x\n}", "b… +0 -0"),
            ("{\n*** Add File: C:\\new\\n-gram.rs\n+x\n}", r"C:\new\n-gram.rs +1 -0"),
        ] {
            let envelope = spelled(envelope);
            let text = Text::plain(envelope.as_bytes());
            let describe = |change: &Change| {
                format!("{} +{} -{}", change.path, change.lines_added.unwrap(), change.lines_removed.unwrap())
            };
            assert_eq!(
                from_envelope(text, Counter { is_on: true })
                    .iter()
                    .map(describe)
                    .collect::<Vec<_>>()
                    .join(", "),
                wanted
            );
        }
    }
}
