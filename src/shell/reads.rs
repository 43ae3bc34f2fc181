//! The files that a command certainly reads for display. In doubt, there are none.

use super::commands::{Word, for_each_command};
use super::lexer::Separator;
use super::{listed, run_length};
use crate::base::paths::{LONGEST_DIRECTORY, is_absolute};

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

const CHANGE_DIRECTORY: &str = "cd pushd popd eval chdir sl Set-Location Push-Location Pop-Location";

const GET_CONTENT: &str = "Get-Content";
/// Its parameters that stand alone or come before a file, and those that take another value.
const PLAIN_PARAMETERS: &str = "-Path -LiteralPath -Raw -Force -Wait -AsByteStream";
const VALUED_PARAMETERS: &str =
    "-Encoding -TotalCount -Head -First -Tail -Last -ReadCount -Delimiter -ErrorAction";

/// Paths are as typed, less their quoting, and after the directory of any `cd` before them.
pub fn files_read(command: &str) -> Vec<String> {
    if may_read(command.as_bytes()) { find(command, false) } else { Vec::new() }
}

/// There a backslash parts a path, and PowerShell has more names for `Get-Content`.
pub fn files_read_on_windows(command: &str) -> Vec<String> {
    find(command, true)
}

fn find(command: &str, on_windows: bool) -> Vec<String> {
    let mut files = Vec::new();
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
            ("cd" | "pushd" | "Set-Location", [target])
                if !conditional && !in_subshell && !target.typed.starts_with(['-', '+']) =>
            {
                directory = path_of(target, on_windows)
                    .and_then(|path| resolve(directory.as_deref(), &path))
                    .filter(|path| path.len() <= LONGEST_DIRECTORY);
            }
            (name, _) if listed(CHANGE_DIRECTORY, name) => directory = None,
            (name, _) if listed("Set-Content Add-Content Out-File", name) => files.truncate(pipeline_start),
            (name, _) if !conditional && before != Separator::Pipe => {
                let paths = paths_read(name, arguments, on_windows).unwrap_or_default();
                files.extend(paths.iter().filter_map(|path| resolve(directory.as_deref(), path)));
            }
            _ => {}
        }
        if command.redirected {
            files.truncate(pipeline_start);
        }
        // A PowerShell block may never run.
        lost |= on_windows && arguments.iter().any(|word| word.typed.starts_with('{'));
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
            || rest
                .get(..GET_CONTENT.len())
                .is_some_and(|name| name.eq_ignore_ascii_case(GET_CONTENT.as_bytes()))
    };
    // A fold has no early exit, so it compiles to vector instructions that pass over a whole block.
    let block_reads = |(index, block): (usize, &[u8])| {
        block.iter().fold(false, |found, &byte| found | ends_command(byte))
            && (0..block.len()).any(|at| ends_command(block[at]) && reads(index * 32 + at + 1))
    };
    reads(0) || text.chunks(32).enumerate().any(block_reads)
}

fn paths_read(program: &str, arguments: &[Word], on_windows: bool) -> Option<Vec<String>> {
    let is_get_content = listed(GET_CONTENT, program) || on_windows && listed("cat gc type", program);
    if is_get_content && let Some(paths) = get_content_paths(arguments) {
        return Some(paths);
    }
    let mut paths = Vec::new();
    let reader = READERS.iter().find(|reader| reader.0 == program)?;
    operands(reader, arguments, |word| paths.extend(path_of(word, on_windows)))?;
    Some(paths)
}

/// `None` if a parameter is unknown.
fn get_content_paths(arguments: &[Word]) -> Option<Vec<String>> {
    let mut paths = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        match word.typed {
            name if listed(PLAIN_PARAMETERS, name) => {}
            name if listed(VALUED_PARAMETERS, name) => _ = words.next()?,
            name if name.starts_with('-') => return None,
            _ if word.expands => {}
            whole => match windows_path(whole) {
                Some(path) => paths.push(path),
                None => paths.extend(whole.split(',').filter_map(windows_path)),
            },
        }
    }
    Some(paths)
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

/// The file that a word names, if that is certain.
fn path_of(word: &Word, on_windows: bool) -> Option<String> {
    if word.expands {
        return None;
    } else if on_windows {
        return windows_path(word.typed);
    }
    let path = word.text();
    // To a POSIX shell the backslashes of a bare Windows path are escapes, so its meaning depends on the shell.
    let is_ambiguous = word.typed.contains('\\') && !path.contains(['\\', ' ', '(', '[', '\'']);
    (!is_ambiguous).then(|| path.into_owned())
}

/// One path, bare or in one pair of quotes, in which a backslash escapes nothing.
fn windows_path(typed: &str) -> Option<String> {
    let quoted = ['\'', '"'].into_iter().find_map(|quote| typed.strip_prefix(quote)?.strip_suffix(quote));
    let is_plain = match quoted {
        Some(path) => !path.contains(['\'', '"', '*']) && (typed.starts_with('\'') || !path.contains('$')),
        None => !typed.contains(['\'', '"', '*', '?', '$', ' ', '\n', ',', '%', '`', '}']),
    };
    is_plain.then(|| quoted.unwrap_or(typed).into())
}

/// `directory` is empty before any `cd`, and `None` after one that cannot be followed.
fn resolve(directory: Option<&str>, path: &str) -> Option<String> {
    if path.is_empty() || path == "-" {
        return None;
    }
    Some(match if is_absolute(path) { "" } else { directory? } {
        "" => path.into(),
        directory => [directory.trim_end_matches('/'), "/", path].concat(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powershell_reads_with_get_content_and_on_windows_with_its_aliases() {
        for (command, elsewhere, on_windows) in [
            (r"Get-Content -Raw src\a.cs", r"src\a.cs", r"src\a.cs"),
            ("get-content -LiteralPath 'a b' -TotalCount 5 | Select-Object -Skip 2", "a b", "a b"),
            (r#"ls; Get-Content -Encoding utf8 -Path "C:\a\b",'c', d"#, r"C:\a\b|c|d", r"C:\a\b|c|d"),
            (r"type src\a; cat src\b; gc c -Tail 3; cat -n d\e", "", r"src\a|src\b|c|d\e"),
            (r"Set-Location a\b; Get-Content c", "", r"a\b/c"),
            ("Push-Location $x; Get-Content a", "", ""),
            (
                r"Get-Content $p; Get-Content src\*.cs; Get-Content a\$b; type %F%; Get-Content -Stream s a",
                "",
                "",
            ),
            ("Get-Content a | Set-Content b; Get-Content c > d; (Get-Content e).Count", "", ""),
            ("type a | ForEach-Object { $n++; type b }", "", "a"),
        ] {
            let found = [files_read(command).join("|"), files_read_on_windows(command).join("|")];
            assert_eq!(found, [elsewhere, on_windows], "{command}");
        }
    }
}
