//! Cases that the recordings do not hold.

use super::request::{self, Reading};
use crate::agents::tests::story;
use crate::agents::{Counter, codex};
use crate::json::Text;
use crate::model::fact::Action;

pub const READING: Reading = Reading { counter: Counter { is_on: true }, on_windows: false };

#[test]
fn a_very_long_directory_is_not_repeated_for_each_file_read() {
    let long = "/w".repeat(300);
    for (cwd, workdir, files, wanted) in [
        ("/p", "/w", 100, "read /w/a"),
        ("/p", "w/", 1, "read /p/w/a"),
        ("/p", &long, 100, "read a"),
        (&long, "", 100, "read a"),
    ] {
        let files = "a ".repeat(files);
        let item =
            |fields: &str| format!("{{@,'type':'response_item','payload':{{{fields},'call_id':'c'}}}}");
        let arguments = format!(r"{{\'cmd\':\'cat {files}\',\'workdir\':\'{workdir}\'}}");
        let records: [&str; _] = [
            &format!("{{@,'type':'session_meta','payload':{{'id':'s','cwd':'{cwd}'}}}}"),
            &item(&format!("'type':'function_call','name':'exec_command','arguments':'{arguments}'")),
            &item(r"'type':'function_call_output','output':'Process exited with code 0\nOutput:\n'"),
        ];
        let told = story(&codex::AGENT, "sessions/rollout-s.jsonl", &records);
        assert_eq!(told.split(", ").last(), Some(wanted), "{told}");
    }
}

#[test]
fn codex_says_no_more_than_its_outputs() {
    let record = |kind: &str, fields: &str| {
        format!("{{@,'type':'response_item','payload':{{'type':'{kind}','call_id':'c',{fields}}}}}")
    };
    let command = |line: &str| format!(r"'name':'exec_command','arguments':'{{\'cmd\':\'{line}\'}}'");
    let script = |source: &str| format!("'name':'exec','input':'{source}'");
    let patch =
        r"'name':'apply_patch','input':'*** Begin Patch\n*** Add File: /a\n+x\n*** End Patch'".to_owned();
    let here = r"apply_patch <<E\\n*** Begin Patch\\n*** Add File: a\\n+x\\n*** End Patch\\nE";
    let not_started =
        |why: &str| format!(r"'exec_command failed: CreateProcess {{ message: \'Rejected({why})'");
    let refusal = r"[{'text':'Script failed'},{'text':'Script error:\napproval policy is Never'}]";
    for (call, output, wanted) in [
        (patch.clone(), r"'Wall time: 0\nOutput:\nExit code: 0\n'", "wrote /a"),
        (patch.clone(), r"'Wall time: 0\nOutput:\nExit code: 1\n'", "patch a: error"),
        (patch.clone(), r"'Wall time: 0\nOutput:\napply_patch verification failed'", "patch a: error"),
        (patch.clone(), r"'Wall time: 0\naborted by user'", "patch a: interrupted"),
        (patch, "''", ""),
        (command("cat a"), "'execution error: x'", "$ cat a, cat a: error"),
        (command("a"), &not_started("rejected by user"), "$ a, a: denied"),
        (command("a"), &not_started("Failed to create a process"), "$ a, a: error"),
        (command(&format!("cd /p && {here}")), "'Exit code: 0'", "wrote /p/a"),
        (
            command(&format!("cd /p; make && {here}")),
            "'Chunk ID: 1\\nProcess running with session ID 7'",
            "$ cd /p; make && apply_patch <<E\n…\nE",
        ),
        (
            command(&format!(r"{here}\\nmake")),
            "'Chunk ID: 1\\nProcess running with session ID 7'",
            "$ apply_patch <<E\n…\nE\nmake",
        ),
        (script("await tools.exec_command({cmd:`a`})"), refusal, "$ a, a: denied"),
        (
            script("await tools.exec_command({cmd:`a`}); tools.exec_command({cmd:`b`})"),
            refusal,
            "$ a, $ b, script failed: denied",
        ),
        (
            script("await tools.shell_command({command:[`rm`,dir]})"),
            "'Script completed'",
            "$ (computed in a script), (computed in a script): ended",
        ),
        ("'name':'list_mcp_resources'".into(), "'resources/list failed: x'", "list_mcp_resources: error"),
        ("'name':'spawn_agent'".into(), "'Full-history forked agents inherit the'", "spawn_agent: error"),
        (
            command(&here.replacen("<<E", "<<E && make", 1)),
            "'Exit code: 0'",
            "$ apply_patch <<E && make\n…\nE, apply_patch <<E && make\n…\nE: ok 0",
        ),
        ("'name':'mcp__web__run','arguments':'{}'".into(), "'Script ran on the page'", ""),
    ] {
        let records =
            [record("function_call", &call), record("function_call_output", &format!("'output':{output}"))];
        let told = story(&codex::AGENT, "rollout.jsonl", &[&records[0], &records[1]]);
        assert_eq!(
            told.trim_start_matches("turn").trim_start_matches(", "),
            wanted,
            "{call} answered by {output}"
        );
    }
}

