//! A patch that a command hands to `apply_patch`. In doubt, text counts as the patch's and is not shown.

use super::{BEGIN, END, ESCAPED_NEWLINE, HEADERS, MARK};
use crate::json::{Kept, Text};

pub const PROGRAMS: [&str; 2] = ["apply_patch", "applypatch"];

/// Codex takes `apply_patch <<EOF`, also after a `cd`, for a patch and never runs it.
/// Returns the patch, and the folder of that `cd`.
pub fn in_command(command: Text) -> Option<(Text, Option<Text>)> {
    let mut command = command.trim_start();
    let mut folder = None;
    if let Some((target, rest)) = command.after("cd ").and_then(|rest| rest.split("&&")) {
        (folder, command) = (Some(one_word(target.trim_start())?), rest.trim_start());
    }
    let (opening, patch) = PROGRAMS.iter().find_map(|program| command.after(program))?.split(BEGIN)?;
    // Only a quote or a here-document may surround it. With more, the shell runs all of it as a command.
    let opening = opening.keep(Kept::Command)?;
    let closer = match (open_here_document(&opening), opening.trim_ascii()) {
        (Some(("", delimiter, "")), _) => delimiter,
        (None, "'" | "$'") => "'",
        (None, "\"") => "\"",
        _ => return None,
    };
    let rest = past_patch(patch, &opening)?.trim_start();
    rest.after(closer).unwrap_or(rest).trim_start().is_empty().then_some((patch, folder))
}

fn one_word(text: Text) -> Option<Text> {
    let quoted = ["'", "\""].into_iter().find_map(|quote| text.after(quote)?.split(quote));
    let (word, rest) = quoted.or(text.split(" ")).unwrap_or((text, Text::default()));
    let is_literal = [";", "|", "\n", "$", "`"].into_iter().all(|sign| word.split(sign).is_none());
    (is_literal && rest.trim_start().is_empty()).then_some(word)
}

/// A command, with `…` for each of its patches: that is a file's content, even with `--raw`.
pub fn left_out(mut command: Text) -> Option<String> {
    if !command.holds(MARK) {
        return command.keep(Kept::Command);
    }
    let mut text = String::new();
    while let Some((before, patch)) = command.split(BEGIN) {
        let before = before.keep(Kept::Command).unwrap_or_default();
        let rest = past_patch(patch, &before);
        text.extend([before.as_str(), if rest.is_some() { "…" } else { BEGIN }]);
        command = rest.unwrap_or(patch);
    }
    Some(text + &command.keep(Kept::Command).unwrap_or_default())
}

/// The same for an argument vector, where each line of a patch may be a word.
pub fn words_left_out(words: &[Text]) -> Vec<String> {
    let kept = |&word: &Text| left_out(word).unwrap_or_default();
    let first = words.iter().position(|word| word.past(BEGIN).is_some()).unwrap_or(words.len());
    let rest = match words[first..].iter().rposition(|&word| has_marker(word)) {
        Some(last) if words[first + last].starts_with(END) => &words[first + last + 1..],
        Some(last) if last > 0 || words[first].past(END).is_none() => &[],
        _ => return words.iter().map(kept).collect(),
    };
    let patch = kept(&words[first].before(BEGIN)) + "…";
    words[..first].iter().map(kept).chain([patch]).chain(rest.iter().map(kept)).collect()
}

/// Whether it holds a patch's end, or the header of a file.
fn has_marker(text: Text) -> bool {
    text.past(END).is_some() || HEADERS.iter().any(|(header, _)| text.past(header).is_some())
}

/// If the command's last line opens a here-document: what stands before that, its delimiter, and what follows.
fn open_here_document(command: &str) -> Option<(&str, &str, &str)> {
    let (before, word) = command.split_at(command.as_bytes().windows(2).rposition(|pair| pair == b"<<")?);
    let word = word[2..].trim_start_matches(['-', ' ', '\\']);
    let (delimiter, after) = match word.chars().next()? {
        quote @ ('\'' | '"') => word[1..].split_once(quote)?,
        _ => word.split_at(word.bytes().take_while(|byte| !b" \t\r\n'\";&|<>)".contains(byte)).count()),
    };
    let is_open = !before.ends_with('<') && !delimiter.is_empty() && !after.trim_ascii_end().contains('\n');
    is_open.then_some((before.trim_ascii(), delimiter.trim_end_matches('\\'), after.trim_ascii()))
}

/// What a command holds after a patch, given what stands before and after its `BEGIN`.
/// `None` if the command only mentions that marker.
fn past_patch<'a>(patch: Text<'a>, opening: &str) -> Option<Text<'a>> {
    let own = patch.before(BEGIN);
    let is_patch = own.split("\n").is_some_and(|(line, _)| line.trim_start().is_empty())
        || own.split(ESCAPED_NEWLINE).is_some_and(|(line, _)| line.is_empty())
        || has_marker(own);
    let delimiter = open_here_document(opening).map(|(_, delimiter, _)| delimiter);
    // The last resort leaves no `END` behind, so no search through all the rest is made twice.
    let rest =
        || past_one_line(patch).or_else(|| past_lines(patch, delimiter)).or_else(|| patch.past_last(END));
    is_patch.then(|| rest().unwrap_or_default())
}

