//! The repositories that a command clones.

use super::commands::{NESTING_LIMIT, Word, for_each_command};
use super::lexer::Separator;
use super::listed;
use super::scripts::{is_script_flag, is_shell};

/// Words that run the command after them.
const PREFIXES: &str = "! { if then elif else while until do time command exec env sudo nohup nice timeout";
const PREFIX_OPTIONS_WITH_VALUE: &str = "-u -g -s";
const GIT_OPTIONS_WITH_VALUE: &str = "-C -c --git-dir --work-tree --namespace --config-env";
const CLONE_OPTIONS_WITH_VALUE: &str = "--branch --origin --upload-pack --config --jobs --depth --filter \
    --reference --reference-if-able --template --separate-git-dir --shallow-since --shallow-exclude \
    --server-option --bundle-uri --ref-format --revision --upstream-remote-name";

/// One `git clone` or `gh repo clone`, and what the exit of the whole command proves of it.
pub struct Cloning {
    pub repo: String,
    /// The command succeeds only if the clone does.
    pub shares_success: bool,
    /// The command fails only if the clone fails or is not reached.
    pub shares_failure: bool,
}

pub fn cloned_repos(command: &str) -> Vec<Cloning> {
    collect(command, 0)
}

fn collect(script: &str, nesting: usize) -> Vec<Cloning> {
    let mut clones = Vec::new();
    if nesting >= NESTING_LIMIT || !script.contains("clone") {
        return clones;
    }
    // Where the clones of the last command start, and those that only `&&` parts from it.
    let (mut last, mut chain) = (0, 0);
    let (mut before, mut may_have_left) = (Separator::Sequence, false);
    for_each_command(script, |command| {
        let is_blank = command.words.is_empty() && command.end == Separator::Sequence;
        // The shell that quotes a script may already have run its substitutions.
        if is_blank || nesting > 0 && command.depth > 0 {
            return;
        }
        let first = clones.len();
        let mut words = command.words;
        while let [first, rest @ ..] = words
            && (listed(PREFIXES, first.typed)
                || first.typed.contains('=')
                || first.typed.starts_with(|char: char| char.is_ascii_digit()))
        {
            words = after_options(rest, |option| listed(PREFIX_OPTIONS_WITH_VALUE, option));
        }
        clones.extend(run_by(words, nesting + command.depth));
        let starts_with = |table| command.words.first().is_some_and(|word| listed(table, word.typed));
        let is_masked = command.depth > 0
            || may_have_left
            || starts_with("!")
            || !matches!(command.end, Separator::Sequence | Separator::And);
        for clone in &mut clones[first..] {
            clone.shares_success &= !is_masked && before != Separator::Or;
            clone.shares_failure &= !is_masked;
        }
        if command.depth == 0 {
            last = first;
            if matches!(command.end, Separator::Background | Separator::Parenthesis) {
                chain = clones.len();
            } else if !matches!(before, Separator::And | Separator::Pipe) {
                chain = first;
            }
            may_have_left |= starts_with("exit return");
            before = command.end;
        }
    });
    clones[..chain].iter_mut().for_each(|clone| clone.shares_success = false);
    clones[..last].iter_mut().for_each(|clone| clone.shares_failure = false);
    clones
}

/// The clones of one program with its arguments.
fn run_by(words: &[Word], nesting: usize) -> Vec<Cloning> {
    let repo = match words {
        [git, rest @ ..] if git.base_name() == "git" => {
            repository(after_options(rest, |option| listed(GIT_OPTIONS_WITH_VALUE, option)))
        }
        [gh, repo, rest @ ..] if gh.base_name() == "gh" && repo.typed == "repo" => repository(rest),
        [shell, flags, script, ..] if is_shell(shell.typed) && is_script_flag(flags.typed) => {
            return collect(&script.text(), nesting + 1);
        }
        _ => None,
    };
    repo.map_or(Vec::new(), |repo| vec![Cloning { repo, shares_success: true, shares_failure: true }])
}

fn repository(words: &[Word]) -> Option<String> {
    let (subcommand, arguments) = words.split_first()?;
    if subcommand.typed != "clone" || arguments.iter().any(|word| listed("-h --help", word.typed)) {
        return None;
    }
    // In a cluster such as `-qb`, the first letter that takes a value takes the rest of the word.
    let takes_value = |option: &str| match option.starts_with("--") {
        true => listed(CLONE_OPTIONS_WITH_VALUE, option),
        false => option.find(['b', 'o', 'u', 'c', 'j']) == Some(option.len() - 1),
    };
    Some(after_options(arguments, takes_value).first()?.text().into_owned())
}

fn after_options<'a>(mut words: &'a [Word<'a>], takes_value: impl Fn(&str) -> bool) -> &'a [Word<'a>] {
    while let Some(option) = words.first().filter(|word| word.typed.starts_with('-')) {
        words = words.get(1 + usize::from(takes_value(option.typed))..).unwrap_or_default();
    }
    words
}
