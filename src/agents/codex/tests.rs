//! Cases that the recordings do not hold.

use crate::agents::codex;
use crate::agents::tests::story;

#[test]
fn a_very_long_directory_is_not_repeated_for_each_file_read() {
    let long = "/w".repeat(300);
    for (cwd, workdir, wanted) in
        [("/p", "/w", "read /w/a, read /b"), ("/p", &long, "read /b"), (&long, "", "read /b")]
    {
        let item =
            |fields: &str| format!("{{@,'type':'response_item','payload':{{{fields},'call_id':'c'}}}}");
        let arguments = format!(r"{{\'cmd\':\'cat a /b\',\'workdir\':\'{workdir}\'}}");
        let records: [&str; _] = [
            &format!("{{@,'type':'session_meta','payload':{{'id':'s','cwd':'{cwd}'}}}}"),
            &item(&format!("'type':'function_call','name':'exec_command','arguments':'{arguments}'")),
            &item(r"'type':'function_call_output','output':'Process exited with code 0\nOutput:\n'"),
        ];
        let told = story(&codex::AGENT, "sessions/rollout-s.jsonl", &records);
        assert_eq!(told.find("read").map(|at| &told[at..]), Some(wanted), "{told}");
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
    let refusal = r"[{'text':'Script failed'},{'text':'Script error:\napproval policy is Never'}]";
    for (call, output, wanted) in [
        (patch.clone(), r"'Wall time: 0\nOutput:\nExit code: 0\n'", "wrote /a"),
        (patch.clone(), r"'Wall time: 0\nOutput:\nExit code: 1\n'", "patch a: error"),
        (patch.clone(), r"'Wall time: 0\nOutput:\napply_patch verification failed'", "patch a: error"),
        (patch.clone(), r"'Wall time: 0\naborted by user'", "patch a: interrupted"),
        (patch, "''", ""),
        (command("cat a"), "'execution error: x'", "$ cat a, cat a: error"),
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
        (script("await tools.shell_command({command:[`rm`,dir]})"), "'Script completed'", ""),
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
