//! The files and line counts of a patch, from its envelope or from the record of its result.

use crate::agents::Counter;
use crate::fact::{Change, ChangeKind};
use crate::json::{Kept, Text, Value};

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

/// Codex takes `apply_patch <<EOF`, also after a `cd`, for a patch and never runs it.
/// Returns the patch, and the folder of that `cd`.
pub fn in_command(command: Text) -> Option<(Text, Option<Text>)> {
    let mut command = command.trim_start();
    let mut folder = None;
    if let Some((target, rest)) = command.after("cd ").and_then(|rest| rest.split("&&")) {
        (folder, command) = (Some(one_word(target.trim_start())?), rest.trim_start());
    }
    let arguments = command.after("apply_patch").or_else(|| command.after("applypatch"))?;
    let (opening, patch) = arguments.split(BEGIN)?;
    // Only a quote or a here-document may surround it. With more, the shell runs all of it as a command.
    let opening = opening.keep(Kept::Command)?;
    let closer = match here_document(&opening) {
        Some(("", delimiter, "")) => delimiter,
        Some(_) => return None,
        None => match opening.trim_ascii() {
            "'" | "$'" => "'",
            "\"" => "\"",
            _ => return None,
        },
    };
    let rest = past_patch(patch, &opening)?.trim_start();
    rest.after(closer).unwrap_or(rest).trim_start().is_empty().then_some((patch, folder))
}

/// What stands before the last `<<`, its delimiter, and what follows that.
fn here_document(command: &str) -> Option<(&str, &str, &str)> {
    let (before, word) = command.split_at(command.as_bytes().windows(2).rposition(|pair| pair == b"<<")?);
    let is_quote = |character| matches!(character, '\'' | '"');
    let word = &word[word.bytes().take_while(|byte| b"<- '\"\\".contains(byte)).count()..];
    let (delimiter, after) =
        word.split_at(word.bytes().take_while(|byte| !b" \t\r\n'\";&|<>)".contains(byte)).count());
    Some((before.trim_ascii(), delimiter, after.strip_prefix(is_quote).unwrap_or(after).trim_ascii()))
}

/// What a command holds after a patch, given what stands before and after its `BEGIN`.
/// `None` if the command only mentions that marker.
fn past_patch<'a>(patch: Text<'a>, opening: &str) -> Option<Text<'a>> {
    let own = patch.before(BEGIN);
    if !own.split("\n").is_some_and(|(line, _)| line.trim_start().is_empty()) {
        // Its lines may be words for `printf`, or be parted by escapes.
        let is_escaped = own.split(ESCAPED_NEWLINE).is_some_and(|(line, _)| line.is_empty());
        return (is_escaped || own.past(END).is_some()).then(|| patch.past(END).unwrap_or_default());
    }
    let delimiter = here_document(opening).map(|(_, delimiter, _)| delimiter).filter(|word| !word.is_empty());
    let mut rest = patch;
    while let Some(line) = rest.past("\n") {
        if let Some(after) = line.after(END) {
            return Some(after);
        } else if delimiter.is_some_and(|delimiter| line.before("\n").is(delimiter)) {
            return Some(rest.line_end());
        }
        rest = line;
    }
    Some(patch.past_last(END).unwrap_or_default())
}

fn one_word(text: Text) -> Option<Text> {
    let quoted = ["'", "\""].into_iter().find_map(|quote| text.after(quote)?.split(quote));
    let (word, rest) = quoted.or(text.split(" ")).unwrap_or((text, Text::default()));
    let is_literal = [";", "|", "\n", "$", "`"].into_iter().all(|sign| word.split(sign).is_none());
    (is_literal && rest.trim_start().is_empty()).then_some(word)
}

/// A command, with `…` for each patch that it hands to `apply_patch`: that is a file's content, even with `--raw`.
pub fn left_out(mut command: Text) -> Option<String> {
    if !command.holds(MARK) {
        return command.keep(Kept::Command);
    }
    let (mut text, mut is_handed) = (String::new(), false);
    while let Some((before, patch)) = command.split(BEGIN) {
        let before = before.keep(Kept::Command).unwrap_or_default();
        is_handed |= before.contains("apply_patch");
        let rest = if is_handed { past_patch(patch, &before) } else { None };
        text.extend([before.as_str(), if rest.is_some() { "…" } else { BEGIN }]);
        command = rest.unwrap_or(patch);
    }
    let rest = command.keep(Kept::Command);
    if text.is_empty() { rest } else { Some(text + &rest.unwrap_or_default()) }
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
    fn spelled(short: &str) -> String {
        short.replace('{', BEGIN).replace('}', END)
    }

    #[test]
    fn a_command_loses_its_patches_and_nothing_else() {
        for (command, is_bare, wanted) in [
            ("apply_patch <<'E'\n{\n+x\n}\nE\n", true, "apply_patch <<'E'\n…\nE\n"),
            ("apply_patch <<-E\n\t{\n\t+x\n\t}\n\tE", true, "apply_patch <<-E\n\t…\n\tE"),
            ("apply_patch <<E\n{\n+}\n+{\n E\n+x\n}\nE", true, "apply_patch <<E\n…\nE"),
            ("apply_patch <<E\n{\n+x\nE", true, "apply_patch <<E\n…\nE"),
            ("apply_patch '{\n+x\n}'", true, "apply_patch '…'"),
            (r"apply_patch $'{\n+x'", true, "apply_patch $'…"),
            ("apply_patch <<'E' && make\n{\n+x\n}\nE", false, "apply_patch <<'E' && make\n…\nE"),
            (
                "apply_patch -h; make; apply_patch <<E\n{\n}\nE",
                false,
                "apply_patch -h; make; apply_patch <<E\n…\nE",
            ),
            ("apply_patch <<E\n{\n+x\nE\nmake", false, "apply_patch <<E\n…\nE\nmake"),
            ("apply_patch '{\n+x\n}' && make", false, "apply_patch '…' && make"),
            ("apply_patch '{\n+x\n}'\nmake", false, "apply_patch '…'\nmake"),
            ("apply_patch `printf '%s\n' '{' +x '}'`", false, "apply_patch `printf '%s\n' '…'`"),
            ("rg -e apply_patch -e '{' && make", false, "rg -e apply_patch -e '{' && make"),
            (
                "rg apply_patch '{'; make; apply_patch '{\n+x\n}'",
                false,
                "rg apply_patch '{'; make; apply_patch '…'",
            ),
        ] {
            let command = spelled(command);
            let text = Text::plain(command.as_bytes());
            assert_eq!(
                (in_command(text).is_some(), left_out(text)),
                (is_bare, Some(spelled(wanted))),
                "{command}"
            );
        }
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