#[test]
fn a_request_says_where_its_files_are_and_when_it_answers() {
    let patch =
        r"cmd:'apply_patch <<E\n*** Begin Patch\n*** Add File: a\n*** Add File: /b\n*** End Patch\nE'";
    for (others, files, seconds) in [
        ("", "a /b", 10),
        ("workdir:'/w', yield_time_ms:1000", "/w/a /b", 1),
        ("workdir:'/w/', yield_time_ms:600000", "/w/a /b", 30),
        ("workdir:null, timeout_ms:600000", "a /b", 600),
        ("workdir:''", "a /b", 10),
        ("workdir:folder", "/b", 10),
        ("workdir:`${root}/w`", "/b", 10),
        ("workdir:'/w' + name", "/b", 10),
        ("workdir", "/b", 10),
        ("...options", "/b", 10),
        ("...options, workdir:'/w'", "/w/a /b", 10),
    ] {
        for command in ["cmd:'cat a /b'", patch] {
            let arguments = format!("{{{command}, {others}}}");
            let tokens = Text::plain(arguments.as_bytes()).tokens();
            let request = request::from_arguments(tokens, READING).unwrap();
            let found = match request.action {
                Action::Command { reads, .. } => reads,
                Action::Patch(changes) => changes.into_iter().map(|change| change.path).collect(),
                other => panic!("{other:?}"),
            };
            let workdir = request.workdir.unwrap_or_default();
            let found: Vec<_> =
                found.into_iter().map(|path| crate::base::paths::resolve(&workdir, path)).collect();
            assert_eq!((&*found.join(" "), request.yields_after.as_secs()), (files, seconds), "{arguments}");
        }
    }
}

pub fn event(fields: &str) -> String {
    format!("{{@,'type':'event_msg','payload':{{{fields}}}}}")
}

pub fn turn(id: &str) -> String {
    event(&format!("'type':'task_started','turn_id':'{id}'"))
}

pub fn item(fields: &str, around: &str) -> String {
    event(&format!("'type':'item_completed','item':{{{fields}}}{around}"))
}

/// The item of a `make` that failed.
fn failed(id: &str, around: &str) -> String {
    item(&format!("'type':'CommandExecution','id':'{id}','command':['make'],'exit_code':2"), around)
}

/// The field that says that an item started with the log's record of this number.
fn started(record: i64) -> String {
    format!(",'started_at_ms':{}", 1_798_905_600_000 + record)
}

pub fn script(call: &str, source: &str) -> String {
    event(&format!("'type':'custom_tool_call','call_id':'{call}','name':'exec','input':'{source}'"))
}

pub fn output(call: &str, head: &str, error: &str) -> String {
    let parts = format!(r"[{{'text':'{head}'}},{{'text':'Script error:\n{error}'}}]");
    event(&format!("'type':'custom_tool_call_output','call_id':'{call}','output':{parts}"))
}

