//! Cases that the recordings do not hold.

use super::AGENT;
use crate::agents::tests::{done, read, story};
use crate::base::time::Time;

const PROMPT: &str = "{@,'type':'user','cwd':'/api','origin':{'kind':'human'},'message':{'content':'go'}}";
const REPLY: &str = "{@,'type':'assistant','message':{'stop_reason':'end_turn','content':[{'type':'text'}]}}";

fn call(tool: &str, input: &str) -> String {
    let block = format!("{{'type':'tool_use','id':'t','name':'{tool}','input':{{{input}}}}}");
    format!("{{@,'type':'assistant','message':{{'content':[{block}]}}}}")
}

fn notice(tags: &str) -> String {
    format!("{{@,'type':'user','message':{{'content':'<task-notification><task-id>a</task-id>{tags}'}}}}")
}

#[test]
fn a_turn_is_open_only_while_a_reply_may_be_due() {
    let (exit, killed) = ("{'type':'cost-state'}", notice("<status>killed</status>"));
    let cases: [(&[&str], &str); _] = [
        (&[PROMPT], "Open"),
        (&[PROMPT, exit, exit], "Over(Interrupted)"),
        (&["{@,'type':'user','promptSource':'sdk','message':{'content':'go'}}", exit], "Over(Interrupted)"),
        (&[PROMPT, "{'type':'call-started','toolUseId':'t'}", exit], "Over(Interrupted)"),
        (&[PROMPT, &call("Bash", ""), exit], "Over(Interrupted)"),
        (
            &[
                PROMPT,
                "{@,'type':'system','subtype':'compact_boundary','compactMetadata':{'trigger':'auto'}}",
            ],
            "Open",
        ),
        (
            &[
                PROMPT,
                "{@,'type':'system','subtype':'compact_boundary','compactMetadata':{'trigger':'manual'}}",
            ],
            "Over(Interrupted)",
        ),
        (&[PROMPT, &REPLY.replace("end_turn", "refusal")], "Open"),
        (&[PROMPT, REPLY, &killed, &killed], "Over(Ok)"),
        (&[PROMPT, REPLY, &killed, &call("Bash", "")], "Open"),
    ];
    for (records, wanted) in cases {
        let actors = read(&AGENT, "s.jsonl", records).1.tracker.actors(Time(0));
        assert_eq!(format!("{:?}", actors[0].turn), wanted, "{records:?}");
    }
}

#[test]
fn the_words_that_name_a_task_do_not_decide_its_result() {
    for (status, summary, wanted) in [
        ("completed", r"Agent \'Debug exit code 1\' completed", ""),
        ("failed", r"Agent \'Fix the API Error page\' failed: crashed", "Agent: error"),
        ("failed", r"Agent \'Look\' failed: API Error: 400", ""),
        ("failed", r"Workflow \'exit code 1\' failed with exit code 7", "Agent: error 7"),
    ] {
        let notice = format!(
            "<task-notification><task-id>a</task-id><status>{status}</status><summary>{summary}</summary>"
        );
        let told = story(
            &AGENT,
            "s.jsonl",
            &[
                "{@,'type':'assistant','message':{'content':[{'type':'tool_use','id':'t','name':'Agent'}]}}",
                "{@,'type':'user','message':{'content':[{'type':'tool_result','tool_use_id':'t'}]},\
              'toolUseResult':{'status':'async_launched','agentId':'a'}}",
                &format!("{{@,'type':'user','message':{{'content':'{notice}'}}}}"),
            ],
        );
        assert_eq!(told.trim_start_matches("turn").trim_start_matches(", "), wanted, "{summary}");
    }
}

fn result(block: &str, detail: &str) -> String {
    let block = format!("{{'type':'tool_result','tool_use_id':'t'{block}}}");
    format!("{{@,'type':'user','message':{{'content':[{block}]}},'toolUseResult':{{{detail}}}}}")
}

#[test]
fn a_task_fails_once_in_whatever_order_its_records_come() {
    for (tool, launch, wanted) in [
        ("Bash", "'backgroundTaskId':'a'", "turn, $ make, make: error"),
        ("Agent", "'status':'async_launched','agentId':'a'", "turn, Agent: error"),
    ] {
        for named in ["", "<tool-use-id>t</tool-use-id>"] {
            let failed = notice(&format!("{named}<status>failed</status>"));
            let records = [call(tool, "'command':'make'"), result("", launch), failed];
            for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
                assert_eq!(story(&AGENT, "s.jsonl", &order.map(|at| &*records[at])), wanted, "{order:?}");
            }
        }
        let of_another = notice("<tool-use-id>old</tool-use-id><status>failed</status>");
        let told =
            story(&AGENT, "s.jsonl", &[&of_another, &call(tool, "'command':'make'"), &result("", launch)]);
        assert!(!told.contains("error"), "{told}");
    }
}

