//! The feed as a person sees it, and as a program does.

use crate::logs::{Claude, Codex, Log, PROJECT};
use crate::sandbox::Sandbox;
use agentwatch::base::terminal::cells;

#[cfg(unix)]
pub const NEW_YORK: &str = "EST5EDT,M3.2.0,M11.1.0";
const ALL: &str = "--once --since 2020-01-01";

/// A time zone in which it is now between twelve and one, and the second at which its day began.
#[cfg(unix)]
pub fn noon() -> (String, i64) {
    let hour = agentwatch::base::time::Time::now().seconds() / 3600;
    (format!("LOC{}", hour % 24 - 12), (hour - 12) * 3600)
}

/// A session whose records are all stamped at one moment in the past.
pub fn dated(sandbox: &Sandbox, agent: crate::logs::Agent, cwd: &str) -> Log {
    let log = Log::new(agent, &sandbox.home, cwd);
    log.at("2024-08-06T09:41:00Z");
    log.begin(&[])
}

/// The lines after the day rule, without their clocks. No width is 0.
pub fn rows(sandbox: &Sandbox, flags: &str, columns: usize) -> Vec<String> {
    let ran = sandbox.ok_with(&format!("{ALL} {flags}"), &[("COLUMNS", &columns.to_string())]);
    ran.out.lines().skip(1).map(|line| line.trim_start_matches("09:41:00  ").into()).collect()
}

