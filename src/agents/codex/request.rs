//! What a call's arguments ask for, whether it was made directly or from a snippet.

use super::patch;
use crate::agents::{Counter, millis};
use crate::base::paths;
use crate::json::{Kept, Text, Token, Tokens};
use crate::model::fact::Action;
use crate::shell;
use std::time::Duration;

/// A running command answers after this long, unless the call says otherwise.
pub const DEFAULT_YIELD: Duration = Duration::from_secs(10);
/// Codex waits no longer than this, whatever the call says.
const LONGEST_YIELD: Duration = Duration::from_secs(30);

/// How to read a request.
#[derive(Clone, Copy)]
pub struct Reading {
    pub counter: Counter,
    /// The session's own directory is a Windows path.
    pub on_windows: bool,
}

pub struct Request {
    /// A command or a patch.
    pub action: Action,
    pub workdir: Option<String>,
    pub yields_after: Duration,
}

/// The arguments of `exec_command`, `shell_command` or `shell`, if the command is a literal.
pub fn from_arguments(arguments: Tokens, reading: Reading) -> Option<Request> {
    let [cmd, command, workdir, yields, timeout] =
        arguments.fields(["cmd", "command", "workdir", "yield_time_ms", "timeout_ms"]);
    let is_computed = !workdir.is_absent() && workdir.text().is_none();
    let workdir = workdir.text().and_then(|folder| folder.keep(Kept::Path));
    let (mut action, workdir) = match cmd.text().or_else(|| command.text()) {
        Some(line) => action(&[line], workdir, reading),
        None => action(&argv(command.tokens().or(cmd.tokens())?)?, workdir, reading),
    }?;
    // Under a directory that a script computes, a relative path is unknown. A patch's item will give it.
    match &mut action {
        Action::Command { reads, .. } if is_computed => reads.retain(|file| paths::is_absolute(file)),
        Action::Patch(changes) if is_computed => changes.retain(|change| paths::is_absolute(&change.path)),
        _ => {}
    }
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

/// What a command line, or an argument vector, does, and where: a patch may follow a `cd`.
pub fn action(words: &[Text], workdir: Option<String>, reading: Reading) -> Option<(Action, Option<String>)> {
    let patched = |envelope| Action::Patch(patch::from_envelope(envelope, reading.counter));
    let passes = |word: Text, test: fn(&str) -> bool| word.keep(Kept::Name).is_some_and(|word| test(&word));
    let line = match *words {
        [line] => Some(line),
        [program, envelope] if program.among(&patch::PROGRAMS).is_some() => {
            return Some((patched(envelope), workdir));
        }
        [_, flag, envelope] if flag.is("--codex-run-as-apply-patch") => {
            return Some((patched(envelope), workdir));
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
        let folder = folder.and_then(|folder| folder.keep(Kept::Path));
        let folder = folder.map(|folder| paths::resolve(workdir.as_deref().unwrap_or_default(), folder));
        return Some((patched(envelope), folder.or(workdir)));
    }
    let text = match line {
        Some(line) => patch::left_out(line)?,
        None => Some(patch::words_left_out(words).into_iter().map(quoted).collect::<Vec<_>>().join(" "))
            .filter(|text| !text.is_empty())?,
    };
    let on_windows = reading.on_windows || workdir.as_deref().is_some_and(paths::is_windows);
    let reads = if on_windows { shell::files_read_on_windows(&text) } else { shell::files_read(&text) };
    Some((Action::Command { reads, text }, workdir))
}

fn is_env(program: Text) -> bool {
    program.among(&["env", "/usr/bin/env"]).is_some()
}

fn is_shell(program: Text) -> bool {
    // A patch or a script in the program's place is not copied.
    !program.holds("*") && program.keep(Kept::Path).is_some_and(|program| shell::is_shell(&program))
}

fn quoted(word: String) -> String {
    let is_bare = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,@%+".contains(c));
    if is_bare { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
