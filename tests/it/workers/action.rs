//! Runs the Action's script as a runner does: with bash, its `env` block, and `GITHUB_OUTPUT`.

use super::{GONE, done, finished, install, read};
use crate::sandbox::{BINARY, Ran, Sandbox, repository};
use std::fs;

fn gate(sandbox: &Sandbox, inputs: &[(&str, &str)]) -> Ran {
    let folder = repository(".github/actions/gate");
    let action = fs::read_to_string(folder.join("action.yml")).unwrap();
    let (head, script) = action.split_once("run: |\n").unwrap();
    assert!(!script.contains("${{"), "an expression would become script text");
    let mut bash = sandbox.program("bash");
    bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", &format!("PATH=$PWD/bin\n{script}")]);
    bash.env("GITHUB_OUTPUT", "outputs").env("GITHUB_ACTION_PATH", folder).env("RUNNER_TEMP", &sandbox.home);
    let usual = [
        ("name", "w"),
        ("pid", GONE),
        ("log", "logs/w.log"),
        ("kind", "other"),
        ("exit_file", "logs/w.exit"),
    ];
    for (variable, input) in head.lines().filter_map(|line| line.trim().split_once(": ${{ inputs.")) {
        bash.env(
            variable,
            inputs.iter().chain(&usual).find(|(name, _)| input == format!("{name} }}}}")).unwrap().1,
        );
    }
    Ran::of(&mut bash)
}

fn runner(exit: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    finished(&sandbox, "w", "", exit);
    install(&sandbox, "agentwatch", &format!("exec '{BINARY}' \"$@\""));
    sandbox
}

#[test]
fn only_done_passes_and_every_verdict_has_outputs() {
    let alive = std::process::id().to_string();
    for (pid, exit, summary, watch_code, code) in [
        (GONE, "0", done("w", "none"), 0, 0),
        (GONE, "1", "FAILED w — exit=1".into(), 2, 2),
        ("", "0", "STALL w — invalid pid record".into(), 2, 2),
        (&alive, "0", format!("RUNNING w pid={alive}"), 0, 2),
    ] {
        let sandbox = runner(exit);
        assert_eq!(gate(&sandbox, &[("pid", pid)]).exits(code).lines(), [&summary]);
        let status = summary.split(' ').next().unwrap();
        let outputs = format!("status={status}\nsummary={summary}\nwatch_exit_code={watch_code}\n");
        assert_eq!(read(&sandbox, "outputs"), outputs);
    }
}

#[test]
fn a_name_is_never_script_flag_or_output() {
    for name in ["a\"b'c", "$(: > ran) `: > ran`", "\"; : > ran; \"", "w\nstatus=DONE", "--help", "%s *"] {
        let sandbox = runner("1");
        gate(&sandbox, &[("name", name)]).exits(2);
        let summary = format!("FAILED {} — exit=1", name.replace('\n', " "));
        assert_eq!(
            read(&sandbox, "outputs"),
            format!("status=FAILED\nsummary={summary}\nwatch_exit_code=2\n")
        );
        assert!(!sandbox.root.join("ran").exists());
    }
}

#[test]
fn a_bad_kind_gives_no_outputs() {
    let sandbox = runner("0");
    assert!(gate(&sandbox, &[("kind", "codex_json"), ("pid", "")]).exits(2).err.contains("kind must be"));
    assert_eq!(read(&sandbox, "outputs"), "");
}

#[test]
fn with_none_installed_it_builds_its_own_checkout() {
    let sandbox = runner("0");
    let cargo = r#"[ -f Cargo.toml ] || exit 1; until [ "$1" = --root ]; do shift; done"#;
    install(
        &sandbox,
        "cargo",
        &format!(r#"{cargo}; /bin/mkdir -p "$2/bin"; /bin/ln -s '{BINARY}' "$2/bin""#),
    );
    fs::remove_file(sandbox.root.join("bin/agentwatch")).unwrap();
    assert_eq!(gate(&sandbox, &[]).exits(0).lines(), [done("w", "none")]);
}