#[test]
fn a_line_is_a_clock_a_project_a_mark_and_the_action() {
    let sandbox = Sandbox::new();
    let (api, web) = (dated(&sandbox, Claude, PROJECT), dated(&sandbox, Codex, "/home/dev/web"));
    web.append(web.at("2024-08-06T09:41:59Z").ran("npm test", 1) + &web.edit("/etc/hosts"));
    let compaction =
        r#""subtype":"compact_boundary","compactMetadata":{"preTokens":101593,"postTokens":2000}"#;
    let records = [
        api.prompt(),
        api.read(&format!("{PROJECT}/README.md")),
        api.edit(&format!("{PROJECT}/src/auth.py")),
        api.tool("edit", "Edit", r#""file_path":"/home/dev/api-server/src/gone.py""#),
        api.failure("edit", "File does not exist."),
        api.call("rm -r build"),
        api.failure("rm -r build", "The user doesn't want to proceed with this tool use."),
        api.call("sleep 9"),
        api.failure("sleep 9", "[Request interrupted by user for tool use]"),
        api.record("system", compaction),
        api.api_error(429),
    ];
    api.append(records.concat());
    let wanted = "\
── Tue 6 Aug 2024 ──────────────────────────
09:41:00  api-server    » you
09:41:00  api-server    · README.md
09:41:00  api-server    ✎ src/auth.py +1 -1
09:41:00  api-server    ✗ edit gone.py
09:41:00  api-server    $ rm -r build
09:41:00  api-server    ✗ rm -r build (denied)
09:41:00  api-server    $ sleep 9
09:41:00  api-server    ✗ sleep 9 (interrupted)
09:41:00  api-server    ≡ compacted, 99,593 tokens dropped
09:41:00  api-server    ✗ api error 429
09:41:59  web           $ npm test
09:41:59  web           ✗ npm test (exit 1)
09:41:59  web           ✎ /etc/hosts +1 -1
";
    assert_eq!(sandbox.ok(&format!("{ALL} --reads")).out, wanted);
}

#[test]
fn json_has_six_sorted_keys_and_utc_whatever_the_terminal() {
    let sandbox = Sandbox::new();
    let log = dated(&sandbox, Claude, PROJECT);
    let command = format!("cd {PROJECT} && echo \"é 🦀\" \\ /\t\n\x1b\u{2028}");
    let (turn, call) = (log.prompt(), log.call(&command));
    log.append(turn + &call.replace("09:41:00.000Z", "15:11:07.412345678+05:30"));
    let wanted = r#"{"at": "2024-08-06T09:41:00+00:00", "kind": "turn", "project": "api-server", "session": "ID", "source": "claude", "text": ""}
{"at": "2024-08-06T09:41:07.412345+00:00", "kind": "cmd", "project": "api-server", "session": "ID", "source": "claude", "text": "cd /home/dev/api-server && echo \"é 🦀\" \\ /\t\n\u001b\u2028"}
"#;
    let ran = sandbox.ok_with(&format!("{ALL} --json --color --ids"), &[("TZ", "JST-9"), ("COLUMNS", "40")]);
    assert_eq!((ran.out, ran.err), (wanted.replace("ID", &log.session), String::new()));
}

#[test]
#[cfg(unix)]
fn clocks_are_local_and_a_rule_marks_each_change_of_day() {
    let sandbox = Sandbox::new();
    let log = dated(&sandbox, Claude, PROJECT);
    for at in ["03-10T04:59:59", "03-10T06:59:59", "03-10T07:00:00", "11-03T05:30:00", "11-03T06:30:00"] {
        log.append(log.at(&format!("2024-{at}Z")).call("ls"));
    }
    for (zone, wanted) in [
        (
            NEW_YORK,
            "Sat 9 Mar 2024|23:59:59|Sun 10 Mar 2024|01:59:59|03:00:00|Sun 3 Nov 2024|01:30:00|01:30:00",
        ),
        ("JST-9", "Sun 10 Mar 2024|13:59:59|15:59:59|16:00:00|Sun 3 Nov 2024|14:30:00|15:30:00"),
    ] {
        let out = sandbox.ok_with(ALL, &[("TZ", zone)]).out.replace("  api-server    $ ls", "");
        let outline: Vec<_> = out.lines().map(|line| line.trim_matches(['─', ' '])).collect();
        assert_eq!(outline.join("|"), wanted);
    }
    let today = Sandbox::new();
    today.log(Claude, &["ls"]);
    assert_eq!(today.ok_with(ALL, &[("TZ", &noon().0)]).lines().len(), 1, "a rule for today");
}

#[test]
fn a_long_line_loses_its_end_a_path_its_front_and_a_cause_nothing() {
    let sandbox = Sandbox::new();
    let (log, command) = (dated(&sandbox, Claude, PROJECT), format!("make{}", " target".repeat(50)));
    log.append(log.ran(&command, 127) + &log.edit(&format!("{PROJECT}/{}auth.py", "folder/".repeat(20))));
    let wanted = [
        "api-server    $ make target target targ…",
        "api-server    ✗ make target … (exit 127)",
        "api-server    ✎ …er/folder/auth.py +1 -1",
    ];
    assert_eq!(rows(&sandbox, "", 50), wanted);
    assert_eq!(rows(&sandbox, "", 0)[0], format!("api-server    $ {command}"), "a pipe has no width");
}

#[test]
fn every_line_fits_the_window_in_cells() {
    let sandbox = Sandbox::new();
    let log = dated(&sandbox, Claude, "/home/dev/日本語のプロジェクト");
    let (wide, narrow) = (format!("echo {}", "漢字🦀".repeat(40)), "e\u{301}".repeat(200));
    log.append(log.prompt() + &log.ran(&wide, 127) + &log.edit(&format!("/{wide}")) + &log.call(&narrow));
    for view in ["--once", "--once --ids", "events", "status"] {
        for columns in [40, 41, 57, 80, 133] {
            let line = format!("{view} --since 2020-01-01");
            let ran = sandbox.ok_with(&line, &[("COLUMNS", &columns.to_string())]);
            assert_eq!(ran.out.lines().map(cells).max(), Some(columns), "{view}\n{}", ran.out);
        }
    }
}

#[test]
fn paths_read_as_from_inside_the_project_also_those_of_windows() {
    for agent in [Claude, Codex] {
        for (cwd, command, file, [run, write]) in [
            (
                "/p/api",
                "cd /p/api && cp /p/api/a /p/api-old/a",
                "/p/api/src/b",
                ["$ cp a /p/api-old/a", "✎ src/b"],
            ),
            ("/p/api", "cd /srv && make", "/p/api-old/b", ["$ cd /srv && make", "✎ /p/api-old/b"]),
            (r"C:\dev\api", r"del C:\dev\api\a.rs", r"C:\dev\api\src\b.rs", ["$ del a.rs", r"✎ src\b.rs"]),
            (r"C:\dev\api", "dir", r"D:\dev\api\b.rs", ["$ dir", r"✎ D:\dev\api\b.rs"]),
            (r"\\host\share\api", "dir", r"\\host\share\api\b.rs", ["$ dir", "✎ b.rs"]),
        ] {
            let sandbox = Sandbox::new();
            let log = dated(&sandbox, agent, cwd);
            log.append(log.ran(command, 0) + &log.edit(file));
            assert_eq!(
                rows(&sandbox, "", 0),
                [format!("api           {run}"), format!("api           {write} +1 -1")]
            );
            assert_eq!(sandbox.ok("--once --json").labels(), [command, &format!("write: {file}")]);
        }
    }
}

#[test]
fn two_directories_never_share_a_label() {
    let sandbox = Sandbox::new();
    let wanted = [
        ("/dev/acme/api", "acme/api"),
        ("/dev/globex/api", "globex/api"),
        ("/dev/web", "web"),
        ("/dev/shop-worktree-billing-retry", "…billing-re…"),
        ("/dev/shop-worktree-login-retry", "…login-retry"),
    ];
    for (cwd, label) in wanted {
        let log = dated(&sandbox, Claude, cwd);
        log.append(log.call(label));
    }
    let rows = rows(&sandbox, "", 60);
    assert!(wanted.iter().all(|(_, label)| rows.contains(&format!("{label:14}$ {label}"))), "{rows:#?}");
}

#[test]
fn the_label_column_grows_to_a_fifth_of_the_window_and_never_shrinks() {
    let (sandbox, long) = (Sandbox::new(), "a-project-with-a-name-that-goes-on-and-on");
    for (second, name) in ["api", "shop.worktrees/fix-login", "web", long].into_iter().enumerate() {
        let log = dated(&sandbox, Claude, &format!("/dev/{name}"));
        log.append(log.at(&format!("2024-08-06T09:41:00.{second}Z")).call("ls"));
    }
    for (columns, wanted) in [
        (50, ["api         ", "shop:fix-lo…", "web         ", "a-project-w…"]),
        (100, ["api         ", "shop:fix-login", "web           ", "a-project-with-a-na…"]),
        (0, ["api         ", "shop:fix-login", "web           ", "a-project-with-a-name-that-goes…"]),
    ] {
        assert_eq!(rows(&sandbox, "", columns), wanted.map(|label| format!("{label}  $ ls")));
    }
}

#[test]
fn the_id_column_marks_what_a_subagent_did() {
    let sandbox = Sandbox::new();
    let log = dated(&sandbox, Claude, PROJECT);
    log.append(log.call("a") + &log.tool("task", "Agent", ""));
    let subagent = log.subagent("task", 1);
    subagent.append(subagent.call("b"));
    let (id, mut rows) = (&log.session[28..], rows(&sandbox, "--ids --only cmd", 0));
    rows.sort();
    assert_eq!(rows, [format!("api-server    {id}   $ a"), format!("api-server    {id}+  $ b")]);
}

#[test]
fn a_pipe_gets_colour_only_when_asked_and_colour_changes_no_text() {
    let sandbox = Sandbox::new();
    let log = dated(&sandbox, Claude, PROJECT);
    log.append(log.prompt() + &log.ran("make", 1));
    for view in ["--once", "events", "status --stale 9999d"] {
        let run =
            |flags| sandbox.ok_with(&format!("{view} {flags}"), &[("TERM", "xterm"), ("COLUMNS", "60")]).out;
        let (plain, painted) = (run(""), run("--color"));
        let without_codes: String =
            format!("m{painted}").split('\x1b').map(|run| run.split_once('m').unwrap().1).collect();
        // The board's clock may tick between two runs.
        let timeless = |text: &str| text.replace(|sign: char| sign.is_ascii_digit() || sign == ' ', "");
        assert!(
            painted.contains("\x1b[0m") && !(run("--color --no-color") + &plain).contains('\x1b'),
            "{view}"
        );
        assert_eq!(timeless(&without_codes), timeless(&plain));
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs script; run by make test-system"]
fn a_terminal_gets_its_own_width_and_colour_unless_refused() {
    use crate::sandbox::{BINARY, Ran};
    let sandbox = Sandbox::new();
    sandbox.log(Claude, &[&"x".repeat(200)]);
    let on_terminal = |settings: &str, flags: &str| {
        let line = format!("stty cols 67; TERM=xterm {settings} \"$BINARY\" --once {flags}");
        Ran::of(sandbox.program("script").env("BINARY", BINARY).args(["-qec", &line, "/dev/null"]))
            .exits(0)
            .out
    };
    assert!(on_terminal("", "").contains('\x1b'));
    for (settings, flags) in [("", "--no-color"), ("NO_COLOR=1", ""), ("TERM=dumb", "")] {
        assert_eq!(on_terminal(settings, flags).lines().last().map(cells), Some(67), "{settings}{flags}");
    }
}