#[test]
fn a_refusal_is_known_by_its_words_where_no_field_marks_it() {
    for (text, wanted) in [
        ("Permission for this action was denied by the Claude Code auto mode classifier.", "denied"),
        ("This Bash command contains multiple operations. The following part requires approval", "denied"),
        ("ls in /etc was blocked. For security, Claude Code may only list files in", "denied"),
        (r"notes:\nls in /etc was blocked. For security, Claude Code may only list files in", "error"),
        (r"Exit code 1\nPermission for this action was denied", "error 1"),
    ] {
        let failed = result(&format!(",'is_error':true,'content':'{text}'"), "");
        let told = story(&AGENT, "s.jsonl", &[&call("Bash", "'command':'ls'"), &failed]);
        assert_eq!(told, format!("turn, $ ls, ls: {wanted}"));
    }
}

#[test]
fn a_patch_in_a_command_is_left_out_before_any_masking() {
    for (command, wanted) in [
        (r"apply_patch \u0027*** Begin Patch\n+words\n*** End Patch\u0027 && ls", "apply_patch '…' && ls"),
        ("ls *** Begin Patch", "ls *** Begin Patch"),
    ] {
        let told = story(&AGENT, "s.jsonl", &[&call("Bash", &format!("'command':'{command}'"))]);
        assert_eq!(told, format!("turn, $ {wanted}"));
    }
}

#[test]
fn a_notice_for_a_task_that_has_ended_does_not_end_its_next_run() {
    let launch = [call("Agent", ""), result("", "'status':'async_launched','agentId':'a'")];
    let polled = result("", "'task':{'task_id':'a','status':'failed'}").replace("'t'", "'poll'");
    let ends = ["failed", "completed"].map(|status| notice(&format!("<status>{status}</status>")));
    let records = [&*launch[0], &launch[1], &polled, &ends[0], &launch[0], &launch[1], &ends[1]];
    assert_eq!(story(&AGENT, "s.jsonl", &records).matches("Agent: error").count(), 1);
}

#[test]
fn blocks_under_new_names_are_counted_and_are_no_prompt() {
    let renamed =
        [call("Bash", "").replace("tool_use", "tool_call"), result("", "").replace("tool_result", "reply")];
    let records = [PROMPT, &renamed[0], &renamed[1]];
    let unknown = read(&AGENT, "s.jsonl", &records).1.tracker.census.unknown;
    assert_eq!(unknown.keys().map(|(_, name)| name).collect::<Vec<_>>(), ["reply", "tool_call"]);
    assert_eq!(story(&AGENT, "s.jsonl", &records), "typed");
}

#[test]
fn only_a_person_types_and_only_what_did_not_run_is_denied() {
    let said = |text: &str| format!("{{@,'type':'user','message':{{'content':'{text}'}}}}");
    let failed = |fields: &str| {
        format!(
            "{{@,'type':'user',{fields},'message':{{'content':[{{'type':'tool_result','tool_use_id':'t','is_error':true}}]}}}}"
        )
    };
    let make = call("Bash", "'command':'make'");
    let cases: [(&[&str], &str); _] = [
        (&[&said("<teammate-message teammate_id=a>"), REPLY], "turn, turn ok"),
        (&[&said("Another Claude session sent a message:"), REPLY], "turn, turn ok"),
        (&[&make, &failed("'toolDenialKind':'user-rejected'")], "turn, $ make, make: denied"),
        (
            &[&make, &failed("'toolDenialKind':'interrupted','toolCallEnded':'end_unknown'")],
            "turn, $ make, make: interrupted",
        ),
        (&[&make, "{'type':'cost-state'}"], "turn, $ make, turn interrupted"),
    ];
    for (records, wanted) in cases {
        assert_eq!(story(&AGENT, "s.jsonl", records), wanted, "{records:?}");
    }
}

#[test]
fn of_coworks_files_only_the_logs_are_looked_at() {
    let session = std::path::Path::new("Claude/local-agent-mode-sessions/o/a/local_1");
    let has_role = |folder: &str, name| (AGENT.layout.role)(&session.join(folder), name).is_some();
    assert!(has_role(".claude/projects/p", "s.jsonl") && !has_role("", "audit.jsonl"));
    let skips = [("", "outputs"), ("", ".claude"), (".claude", "sessions"), (".claude", "projects")];
    assert_eq!(
        skips.map(|(parent, name)| (AGENT.layout.skips)(&session.join(parent), name)),
        [true, false, true, false]
    );
}

#[test]
fn a_turn_is_done_once_its_background_subagent_is_stopped() {
    let result = |detail: &str| {
        let message = "{'content':[{'type':'tool_result','tool_use_id':'t'}]}";
        format!("{{@,'type':'user','toolUseResult':{{{detail}}},'message':{message}}}")
    };
    let launched = result("'status':'async_launched','agentId':'a'");
    let [stop, stopped] =
        [call("TaskStop", ""), result("'message':'x','task_id':'a'")].map(|it| it.replace("'t'", "'s'"));
    let records = [PROMPT, &call("Agent", ""), &launched, REPLY, PROMPT, &stop, &stopped, REPLY];
    assert_eq!(done(&AGENT, "projects/api/s.jsonl", &records), [false, true]);
}
