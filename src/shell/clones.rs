//! The repositories that a command clones.

use super::commands::{NESTING_LIMIT, SHELLS, Word, for_each_command};
use super::listed;

/// Words that run the command after them.
const PREFIXES: &str = "! { if then elif else while until do time command exec env sudo nohup nice timeout";
const PREFIX_OPTIONS_WITH_VALUE: &str = "-u -g -s";
const GIT_OPTIONS_WITH_VALUE: &str = "-C -c --git-dir --work-tree --namespace --config-env";
const CLONE_OPTIONS_WITH_VALUE: &str = "--branch --origin --upload-pack --config --jobs --depth --filter \
    --reference --reference-if-able --template --separate-git-dir --shallow-since --shallow-exclude \
    --server-option --bundle-uri --ref-format --revision --upstream-remote-name";

/// The repository argument of each `git clone` and `gh repo clone` that the command runs.
pub fn cloned_repos(command: &str) -> Vec<String> {
    let mut repos = Vec::new();
    collect(command, 0, &mut repos);
    repos
}

fn collect(script: &str, nesting: usize, repos: &mut Vec<String>) {
    if nesting >= NESTING_LIMIT || !script.contains("clone") {
        return;
    }
    for_each_command(script, |command| {
        // The shell that quotes a script may already have run its substitutions.
        if nesting > 0 && command.depth > 0 {
            return;
        }
        let mut words = command.words;
        while let [first, rest @ ..] = words
            && (listed(PREFIXES, first.typed)
                || first.typed.contains('=')
                || first.typed.starts_with(|char: char| char.is_ascii_digit()))
        {
            words = after_options(rest, |option| listed(PREFIX_OPTIONS_WITH_VALUE, option));
        }
        match words {
            [git, rest @ ..] if git.base_name() == "git" => {
                repos
                    .extend(repository(after_options(rest, |option| listed(GIT_OPTIONS_WITH_VALUE, option))));
            }
            [gh, repo, rest @ ..] if gh.base_name() == "gh" && repo.typed == "repo" => {
                repos.extend(repository(rest))
            }
            [shell, flags, script, ..] if listed(SHELLS, shell.base_name()) && flags.typed.ends_with('c') => {
                collect(&script.text(), nesting + command.depth + 1, repos);
            }
            _ => {}
        }
    });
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
