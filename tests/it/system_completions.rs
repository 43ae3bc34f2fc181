//! Each completion script in its real shell, with the keys typed into a terminal.

use crate::sandbox::{Ran, Sandbox, append, until};
use std::fs;

/// What is typed after `agentwatch` and before Tab, and the arguments that the program then gets.
const CASES: &[(&str, &str)] = &[
    ("sta", "status"),
    ("--no-c", "--no-color"),
    ("--cla", "--claude"),
    ("status --wa", "status --watch"),
    ("--wa", "--wa"),
    ("check --g", "check --gate"),
    ("check --wa", "check --wait"),
    ("sum", "summary"),
    ("summary --until yes", "summary --until yesterday"),
    ("check --kind cl", "check --kind claude-json"),
    ("events --kind state", "events --kind state_change"),
    ("events --json ta", "events --json tail"),
    ("--only turn,wr", "--only turn,write"),
    ("--since yes", "--since yesterday"),
    ("--since=yes", "--since=yesterday"),
    ("--only=turn,wr", "--only=turn,write"),
    ("--project status sta", "--project status status"),
    ("--project=check events --red", "--project=check events --redis"),
    ("--project sta", "--project sta"),
    ("--session place-fi", "--session place-fi"),
    ("--home place-f", "--home place-folder"),
    ("events --cursor place-fi", "events --cursor place-file"),
    ("check place-fi", "check place-file"),
    ("help wor", "help workers"),
    ("completions z", "completions zsh"),
];

struct Terminal(Sandbox);

impl Terminal {
    fn tmux(&self, args: &[&str]) -> Ran {
        Ran::of(self.0.program("tmux").args(["-S", "tmux.socket", "-f", "/dev/null"]).args(args))
    }

    fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"]).out
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

/// `setup` loads the script, which is in `scripts/_agentwatch`, and has `agentwatch` note its arguments in `ran`.
fn completes(shell: &[&str], setup: &str) {
    let terminal = Terminal(Sandbox::new());
    let root = &terminal.0.root;
    append(&root.join("scripts/_agentwatch"), terminal.0.run(&["completions", shell[0]]).exits(0).out);
    append(&root.join("setup"), format!("{setup}\nagentwatch ready\n"));
    ["ran", "place-file", "place-folder/inner"].iter().for_each(|name| append(&root.join(name), ""));
    terminal.tmux(&[&["new-session", "-d", "-x", "200", "-y", "200", "env"], shell].concat()).exits(0);

    let typed = CASES.iter().map(|&(typed, wanted)| (format!("agentwatch {typed}\t"), wanted));
    for (count, (keys, wanted)) in [("source ./setup".into(), "ready")].into_iter().chain(typed).enumerate() {
        // Keys that come before the prompt would not be read by the line editor.
        until("a prompt", || {
            count == 0 || terminal.screen().trim_end().ends_with(&format!("prompt-{count}>"))
        });
        terminal.tmux(&["send-keys", &keys, "Enter"]).exits(0);
        let line = || fs::read_to_string(root.join("ran")).unwrap().lines().nth(count).map(str::to_owned);
        until("the line to run", || line().is_some());
        // The shells differ in whether a folder keeps its slash.
        assert_eq!(line().unwrap().trim_end_matches('/'), wanted, "{keys}\n{}", terminal.screen());
    }
}

const NOTE: &str = r#"agentwatch() { echo "$*" >> ran; count=$((count + 1)); PS1="prompt-$count> "; }"#;

#[test]
#[ignore = "needs bash and tmux; run by make test-system"]
fn bash() {
    completes(&["bash", "--norc"], &format!("{NOTE}\nsource scripts/_agentwatch"));
}

#[test]
#[ignore = "needs zsh and tmux; run by make test-system"]
fn zsh_from_its_function_path() {
    completes(
        &["zsh", "-f"],
        &format!("{NOTE}\nfpath=($PWD/scripts $fpath); autoload compinit; compinit -u -D"),
    );
}

#[test]
#[ignore = "needs zsh and tmux; run by make test-system"]
fn zsh_sourced() {
    completes(
        &["zsh", "-f"],
        &format!("{NOTE}\nautoload compinit; compinit -u -D; source scripts/_agentwatch"),
    );
}

#[test]
#[ignore = "needs fish and tmux; run by make test-system"]
fn fish() {
    let setup = r#"function agentwatch; echo "$argv" >> ran; set -ga runs run; end
        function fish_prompt; echo -n prompt-(count $runs)'> '; end
        source scripts/_agentwatch"#;
    completes(&["fish", "--no-config"], setup);
}
