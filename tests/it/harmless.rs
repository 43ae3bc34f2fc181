//! What is printed from a log cannot drive a terminal, and holds no credential.

use crate::json::quoted;
use crate::logs::{CANARY, Claude, Codex, Log};
use crate::sandbox::{Ran, Sandbox};

const VIEWS: [&str; 7] =
    ["--once --ids", "--once --json", "events", "events --json", "events --redis", "status", "status --json"];
const CONTROLS: &str = "\x1b[2J\x1b]0;x\x07\u{9b}31m\x7f\r\x08\0\u{202e}\u{2066}\u{200f}\u{2028}";

#[track_caller]
fn assert_harmless(ran: &Ran, shows: &str) {
    let text = [&*ran.out, &ran.err].concat();
    let text = if ran.command.contains("--redis") { text.replace("\r\n", "\n") } else { text };
    let is_control = |sign: char| CONTROLS.contains(sign) && !sign.is_ascii_graphic();
    assert!(text.contains(shows) && !text.contains(is_control), "{ran:#?}");
}

#[test]
fn controls_in_any_field_reach_no_output() {
    for agent in [Claude, Codex] {
        let sandbox = Sandbox::new();
        let log = Log::new(agent, &sandbox.home, &format!("/home/{CONTROLS}")).begin(&[]);
        let (command, name) = (format!("git clone {CONTROLS}\nend"), quoted(CONTROLS));
        log.append(log.prompt() + &log.ran(&command, 1) + &log.edit(&format!("/{CONTROLS}\n.py")));
        log.append(
            log.tool("odd", name.trim_matches('"'), "") + &log.record(name.trim_matches('"'), r#""a":1"#),
        );
        let folder = quoted(&format!("/{CONTROLS}"));
        log.append(log.tool("far", "exec_command", &format!(r#""cmd":"ls","workdir":{folder}"#)));
        log.append(log.tool("agent", "Agent", &format!(r#""subagent_type":{name}"#)));
        log.append(log.prompt().replacen(
            '{',
            &format!(r#"{{"gitBranch":{name},"permissionMode":{name},"#),
            1,
        ));
        log.append(log.call(&command));
        for view in VIEWS {
            ["", "--raw"]
                .iter()
                .for_each(|raw| assert_harmless(&sandbox.ok(&format!("{view} {raw}")), "end"));
        }
        assert_harmless(&sandbox.ok("doctor"), "unknown records");
        assert_eq!(sandbox.ok("--once --only cmd").out.matches(" $ git clone").count(), 2);
        assert_eq!(
            sandbox.ok("--once --json --only cmd").labels().iter().filter(|&it| *it == command).count(),
            2
        );
    }
}

#[test]
fn controls_in_an_argument_reach_no_message() {
    let (sandbox, word) = (Sandbox::new(), CONTROLS.replace('\0', "") + "end");
    for args in
        [&["--only", &word][..], &["--home", &word], &["events", &word], &[&word], &[&format!("--{word}")]]
    {
        assert_harmless(&sandbox.run(args).exits(2), "end");
    }
}

/// Claude Code's session is its file's name.
#[cfg(target_os = "linux")]
fn with_hostile_file_name() -> Sandbox {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::new();
    let log = sandbox.log(Claude, &[]);
    log.append("damaged\n".to_owned() + &log.call("make"));
    let name = [CONTROLS.replace('\0', "").as_bytes(), b"\xff\x1b.jsonl"].concat();
    std::fs::rename(&log.path, log.path.with_file_name(std::ffi::OsStr::from_bytes(&name))).unwrap();
    sandbox
}

#[test]
#[cfg(target_os = "linux")]
fn controls_in_a_file_name_reach_no_output() {
    let sandbox = with_hostile_file_name();
    for view in VIEWS.iter().chain(&["doctor"]) {
        assert_harmless(&sandbox.ok(view), ".jsonl");
    }
}

#[test]
fn bytes_that_are_not_utf8_become_replacement_characters() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Claude, &[]);
    let call = log.call("echo ~ LONE");
    log.append(
        call.replace("LONE", r"\ud83e")
            .bytes()
            .map(|byte| if byte == b'~' { 0xff } else { byte })
            .collect::<Vec<_>>(),
    );
    assert_eq!(sandbox.ok("--once --json").labels(), ["echo \u{fffd} \u{fffd}"]);
}

#[test]
fn credentials_and_here_documents_are_in_no_output_unless_raw() {
    for (command, masked) in [
        ("API_TOKEN=hunter2x make", "API_TOKEN=*** make"),
        (
            "curl -H 'Authorization: Bearer hunter2x' localhost",
            "curl -H 'Authorization: Bearer ***' localhost",
        ),
        ("git clone https://dev:hunter2x@example.com/a.git", "git clone https://dev:***@example.com/a.git"),
        ("tee a.md <<'EOF'\nhunter2x\nEOF", "tee a.md <<'EOF'\n…\nEOF"),
    ] {
        for agent in [Claude, Codex] {
            let sandbox = Sandbox::new();
            let log = sandbox.log(agent, &[]);
            // One call has failed and one is open, so that the board shows it too.
            log.append(log.prompt() + &log.ran(command, 1) + &log.call(command));
            assert_eq!(
                sandbox.ok("--once --json").labels(),
                ["turn", masked, &format!("error: {masked}"), masked]
            );
            assert_eq!(sandbox.ok("--once --json --raw").labels()[1], command);
            for view in VIEWS {
                let (usual, raw) = (sandbox.ok(view), sandbox.ok(&format!("{view} --raw")));
                assert!(!usual.shows("hunter2x") && raw.shows("hunter2x"), "{usual:#?}\n{raw:#?}");
            }
        }
    }
}

#[test]
fn a_patch_sent_through_the_shell_is_no_command_even_when_raw() {
    let sandbox = Sandbox::new();
    let log = sandbox.log(Codex, &["ls"]);
    log.append(log.call(&format!(
        "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: a\n+{CANARY}\n*** End Patch\nEOF"
    )));
    assert_eq!(sandbox.ok("--once --json --raw").labels(), ["ls"]);
    assert!(VIEWS.iter().all(|view| !sandbox.ok(&format!("{view} --raw")).shows(CANARY)));
}

#[test]
fn a_patch_is_in_no_output_whatever_carries_it() {
    let patch = format!("*** Begin Patch\n*** Add File: a\n+{CANARY}\n*** End Patch");
    let (quoted_patch, in_variable) =
        (format!("apply_patch '{patch}'"), format!("$p = \"{}\"", patch.replace('\n', "`n")));
    for words in [
        &["applypatch", &patch][..],
        &["codex.exe", "--codex-run-as-apply-patch", &patch],
        &["bash", "-euc", &quoted_patch],
        &["/usr/bin/env", "bash", "-lc", &quoted_patch],
        &["docker", "exec", "box", "sh", "-c", &quoted_patch],
        &["pwsh", "-Command", &in_variable],
    ] {
        let sandbox = Sandbox::new();
        let log = sandbox.log(Codex, &["ls"]);
        let words: Vec<String> = words.iter().map(|word| quoted(word)).collect();
        log.append(log.tool("patch", "shell", &format!(r#""command":[{}]"#, words.join(","))));
        assert_eq!(sandbox.ok("events --json --kind tool_start").out.lines().count(), 2);
        assert!(VIEWS.iter().all(|view| !sandbox.ok(&format!("{view} --raw")).shows(CANARY)), "{words:?}");
    }
}

#[test]
fn commands_of_ci_runners_stay_text() {
    let (sandbox, command) = (Sandbox::new(), "echo a##[error]x a##vso[task.complete]");
    let log = sandbox.log(Claude, &[]);
    log.append(log.prompt() + &log.call(command));
    for view in VIEWS {
        let ran = sandbox.ok(view);
        assert!(ran.shows("[error]x") && !ran.shows("##[") && !ran.shows("##vso["), "{ran:#?}");
    }
    assert_eq!(sandbox.ok("--once --json --only cmd").labels(), [command]);
}