/// What follows a patch whose lines are words for `printf`, or are parted by escapes.
/// An `END` that starts no such line is only quoted in the patch.
fn past_one_line(patch: Text) -> Option<Text> {
    let word_start = [" '", " \""].into_iter().find(|start| patch.starts_with(&start[1..]));
    let mut rest = patch;
    loop {
        let (before, after) = rest.split(MARK).filter(|(before, _)| before.past("\n").is_none())?;
        let follows = |text| before.past_last(text).is_some_and(|rest| rest.is_empty());
        match after.after(&END[MARK.len()..]) {
            Some(after) if follows(word_start.unwrap_or(ESCAPED_NEWLINE)) && !follows(r"\\n") => {
                return Some(after);
            }
            _ => rest = after,
        }
    }
}

/// What follows the last line that ends the patch: an `END`, or failing that the here-document's delimiter.
fn past_lines<'a>(patch: Text<'a>, delimiter: Option<&str>) -> Option<Text<'a>> {
    let (mut rest, mut marked, mut delimited) = (patch, None, None);
    while let Some(next) = rest.past("\n") {
        let line = next.before("\n");
        let has_ended = marked.or(delimited).is_some();
        if let Some(after) = next.after(END) {
            if delimiter.is_none() && !line.is(END) {
                // The quote around the patch closes here.
                return Some(after);
            }
            marked = Some(next.line_end());
        } else if delimiter.is_some_and(|delimiter| line.is(delimiter)) {
            if marked.is_some() {
                break;
            }
            delimited = delimited.or(Some(rest.line_end()));
        } else if has_ended && line.past(BEGIN).is_some() {
            break;
        }
        rest = next;
    }
    marked.or(delimited)
}

#[cfg(test)]
mod tests {
    use super::super::tests::spelled;
    use super::*;

    #[test]
    fn a_patch_is_left_out_of_the_words_that_it_spans() {
        for (words, wanted) in [
            ("printf|{|*** Add File: a|+}|+x|}|b", "printf|…|b"),
            ("printf|a={|*** Add File: a|+}|+x", "printf|a=…"),
            ("printf|{\n*** Add File: a|+x", "printf|…"),
            ("run|{\n+x\n}|b", "run|…|b"),
            ("rg|{|src", "rg|{|src"),
            ("rg|}|src", "rg|}|src"),
        ] {
            let words = spelled(words);
            let words: Vec<_> = words.split('|').map(|word| Text::plain(word.as_bytes())).collect();
            assert_eq!(words_left_out(&words).join("|"), spelled(wanted));
        }
    }

    /// A search through all the rest for each patch would take minutes.
    #[test]
    fn very_many_patches_are_left_out() {
        for (one, wanted) in
            [("x '{' '}';", "x '…';"), ("x '{' '}'\n", "x '…'\n"), ("x <<E\n{\nE\n", "x <<E\n…\nE\n")]
        {
            let command = spelled(one).repeat(30_000);
            assert!(left_out(Text::plain(command.as_bytes())) == Some(wanted.repeat(30_000)), "{one}");
        }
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
            ("applypatch '{\n+x\n}' && make", false, "applypatch '…' && make"),
            ("apply_patch '{ ***\n*** Add File: a\n+x\n'", true, "apply_patch '…"),
            ("apply_patch <<E\n{ ***\n*** Add File: a\n+x\n} ***\nE", true, "apply_patch <<E\n…\nE"),
            ("apply_patch <<E\n{\n}\n+x\n}\nE", true, "apply_patch <<E\n…\nE"),
            ("apply_patch <<E\n{\nE\n+x\n}\nE", true, "apply_patch <<E\n…\nE"),
            ("apply_patch <<'E F'\n{\n+x\n}\nE F", true, "apply_patch <<'E F'\n…\nE F"),
            ("cat <<E\na\nE\napply_patch '{\nE\n+x\n}'; make", false, "cat <<E\na\nE\napply_patch '…'; make"),
            (
                "apply_patch <<E\n{\n+x\nE\nmake; apply_patch '{\n+y\n}'",
                false,
                "apply_patch <<E\n…\nE\nmake; apply_patch '…'",
            ),
            ("apply_patch `printf '{' '*** Add File: a' +x '+{' '}'`", false, "apply_patch `printf '…'`"),
            ("printf '{' +x '}' | apply_patch", false, "printf '…' | apply_patch"),
            (r#"printf '{' '+a = "}"' +x '+"{"' '}' | apply_patch"#, false, "printf '…' | apply_patch"),
            (r"printf '{\n+a }\n+\\n}\n+x\n}\n' | apply_patch", false, r"printf '…\n' | apply_patch"),
            ("echo {,+},+x,} | tr , x", false, "echo … | tr , x"),
            ("printf '{' +x '}'; make\nprintf '{' +y '}'", false, "printf '…'; make\nprintf '…'"),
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
}
