//! `--help`, the manual, and what `completions` refuses.

use crate::sandbox::{Sandbox, files, repository};
use agentwatch::cli::flags::{COMMANDS, flags};
use agentwatch::view::page::render;
use std::collections::BTreeSet;
use std::fs;

/// Each file of the manual: its topic and its text.
fn pages() -> Vec<(String, String)> {
    let page = |path: std::path::PathBuf| {
        (path.file_stem().unwrap().to_str().unwrap().into(), fs::read_to_string(path).unwrap())
    };
    files(&repository("src/manual")).into_iter().map(page).collect()
}

#[test]
fn every_file_of_the_manual_is_listed_and_fits_a_terminal() {
    let sandbox = Sandbox::new();
    let (list, refusal) = (sandbox.run(&["help"]).exits(0), sandbox.run(&["help", "nothing"]).exits(2));
    for (topic, text) in pages() {
        assert!(list.out.contains(&format!("\n  {topic} ")), "{topic} needs a row in src/cli/manual.rs");
        assert!(refusal.err.contains(&topic), "{refusal:?}");
        let page = sandbox.run(&["help", &topic]).exits(0).out;
        assert_eq!(page.lines().next(), text.lines().next());
        assert_eq!(page.lines().find(|line| line.chars().count() > 100), None, "in {topic}");
    }
}

/// The flags of other programs that the docs mention.
const FOREIGN_FLAGS: &[&str] = &[
    "key",
    "max-tokens",
    "output-format",
    "path",
    "permission-mode",
    "pipe",
    "sandbox",
    "session-dir",
    "token-file",
    "unbuffered",
    "verbose",
];

/// The name of each `--flag` in the text.
fn flags_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|sign: char| !sign.is_ascii_alphanumeric() && sign != '-');
    words.filter_map(|word| word.strip_prefix("--")).filter(|name| name.starts_with(char::is_alphabetic))
}

#[test]
fn the_flag_table_and_the_manual_agree() {
    let manual: String = pages().into_iter().map(|(_, text)| text).collect();
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    let table: BTreeSet<&str> = flags().map(|flag| flag.name).collect();
    let described: BTreeSet<&str> = flags_in(&manual).collect();
    assert_eq!(Vec::from_iter(&table - &described), [""; 0], "flags that the manual lacks");
    let mentioned = described.into_iter().chain(flags_in(&readme));
    let unknown = mentioned.filter(|name| !table.contains(name) && !FOREIGN_FLAGS.contains(name));
    assert_eq!(Vec::from_iter(unknown), [""; 0], "in neither the flag table nor FOREIGN_FLAGS");
}

#[test]
fn a_commands_name_finds_its_page_or_else_its_usage() {
    let (sandbox, pages) = (Sandbox::new(), pages());
    for usage in COMMANDS.iter().filter(|usage| !usage.word.is_empty()) {
        let page = pages.iter().find(|(topic, _)| topic == usage.page).map(|(_, text)| render(text));
        let wanted = page.unwrap_or_else(|| sandbox.run(&[usage.word, "--help"]).exits(0).out);
        assert_eq!(sandbox.run(&["help", usage.word]).exits(0).out, wanted, "{}", usage.word);
    }
}

#[test]
fn usage_shows_every_form_and_flag_within_100_columns() {
    let sandbox = Sandbox::new();
    for usage in COMMANDS {
        let ran = sandbox.run(&Vec::from_iter(usage.word.split_whitespace().chain(["--help"]))).exits(0);
        let forms = usage.forms.iter().map(|(arguments, _)| format!("agentwatch {} {arguments}", usage.word));
        for wanted in forms.chain(usage.flags().map(|flag| format!("--{} {}", flag.name, flag.value))) {
            assert!(ran.out.contains(&format!("\n  {}  ", wanted.trim_end())), "no '{wanted}' in {ran:?}");
        }
        let contents = sandbox.run(&["help"]).out;
        assert_eq!(ran.out.lines().chain(contents.lines()).find(|line| line.chars().count() > 100), None);
    }
    assert!(sandbox.run(&["check", "--help"]).out.contains("check NAME PID LOG KIND EXIT_FILE"));
}

#[test]
fn a_wrong_topic_or_shell_is_refused_with_what_would_work() {
    for (args, wanted) in [
        (&["help", "nothing"][..], "no page 'nothing': give one of "),
        (&["help", ""], "no page '': give one of "),
        (&["help", "workers", "more"], "unexpected argument 'more'"),
        (&["completions"], "give one of bash, zsh, fish"),
        (&["completions", "tcsh"], "give one of bash, zsh, fish"),
    ] {
        let ran = Sandbox::new().run(args).exits(2);
        assert!(ran.out.is_empty() && ran.err.contains(wanted), "{ran:?}");
    }
}
