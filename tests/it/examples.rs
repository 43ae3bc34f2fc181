//! Every `sh` block of the README and the manual runs, in a fresh home with a few sessions in it.
//! A block that must not be run is fenced as `console`.

use crate::board::wait_in_pane;
use crate::live::each_row;
use crate::logs::{CANARY, Claude, Codex, Log, PROJECT};
use crate::sandbox::{BINARY, Following, Ran, Sandbox, files, repository, until};
use crate::summary::used;
use crate::workers::install;
use agentwatch::base::time::Time;
use std::collections::HashSet;
use std::fs;
use std::os::unix::process::CommandExt;

/// A block that holds the first text prints the second. Any other block has only to print something.
/// `EVENTS` stands for the number of events in the home, and `^` and `$` for the ends of the output.
const OUTPUTS: &[(&str, &str)] = &[
    ("agentwatch --since 10m", "web           $ npm test\n"),
    ("--only error --project api", "api-server    ✗ cargo test (exit 101)\n"),
    ("--once --json --only write", r#""source": "codex", "text": "/home/dev/web/index.html"}"#),
    ("events --kind command_end,file_change", "src/lib.rs (edit, +1 -1)"),
    ("events tail --json --since 10m", r#""kind": "turn_start""#),
    ("events --redis | redis-cli", "errors: 0, replies: EVENTS\n"),
    (r#"select(.status == "error")"#, "api-server: cargo test (exit 101)\n"),
    ("jq -r '.path", "/home/dev/api-server/src/lib.rs\n/home/dev/web/index.html\n"),
    ("sort -rn | sed 10q", "30000 ms  cargo test\n"),
    ("--cursor audit.cursor", "EVENTS audit.jsonl\n"),
    ("for host in build-1 build-2", "errors: 0, replies: 1\n"),
    ("agentwatch status\n", "approval: git push  │ big  ctx 231  %7\n"),
    ("agentwatch status --watch", "WAITING"),
    ("--only wait --bell", "? approval: git push"),
    ("agentwatch doctor", "2.1.358"),
    ("notify-send", "notify-send -- An agent is waiting api-server: approval: git push\n"),
    ("status-right", "1 waiting\n"),
    ("agentwatch summary\n", "  outside  /home/dev/.bashrc, /home/dev/web/index.html\n"),
    ("select(.outside)", "^/home/dev/.bashrc\n$"),
    (r#"startswith("fetch ")"#, "^docs.rs\n$"),
    ("group_by(.project)", "^231 in, 45 out  api-server\n$"),
    ("switch-client", "^%7\n$"),
    ("launch nap", "DONE nap"),
];

/// What stands in for programs that would reach a desktop, a server or a network.
const FAKES: &[(&str, &str)] = &[
    ("notify-send", r#"echo notify-send "$@""#),
    ("osascript", r#"echo osascript "$@""#),
    ("ssh", r#"[ "$1" = -n ] && shift; mkdir -p "$1" && cd "$1" && shift && exec sh -c "$*""#),
    // Prints its last argument, with its `#(COMMAND)` run.
    ("tmux", r#"for value; do :; done; eval "echo \"$(echo "$value" | sed 's/#(/$(/g')\"""#),
    ("curl", "exit 1"),
    ("gh", "exit 1"),
    ("claude", "exit 1"),
    ("codex", "exit 1"),
    ("cargo", "exit 1"),
    ("make", "exit 1"),
];

/// Each block, after its page and line.
fn blocks() -> Vec<(String, String)> {
    let mut blocks = Vec::new();
    for page in files(&repository("src/manual")).into_iter().chain([repository("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let mut lines = text.lines().zip(1..);
        while let Some((_, number)) = lines.find(|(line, _)| line.trim() == "```sh") {
            let inside = lines.by_ref().map(|(line, _)| line).take_while(|line| line.trim() != "```");
            blocks.push((
                format!("{}:{number}", page.display()),
                inside.flat_map(|line| [line, "\n"]).collect(),
            ));
        }
    }
    blocks
}

/// The blocks that need jq or Redis, or else all the others.
pub fn blocks_needing_programs(wanted: bool) -> impl Iterator<Item = (String, String)> {
    let needs_programs =
        |block: &str| block.split_whitespace().any(|word| ["jq", "redis-cli"].contains(&word));
    blocks().into_iter().filter(move |(_, block)| needs_programs(block) == wanted)
}

/// A Codex session that is idle, and a Claude Code session that waits for this process.
fn furnish(sandbox: &Sandbox) {
    let web = Log::new(Codex, &sandbox.home, "/home/dev/web");
    web.append(web.ago(90).header() + &web.prompt() + &web.ran("npm test", 0));
    web.append(web.edit("/home/dev/web/index.html") + &web.reply());
    let api = Log::new(Claude, &sandbox.home, PROJECT);
    api.append(api.ago(60).header() + &api.prompt() + &api.edit(&format!("{PROJECT}/src/lib.rs")));
    api.append(api.edit("/home/dev/.bashrc") + &api.edit("/home/dev/web/index.html"));
    api.append(api.tool("fetch", "WebFetch", r#""url":"https://docs.rs/a""#) + &api.answer("fetch", ""));
    api.append(used(&api.call("cargo test"), "big", [1, 200, 30, 45]));
    api.clock.set(api.clock.get().map(|at| at + std::time::Duration::from_secs(30)));
    api.append(
        api.result("cargo test", 101) + &api.read(&format!("{PROJECT}/README.md")) + &api.call("git push"),
    );
    wait_in_pane(sandbox, &api);
}

/// The runs of agentwatch that follow and have printed what there was: after their start they sleep only to poll.
fn idle_followers(sandbox: &Sandbox) -> Vec<String> {
    let runs = files(&sandbox.root.join("runs")).into_iter().filter_map(|notes| {
        let pid = notes.file_name()?.to_str()?.to_owned();
        let about = |what| fs::read_to_string(format!("/proc/{pid}/{what}")).ok();
        let is_watching = about("cmdline")?.contains("--watch")
            && fs::read_link(format!("/proc/{pid}/exe")).ok()?.ends_with("agentwatch");
        let has_started = is_watching || fs::read_to_string(&notes).ok()?.contains("Ctrl-C to stop");
        (has_started && about("stat")?.contains(") S ")).then_some(pid)
    });
    runs.collect()
}

/// Ends whatever a failed block has left running.
struct Group(u32);

impl Drop for Group {
    fn drop(&mut self) {
        if std::thread::panicking() {
            _ = std::process::Command::new("bash")
                .args(["-c", &format!("kill -KILL -- -{}", self.0)])
                .output();
        }
    }
}

pub fn run(sandbox: &Sandbox, block: &str) {
    furnish(sandbox);
    let events = sandbox.ok("events --json").lines().len().to_string();
    let runs = sandbox.root.join("runs");
    fs::create_dir(&runs).unwrap();
    install(sandbox, "agentwatch", r#"exec "$BINARY" "$@" 2> "$RUNS/$$""#);
    FAKES.iter().for_each(|(name, script)| install(sandbox, name, script));
    let path = format!("{}:{}", sandbox.root.join("bin").display(), std::env::var("PATH").unwrap());
    // It is noon there, so that all of the sessions are from today.
    let zone = format!("UTC{:+}", Time::now().seconds() / 3600 % 24 - 12);
    let mut bash = sandbox.program("bash");
    bash.args(["-e", "-o", "pipefail", "-c", block]).process_group(0);
    bash.env("PATH", path).env("TZ", zone).env("BINARY", BINARY).env("RUNS", &runs);
    let mut shell = Following::of(&mut bash);
    let (_group, mut ended) = (Group(shell.process.id()), HashSet::new());
    until("the block to end", || {
        for pid in idle_followers(sandbox).into_iter().filter(|pid| ended.insert(pid.clone())) {
            Ran::of(sandbox.program("sh").args(["-c", &format!("kill -INT {pid}")]));
        }
        shell.process.try_wait().unwrap().is_some()
    });
    let notes: String = files(&runs).iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let ran = shell.finish();
    assert!(ran.code == Some(0) && ran.err.is_empty(), "{ran:#?}\n{notes}");
    assert!(!ran.out.contains(CANARY) && !notes.contains(CANARY), "{ran:#?}\n{notes}");
    let mut expected = OUTPUTS.iter().filter(|(text, _)| block.contains(text)).peekable();
    assert!(
        expected.peek().is_some() || !ran.out.is_empty(),
        "no output, and no row in OUTPUTS:\n{block}{notes}"
    );
    for output in expected.map(|(_, output)| output.replace("EVENTS", &events)) {
        assert!(format!("^{}$", ran.out).contains(&output), "no {output:?} in {ran:#?}\n{notes}");
    }
}

#[test]
fn the_examples_run() {
    each_row(blocks_needing_programs(false), |block| run(&Sandbox::new(), &block));
}

#[test]
fn each_expected_output_has_its_example() {
    let blocks = blocks();
    for (text, _) in OUTPUTS {
        assert!(blocks.iter().any(|(_, block)| block.contains(text)), "no example holds {text:?}");
    }
}
