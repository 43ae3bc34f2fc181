//! What a call's arguments ask for, whether it was made directly or from a snippet.

use super::patch;
use crate::fact::{Action, Change};
use crate::json::{Field, Kept, Text, Token, Tokens};
use crate::{paths, shell};
use std::time::Duration;

/// A running command answers after this long, unless the call says otherwise.
const DEFAULT_YIELD: Duration = Duration::from_secs(10);

pub struct Request {
    /// A command or a patch.
    pub action: Action,
    pub workdir: Option<String>,
    pub yields_after: Duration,
}

pub fn duration(millis: &Field) -> Option<Duration> {
    Some(Duration::from_millis(millis.int()?.try_into().ok()?))
}

/// The arguments of `exec_command`, `shell_command` or `shell`, if the command is a literal.
pub fn from_arguments(arguments: Tokens) -> Option<Request> {
    let [cmd, command, workdir, yields, timeout] =
        arguments.fields(["cmd", "command", "workdir", "yield_time_ms", "timeout_ms"]);
    let workdir = workdir.text().and_then(|folder| folder.keep(Kept::Path));
    let words = match cmd.text().or_else(|| command.text()) {
        Some(line) => vec![line],
        None => argv(command.tokens().or(cmd.tokens())?)?,
    };
    let yields_after = duration(&yields).or(duration(&timeout)).unwrap_or(DEFAULT_YIELD);
    Some(Request { action: action(&words, workdir.as_deref())?, workdir, yields_after })
}

fn argv(mut tokens: Tokens) -> Option<Vec<Text>> {
    let mut words = Vec::new();
    tokens.sign(b'[').then_some(())?;
    loop {
        match tokens.next()? {
            Token::Quoted(word) => words.push(word),
            Token::Sign(b',') => {}
            Token::Sign(b']') => return Some(words),
            // A word is computed.
            _ => return None,
        }
    }
}

/// What a command line, or an argument vector, does.
pub fn action(words: &[Text], workdir: Option<&str>) -> Option<Action> {
    let workdir = workdir.unwrap_or_default();
    let is_script_flag = |flag: Text| flag.among(&["-lc", "-c", "-Command", "/c"]).is_some();
    let line = match *words {
        [line] => Some(line),
        [.., flag, line] if is_script_flag(flag) && is_shell(words[0]) => Some(line),
        [program, envelope] if program.is("apply_patch") => return Some(patched(envelope, workdir)),
        _ => None,
    };
    if let Some((envelope, folder)) = line.and_then(patch::in_command) {
        let folder = folder.and_then(|folder| folder.keep(Kept::Path)).unwrap_or_default();
        return Some(patched(envelope, &within(workdir, folder)));
    }
    let text = match line {
        Some(line) => patch::left_out(line)?,
        None => Some(words.iter().map(|&word| quoted(word)).collect::<Vec<_>>().join(" "))
            .filter(|text| !text.is_empty())?,
    };
    let mut reads = shell::files_read(&text);
    shell::limit_reads(&mut reads, workdir);
    let reads = reads.into_iter().map(|file| within(workdir, file)).collect();
    Some(Action::Command { text, reads })
}

fn is_shell(program: Text) -> bool {
    let program = program.keep(Kept::Path).unwrap_or_default();
    let name = paths::base_name(&program).trim_end_matches(".exe");
    name.ends_with("sh") && name != "ssh" || matches!(name, "powershell" | "cmd")
}

fn quoted(word: Text) -> String {
    let word = word.keep(Kept::Command).unwrap_or_default();
    let is_bare = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,@%+".contains(c));
    if is_bare { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// A relative `workdir` gives a relative path, which the session's own directory completes.
fn within(workdir: &str, path: String) -> String {
    if paths::is_absolute(&path) || workdir.is_empty() { path } else { format!("{workdir}/./{path}") }
}

fn patched(envelope: Text, workdir: &str) -> Action {
    let placed = |change: Change| Change {
        path: within(workdir, change.path),
        moved_from: change.moved_from.map(|path| within(workdir, path)),
        ..change
    };
    Action::Patch(patch::from_envelope(envelope).into_iter().map(placed).collect())
}
