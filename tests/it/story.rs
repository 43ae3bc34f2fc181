//! What reached out, where a command ran, what a write changed, and when a turn is over.

use crate::fixtures::{self, MARK};
use crate::json::quoted;
use crate::layout::{dated, rows};
use crate::logs::{CANARY, Claude, Codex, PROJECT};
use crate::sandbox::{Sandbox, copy_home};

/// The feed's lines from their marks on. No width is 0.
fn texts(sandbox: &Sandbox, columns: usize) -> Vec<String> {
    rows(sandbox, "", columns).iter().map(|row| row.split_once("  ").unwrap().1.trim_start().into()).collect()
}

fn field(sandbox: &Sandbox, kind: &str, name: &str) -> Vec<String> {
    let events = sandbox.ok(&format!("events --json --kind {kind}")).objects();
    events.iter().map(|event| event.get(name).unwrap_or("-").into()).collect()
}

#[test]
fn a_call_is_a_line_unless_it_is_a_search_or_bookkeeping() {
    for (tool, input, line, kind, target) in [
        ("WebFetch", r#""url":"https://docs.rs:8443/a""#, "fetch docs.rs:8443", "web", "docs.rs:8443"),
        ("WebFetch", "", "fetch", "web", "-"),
        ("WebSearch", r#""query":"a""#, "search the web", "web", "-"),
        ("mcp__github__create_issue", "", "mcp github/create_issue", "mcp", "github/create_issue"),
        ("Agent", r#""subagent_type":"Explore""#, "subagent Explore", "subagent", "Explore"),
        ("Skill", r#""skill":"deploy""#, "skill deploy", "skill", "deploy"),
        ("LaunchRocket", "", "LaunchRocket", "other", "-"),
        ("Grep", "", "", "search", "-"),
        ("TodoWrite", "", "", "other", "-"),
    ] {
        let sandbox = Sandbox::new();
        let log = dated(&sandbox, Claude, PROJECT);
        log.append(log.tool("it", tool, input) + &log.failure("it", CANARY));
        let wanted = match line {
            "" => vec![format!("✗ {tool}")],
            _ => vec![format!("→ {line}"), format!("✗ {line}")],
        };
        assert_eq!(texts(&sandbox, 0), wanted);
        assert_eq!(sandbox.ok("--once --json --only error").labels(), [format!("error: {tool}")]);
        assert_eq!(
            ["tool_kind", "target"].map(|name| field(&sandbox, "tool_start", name)),
            [[kind], [target]]
        );
    }
}

#[test]
fn of_a_url_only_the_host_reaches_any_output() {
    let (sandbox, cases) = (Sandbox::new(), fixtures::cases());
    copy_home(&cases.iter().find(|case| case.name == "urls").unwrap().home(), &sandbox.home);
    let views = [
        "--once",
        "--once --json",
        "events",
        "events --json",
        "events --redis",
        "summary",
        "summary --json",
        "status",
    ];
    for view in views {
        for raw in ["", "--raw"] {
            let ran = sandbox.ok(&format!("{view} {raw} --since 2020-01-01"));
            assert!(ran.shows("docs.example.com:8443") && !ran.shows(MARK), "{ran:#?}");
        }
    }
}

#[test]
fn a_command_says_where_it_ran_and_then_keeps_its_paths() {
    let far = "/home/dev/projects/acme/api.worktrees/release/fix-login";
    for (cwd, folder, command, columns, wanted) in [
        ("/p/api", "/p/api/", "rm /p/api/a", 0, "$ rm a"),
        ("/p/api", "/p/api/web", "rm /p/api/a", 0, "$ (in web) rm /p/api/a"),
        ("/p/api", "/p/old", "make", 0, "$ (in /p/old) make"),
        (r"C:\p\api", r"c:\P\API", "make", 0, "$ make"),
        (r"C:\p\api", r"c:\P\API\Web", "make", 0, "$ (in Web) make"),
        ("/p/api", far, "git push origin main", 70, "$ (in …release/fix-login) git push origin main"),
        ("/p/api", far, "git push --force origin main", 62, "$ (in …e/fix-login) git push --force …"),
    ] {
        let sandbox = Sandbox::new();
        let log = dated(&sandbox, Codex, cwd);
        let input = format!(r#""cmd":"{command}","workdir":{}"#, quoted(folder));
        log.append(log.tool(command, "exec_command", &input) + &log.result(command, 0));
        assert_eq!(texts(&sandbox, columns), [wanted]);
        assert_eq!(sandbox.ok("--once --json").labels(), [command]);
        for kind in ["command_start", "command_end"] {
            assert_eq!(field(&sandbox, kind, "workdir"), [if wanted.contains("(in") { folder } else { "-" }]);
        }
    }
}

#[test]
fn a_failure_elsewhere_keeps_its_paths_too() {
    let sandbox = Sandbox::new();
    let mut log = dated(&sandbox, Claude, "/p/api");
    log.append(log.ran("cd web", 0));
    log.cwd = "/p/api/web".into();
    log.append(log.ran("rm /p/api/a", 1));
    assert_eq!(texts(&sandbox, 0), ["$ cd web", "$ (in web) rm /p/api/a", "✗ rm /p/api/a (exit 1)"]);
}

#[test]
fn a_write_says_what_changed() {
    let (update, line) = (r#""type":"update","unified_diff":"@@\n-"#, format!(r"{CANARY}\n"));
    for (change, wanted) in [
        (format!(r#"{update}{line}+{line}+{line}""#), "✎ a.py +2 -1"),
        (format!(r#"{update}{line}""#), "✎ a.py -1"),
        (format!(r#""type":"add","content":"{line}{line}""#), "✎ a.py +2 (new)"),
        (r#""type":"add","content":"""#.into(), "✎ a.py (new)"),
        (format!(r#""type":"delete","content":"{line}""#), "✎ a.py (deleted)"),
    ] {
        let sandbox = Sandbox::new();
        let log = dated(&sandbox, Codex, PROJECT);
        let item = format!(r#""type":"FileChange","id":"patch","changes":{{"{PROJECT}/a.py":{{{change}}}}}"#);
        log.append(log.record("event_msg", &format!(r#""type":"item_completed","item":{{{item}}}"#)));
        assert_eq!(texts(&sandbox, 0), [wanted]);
    }
}

#[test]
fn a_turn_is_done_only_if_it_ends_well() {
    let sandbox = Sandbox::new();
    let log = dated(&sandbox, Claude, PROJECT);
    log.append(log.prompt() + &log.at("2024-08-06T09:45:12Z").reply() + &log.prompt() + &log.api_error(529));
    let out = sandbox.ok("--once").out;
    let texts: Vec<&str> = out.lines().skip(1).map(|line| &line[24..]).collect();
    assert_eq!(texts, ["» you", "■ done in 4m12s", "» you", "✗ api error 529"]);
}

#[test]
fn the_time_until_done_includes_the_wait_for_a_subagent() {
    let home = crate::sandbox::repository("fixtures/recordings/claude-2.1.358-subagent_background/home");
    let out = Sandbox::new().run(&["--once", "--since=2020-01-01", "--home", home.to_str().unwrap()]).out;
    assert_eq!(
        Vec::from_iter(out.lines().filter_map(|line| line.split_once("■ ")).map(|it| it.1)),
        ["done in 7.0s", "done in 1.3s"]
    );
}

#[test]
fn tokens_and_settings_read_as_text() {
    let sandbox = Sandbox::new();
    let log = dated(&sandbox, Claude, PROJECT);
    let counts = r#""input_tokens":10,"cache_read_input_tokens":1000,"cache_creation_input_tokens":100,"output_tokens":40"#;
    let response = format!(r#""message":{{"id":"msg_1","model":"big","content":[],"usage":{{{counts}}}}}"#);
    log.append(log.prompt().replacen('{', r#"{"gitBranch":"main","permissionMode":"plan","#, 1));
    log.append(log.record("assistant", &response));
    let out = sandbox.ok("events --kind usage,settings").out;
    let texts: Vec<&str> = out.lines().skip(1).map(|line| &line[24..]).collect();
    let wanted = [
        "settings      branch main, mode plan",
        "usage         big: 10 in, 40 out, cache 1,000 read, 100 written",
    ];
    assert_eq!(texts, wanted);
}
