//! What a call's arguments ask for, whether it was made directly or from a snippet.

use super::patch;
use crate::agents::{Counter, millis};
use crate::fact::Action;
use crate::json::{Kept, Text, Token, Tokens};
use crate::{paths, shell};
use std::time::Duration;

/// A running command answers after this long, unless the call says otherwise.
const DEFAULT_YIELD: Duration = Duration::from_secs(10);
/// Codex waits no longer than this, whatever the call says.
const LONGEST_YIELD: Duration = Duration::from_secs(30);

pub struct Request {
    /// A command or a patch.
    pub action: Action,
    pub workdir: Option<String>,
    pub yields_after: Duration,
}

/// The arguments of `exec_command`, `shell_command` or `shell`, if the command is a literal.
pub fn from_arguments(arguments: Tokens, counter: Counter) -> Option<Request> {
    let [cmd, command, workdir, yields, timeout] =
        arguments.fields(["cmd", "command", "workdir", "yield_time_ms", "timeout_ms"]);
    let is_default = workdir.is_absent() || workdir.text().is_some_and(Text::is_empty);
    let workdir = workdir.text().and_then(|folder| folder.keep(Kept::Path));
    let folder = if is_default { Some("") } else { workdir.as_deref() };
    let action = match cmd.text().or_else(|| command.text()) {
        Some(line) => action(&[line], folder, counter),
        None => action(&argv(command.tokens().or(cmd.tokens())?)?, folder, counter),
    }?;
    let yields = millis(yields.int()).map(|asked| asked.min(LONGEST_YIELD));
    let yields_after = yields.or_else(|| millis(timeout.int())).unwrap_or(DEFAULT_YIELD);
    Some(Request { action, workdir, yields_after })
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

/// What a command line, or an argument vector, does. `workdir` is empty for the session's own, and `None` if unknown.
pub fn action(words: &[Text], workdir: Option<&str>, counter: Counter) -> Option<Action> {
    let passes = |word: Text, test: fn(&str) -> bool| word.keep(Kept::Name).is_some_and(|word| test(&word));
    let line = match *words {
        [line] => Some(line),
        [program, envelope] if program.among(&patch::PROGRAMS).is_some() => {
            return Some(patched(envelope, workdir, counter));
        }
        [_, flag, envelope] if flag.is("--codex-run-as-apply-patch") => {
            return Some(patched(envelope, workdir, counter));
        }
        [env, program, .., flag, line]
            if is_env(env) && is_shell(program) && passes(flag, shell::is_script_flag) =>
        {
            Some(line)
        }
        [program, .., flag, line] if is_shell(program) && passes(flag, shell::is_script_flag) => Some(line),
        _ => None,
    };
    if let Some((envelope, folder)) = line.and_then(patch::in_command) {
        let Some(mut folder) = folder.and_then(|folder| folder.keep(Kept::Path)) else {
            return Some(patched(envelope, workdir, counter));
        };
        let is_known = place(workdir, &mut folder);
        return Some(patched(envelope, is_known.then_some(&folder), counter));
    }
    let text = match line {
        Some(line) => patch::left_out(line)?,
        None => Some(words.iter().map(|&word| quoted(word)).collect::<Vec<_>>().join(" "))
            .filter(|text| !text.is_empty())?,
    };
    let mut reads = shell::files_read(&text);
    reads.retain_mut(|file| place(workdir, file));
    Some(Action::Command { text, reads })
}

fn is_env(program: Text) -> bool {
    program.among(&["env", "/usr/bin/env"]).is_some()
}

fn is_shell(program: Text) -> bool {
    // A patch or a script in the program's place is not copied.
    !program.holds("*") && program.keep(Kept::Path).is_some_and(|program| shell::is_shell(&program))
}

fn quoted(word: Text) -> String {
    let word = patch::left_out(word).unwrap_or_default();
    let is_bare = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,@%+".contains(c));
    if is_bare { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// Puts `workdir` before a relative path, and says whether the path is now known.
/// A relative `workdir` gives a relative path, which the session's own directory completes.
fn place(workdir: Option<&str>, path: &mut String) -> bool {
    if paths::is_absolute(path) || workdir == Some("") {
        return true;
    }
    let Some(workdir) = workdir.filter(|workdir| workdir.len() <= paths::LONGEST_DIRECTORY) else {
        return false;
    };
    *path = [workdir, "/", path].concat();
    let has_gap = path.as_bytes().windows(2).fold(false, |found, pair| found | (pair == b"//"));
    if has_gap || !path.starts_with('/') || path.ends_with('/') {
        // A dot has the path spelled anew when it is resolved, which most do not need.
        path.insert_str(workdir.len(), "/.");
    }
    true
}

/// A file that cannot be placed is left to the patch's item.
fn patched(envelope: Text, workdir: Option<&str>, counter: Counter) -> Action {
    let mut changes = patch::from_envelope(envelope, counter);
    changes.retain_mut(|change| {
        change.moved_from.take_if(|path| !place(workdir, path));
        place(workdir, &mut change.path)
    });
    Action::Patch(changes)
}