/// What follows a first turn's start and an item of this type.
fn story_after(first_item: &str, records: &[String]) -> String {
    let head = [turn("t"), item(&format!("'type':'{first_item}'"), "")];
    let records: Vec<&str> = head.iter().chain(records).map(String::as_str).collect();
    story(&codex::AGENT, "rollout.jsonl", &records)
        .split(", ")
        .filter(|told| *told != "turn")
        .collect::<Vec<_>>()
        .join(", ")
}

const MAKE: &str = "await tools.exec_command({cmd:`make`});";
const COMPUTED: &str = "await tools.exec_command({cmd});";

#[test]
fn a_script_s_failure_is_left_out_only_where_it_has_had_its_line() {
    let patch = r"await tools.apply_patch(`*** Begin Patch\n*** Add File: a\n+x\n*** End Patch`);";
    let both = format!("{MAKE}{patch}");
    let unverified = "apply_patch verification failed";
    let direct =
        event(r"'type':'function_call','call_id':'d','name':'exec_command','arguments':'{\'cmd\':\'make\'}'");
    let unapplied = item("'type':'FileChange','id':'exec-1','status':'failed'", "");
    for (before, source, inside, error, wanted) in [
        (None, MAKE, failed("exec-1", ""), "Error: thrown", ""),
        (None, COMPUTED, failed("exec-1", &started(2)), "Error: thrown", ""),
        (None, COMPUTED, failed("exec-1", &started(0)), "Error: thrown", ", script failed: error"),
        (None, COMPUTED, failed("exec-1", ""), "approval policy is", ", script failed: denied"),
        (None, &both, failed("exec-1", ""), unverified, ", patch a: error"),
        (Some(&direct), patch, failed("d", ""), unverified, ", patch a: error"),
        (Some(&direct), "tools.write_stdin({session_id:4})", failed("d", ""), "Error: thrown", ""),
        (Some(&direct), "f()", failed("d", ""), "Error: thrown", ", script failed: error"),
    ] {
        let records = [script("c", source), inside, output("c", "Script failed", error)];
        let records: Vec<String> = before.cloned().into_iter().chain(records).collect();
        assert_eq!(
            story_after("Reasoning", &records),
            format!("$ make, make: error 2{wanted}"),
            "{records:?}"
        );
    }
    let records = [script("c", patch), unapplied, output("c", "Script failed", "patch rejected")];
    assert_eq!(story_after("Reasoning", &records), "patch did not apply: error");
}

#[test]
fn a_branch_waits_for_items_only_in_a_log_that_has_them() {
    for (first_item, wanted) in [("Reasoning", ""), ("Plan", "$ make"), ("Unheard", "$ make")] {
        assert_eq!(story_after(first_item, &[script("c", &format!("{MAKE} if (x) y()"))]), wanted);
    }
}

#[test]
fn an_item_closes_only_a_command_that_it_can_be() {
    let (once, twice) = ("$ make, make: error 2", "$ make, $ make, make: error 2");
    let (aborted, completed) = ("aborted by user", "Script completed");
    for (head, next_turn, around, wanted) in [
        (completed, None, started(2), once),
        (completed, None, started(4), twice),
        (completed, Some("u"), ",'turn_id':'t'".into(), once),
        (completed, Some("u"), ",'turn_id':'u'".into(), twice),
        (completed, Some("u"), String::new(), twice),
        ("Script running with cell ID 1", Some("u"), ",'turn_id':'u'".into(), once),
        (aborted, Some("u"), ",'turn_id':'t'".into(), "$ make, make: interrupted"),
        (aborted, Some("u"), ",'turn_id':'u'".into(), "$ make, make: interrupted, $ make, make: error 2"),
    ] {
        let mut records = vec![script("c", MAKE), output("c", head, "")];
        records.extend(next_turn.map(turn));
        records.extend([script("d", COMPUTED), failed("exec-1", &around)]);
        assert_eq!(story_after("Reasoning", &records), wanted, "{records:?}");
    }
    let unawaited = [script("c", MAKE), output("c", completed, ""), failed("exec-1", &started(4))];
    assert_eq!(story_after("Reasoning", &unawaited), once);
}
