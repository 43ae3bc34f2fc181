//! Which argument of a command is itself a script, as in `bash -lc '…'` or `ssh host '…'`.

use super::listed;

const SHELLS: &str = "sh bash zsh dash ash ksh fish csh tcsh pwsh powershell cmd su";
/// The option letters of `ssh` that take a value.
const SSH_OPTIONS_WITH_VALUE: &str = "BbcDEeFIiJLlmOoPpQRSWw";

/// Takes the program as it is typed: perhaps in quotes, with a path, or with `.exe`.
pub fn is_shell(program: &str) -> bool {
    is_one_of(SHELLS, program)
}

/// Whether a shell takes the word after this one for its script.
pub fn is_script_flag(word: &str) -> bool {
    let is_cluster = |letters: &str| letters.len() <= 5 && letters.contains('c') && !letters.contains('-');
    word.strip_prefix('-').is_some_and(is_cluster) || listed("-command --command /c /k", word)
}

fn is_one_of(names: &str, program: &str) -> bool {
    let quoted = program.as_bytes();
    let path = quoted.strip_suffix(b"\"").or(quoted.strip_suffix(b"'")).unwrap_or(quoted);
    let path = path.strip_suffix(b".exe").unwrap_or(path);
    // Most words are ruled out by their end, however long they are.
    matches!(path, [.., b's', b'h' | b'u'] | [.., b'l', b'l'] | [.., b'm', b'd']) && {
        let start = path.iter().rposition(|byte| matches!(byte, b'/' | b'\\')).map_or(0, |at| at + 1);
        listed(names, &program[start..path.len()])
    }
}

/// Is fed the words of one simple command, in order.
#[derive(Clone, Copy, Default)]
pub enum ScriptFinder {
    #[default]
    Looking,
    ShellOptions,
    SshOptions,
    SshOptionValue,
    ScriptIsNext,
}

impl ScriptFinder {
    pub fn is_script(&mut self, word: &str) -> bool {
        use ScriptFinder::*;
        let is_script = matches!(self, ScriptIsNext) && !word.starts_with('-');
        *self = match (*self, word.strip_prefix('-')) {
            // `ssh` has no long option, so it was only an argument, as in `--label ssh --body 'text'`.
            (SshOptions | ScriptIsNext, Some(name)) if name.len() > 1 && name.starts_with('-') => Looking,
            (ScriptIsNext, Some(_)) => ScriptIsNext,
            (SshOptions, Some(letters)) => {
                let first_with_value = letters.find(|letter| SSH_OPTIONS_WITH_VALUE.contains(letter));
                if first_with_value.is_some_and(|at| at + 1 == letters.len()) {
                    SshOptionValue
                } else {
                    SshOptions
                }
            }
            (SshOptionValue, _) => SshOptions,
            // This word is the host.
            (SshOptions, None) => ScriptIsNext,
            (ShellOptions, _) if is_script_flag(word) => ScriptIsNext,
            // The argument of a script file is not a script, as in `sh notify.sh -c 'text'`.
            (ShellOptions, None) if word.contains('.') => Looking,
            (ShellOptions, _) => ShellOptions,
            // A branch or a repository, as in `fix/ssh`.
            _ if word.starts_with(char::is_alphabetic) && word.contains('/') && !word.contains("bin/") => {
                Looking
            }
            _ if is_shell(word) => ShellOptions,
            _ if is_one_of("ssh", word) => SshOptions,
            _ => Looking,
        };
        is_script
    }
}
