//! Who typed, what reached out, when a turn is done and what it used.

use super::tests::{event, item, output, script, turn};
use crate::agents::codex;
use crate::agents::tests::{read, story};
use crate::base::time::Time;
use crate::model::event::What;
use crate::model::fact::Call;

fn header(fields: &str) -> String {
    format!("{{@,'type':'session_meta','payload':{{'id':'s','cwd':'/p',{fields}}}}}")
}

fn context(fields: &str) -> String {
    format!("{{@,'type':'turn_context','payload':{{{fields}}}}}")
}

/// The arguments' strings are written with backticks.
fn call(id: &str, name: &str, arguments: &str) -> String {
    let arguments = arguments.replace('`', r"\'");
    event(&format!("'type':'function_call','call_id':'{id}','name':'{name}','arguments':'{arguments}'"))
}

fn answer(id: &str, text: &str) -> String {
    event(&format!("'type':'function_call_output','call_id':'{id}','output':'{}'", text.replace('`', r"\'")))
}

fn injected(text: &str) -> String {
    event(&format!("'type':'message','role':'user','content':[{{'text':'{}'}}]", text.replace('`', r"\'")))
}

fn prompt(text: &str) -> String {
    event(&format!("'type':'user_message','message':'{text}'"))
}

fn end() -> String {
    event("'type':'task_complete'")
}

fn lines(records: &[String]) -> Vec<&str> {
    records.iter().map(String::as_str).collect()
}

fn told(records: &[String]) -> String {
    story(&codex::AGENT, "rollout.jsonl", &lines(records))
}

/// What `describe` says of the log's events.
fn seen(records: &[String], describe: impl Fn(&What) -> Option<String>) -> String {
    let (events, _) = read(&codex::AGENT, "rollout.jsonl", &lines(records));
    events.iter().filter_map(|event| describe(&event.what)).collect::<Vec<_>>().join(", ")
}

#[test]
fn only_a_person_types() {
    let goal = injected("<codex_internal_context source=`user_goal`>");
    let fresh_goal = event("'type':'thread_goal_updated','goal':{'createdAt':1,'updatedAt':1}");
    let used_goal = event("'type':'thread_goal_updated','goal':{'createdAt':1,'updatedAt':2}");
    let heartbeat = item("'type':'UserMessage','content':[{'text':'<heartbeat>'}]", "");
    for (records, wanted) in [
        (vec![turn("t"), prompt("<heartbeat>x"), end()], "turn, turn ok"),
        (vec![turn("t"), heartbeat, end()], "turn, turn ok"),
        (vec![turn("external-import-turn-1"), prompt("x"), end(), turn("t"), prompt("x")], "typed"),
        (vec![goal, fresh_goal.clone(), turn("t"), end(), turn("u"), end()], "typed, turn ok, turn, turn ok"),
        (vec![fresh_goal.clone(), turn("t"), end()], "typed, turn ok"),
        (vec![turn("t"), fresh_goal, end(), used_goal], "turn, turn ok"),
    ] {
        assert_eq!(told(&records), wanted, "{records:?}");
    }
}

#[test]
fn a_local_shell_call_is_a_command() {
    let action = "{'command':['bash','-lc','cat a'],'working_directory':'/w'}";
    let records = [
        event(&format!("'type':'local_shell_call','call_id':'c','action':{action}")),
        answer("c", "Exit code: 0"),
    ];
    assert_eq!(told(&records), "turn, $ cat a, cat a: ok 0, read /w/a");
}

#[test]
fn type_reads_only_under_a_windows_directory() {
    for (cwd, is_read) in [(r"C:\\p", true), ("/p", false)] {
        let records = [
            context(&format!("'cwd':'{cwd}'")),
            call("c", "shell_command", "{`command`:`type a`}"),
            answer("c", "Exit code: 0"),
        ];
        assert_eq!(told(&records).ends_with(r"read C:\p\a"), is_read);
    }
}

#[test]
fn computed_commands_are_one_line_where_no_item_will_tell() {
    let (legacy, paginated) = (
        "'cli_version':'0.177.4','history_mode':'legacy'",
        "'cli_version':'0.177.4','history_mode':'paginated'",
    );
    let computed = "$ (computed in a script)";
    for (fields, source, wanted) in [
        (legacy, "tools.exec_command({cmd}); tools.shell_command({command})", computed),
        (legacy, "tools.exec_command({cmd:`a`}); tools.exec_command({cmd})", &format!("$ a, {computed}")),
        (legacy, "for (;;) tools.exec_command({cmd:`a`})", computed),
        (legacy, "tools.write_stdin({session_id})", ""),
        (legacy, "tools.exec_command({cmd}); (", ""),
        (paginated, "tools.exec_command({cmd})", ""),
    ] {
        let records = [header(fields), item("'type':'Extension'", ""), script("c", source)];
        assert_eq!(told(&records).trim_start_matches("turn").trim_start_matches(", "), wanted, "{source}");
    }
}

#[test]
fn a_call_that_was_refused_is_denied() {
    let mcp = |fields: &str| format!("'id':'c','server':'docs','tool':'find',{fields}");
    for (result, wanted) in [
        (
            item(
                &mcp(
                    "'type':'McpToolCall','status':'failed','error':{'message':'user rejected MCP tool call'}",
                ),
                "",
            ),
            "denied",
        ),
        (event(&mcp("'type':'mcp_tool_call_end','result':{'Err':'user cancelled MCP tool call'}")), "denied"),
        (event(&mcp("'type':'mcp_tool_call_end','result':{'Err':'tool call error'}")), "error"),
        (answer("c", "err: `user rejected MCP tool call`"), "denied"),
        (answer("c", "Tool call blocked by PreToolUse hook"), "denied"),
        (answer("c", "aborted"), "interrupted"),
    ] {
        assert_eq!(
            told(&[call("c", "mcp__docs__find", "{}"), result]),
            format!("turn, mcp docs/find: {wanted}")
        );
    }
}

#[test]
fn each_call_that_reaches_out_starts_once() {
    let open = "'action':{'type':'open_page','url':'https://a.test:8/b?c'}";
    let mcp = |id: &str| item(&format!("'type':'McpToolCall','id':'{id}','server':'docs','tool':'find'"), "");
    for (records, wanted) in [
        (
            vec![
                item(&format!("'type':'WebSearch','id':'w',{open}"), ""),
                event(&format!("'type':'web_search_call','id':'w',{open}")),
            ],
            "web a.test:8",
        ),
        (vec![event("'type':'web_search_call','action':{'type':'search'}")], "web"),
        (
            vec![
                script("c", "tools.web__run({})"),
                event(&format!("'type':'web_search_end','call_id':'exec-1',{open}")),
            ],
            "web a.test:8",
        ),
        (vec![call("c", "web__run", "{`open`:[{`ref_id`:`https://a.test/b`}]}")], "web a.test"),
        (vec![script("c", "tools.mcp__docs__find({})"), mcp("exec-1")], "mcp docs/find"),
        (vec![call("c", "mcp__docs__find", "{}"), mcp("c"), answer("c", "")], "mcp docs/find"),
        (vec![call("c", "mcp__apps__git___push", "{}")], "mcp apps/git_push"),
        (vec![call("c", "spawn_agent", "{`agent_type`:`explorer`}")], "subagent explorer"),
        (
            vec![script("c", "tools.goals__update_goal({}); tools.deploy({}); if (x) tools.never({})")],
            "other",
        ),
    ] {
        let describe = |call: &Call| format!("{} {}", call.kind().name(), call.target().unwrap_or_default());
        let calls = seen(&records, |what| match what {
            What::ToolStart(call) if call.reaches_out() => Some(describe(call).trim_end().into()),
            _ => None,
        });
        assert_eq!(calls, wanted, "{records:?}");
    }
}

#[test]
fn a_turn_is_done_once_its_subagents_have_ended() {
    let activity = |kind: &str| {
        item(
            &format!(
                "'type':'SubAgentActivity','id':'c','kind':'{kind}','agent_thread_id':'a','agent_path':'/root/x'"
            ),
            "",
        )
    };
    let message = |kind: &str| {
        event(&format!(
            "'type':'agent_message','author':'/root/x','content':[{{'text':'Message Type: {kind}'}}]"
        ))
    };
    let (by_id, by_path) = ([answer("c", "{`agent_id`:`a`}")], [activity("started"), answer("c", "{}")]);
    for (spawned, next, has_ended) in [
        (&by_id[..], answer("w", "{`status`:{},`timed_out`:true}"), false),
        (&by_id, answer("w", "{`status`:{`b`:`shutdown`,`a`:{`completed`:null}}}"), true),
        (&by_id, injected("<subagent_notification>{`agent_path`:`b`,`status`:{`completed`:`a`}}"), false),
        (&by_id, injected("<subagent_notification>{`agent_path`:`a`,`status`:`shutdown`}"), true),
        (&by_id, turn("after-a-kill"), true),
        (&by_path, message("MESSAGE"), false),
        (&by_path, message("FINAL_ANSWER"), true),
        (&by_path, activity("completed"), true),
        (&by_path, call("k", "interrupt_agent", "{`target`:`x`}"), true),
    ] {
        let records = [&[turn("t"), call("c", "spawn_agent", "{}")], spawned, &[next, end()]].concat();
        let ends = seen(&records, |what| match what {
            What::ToolEnd { call, .. } => Some(call.tool.clone()),
            What::TurnEnd { done_in, .. } => Some(format!("done: {}", done_in.is_some())),
            _ => None,
        });
        assert_eq!(ends, if has_ended { "spawn_agent, done: true" } else { "done: false" }, "{records:?}");
    }
}

#[test]
fn a_sleep_is_a_wait_only_while_a_question_is_open() {
    let ask = [call("q", "request_user_input_async", "{}"), answer("q", "{}")];
    for (before, is_waiting) in
        [(vec![], false), (ask.to_vec(), true), ([&ask[..], &[prompt("x")]].concat(), false)]
    {
        let records = [vec![turn("t")], before, vec![call("c", "sleep", "{}")]].concat();
        let (_, transcript) = read(&codex::AGENT, "rollout.jsonl", &lines(&records));
        assert_eq!(transcript.tracker.actors(Time(0))[0].calls.asking.is_some(), is_waiting);
    }
}

#[test]
fn a_call_needs_a_worker_if_a_person_approves_and_nothing_else_can_take_time() {
    let asks = "'approval_policy':'on-request'";
    let command = call("c", "exec_command", "{`cmd`:`a`}");
    for (policy, record, wanted) in [
        (asks, command.clone(), true),
        ("'approval_policy':'never'", command.clone(), false),
        ("'approval_policy':'on-request','approvals_reviewer':'auto_review'", command, false),
        (asks, call("c", "write_stdin", "{}"), false),
        (asks, script("c", "tools.exec_command({cmd}); tools.apply_patch(p)"), true),
        (asks, script("c", "tools.exec_command({cmd}); setTimeout(f)"), false),
        (asks, script("c", "tools.exec_command({cmd}); tools[name]()"), false),
        (asks, script("c", "tools.exec_command({cmd}); tools.mcp__a__b()"), false),
        (asks, script("c", "text(1)"), false),
    ] {
        let records = [context(policy), record, output("c", "Script completed", "")];
        let needs = seen(&records, |what| match what {
            What::ToolStart(call) => Some(call.needs_worker.to_string()),
            _ => None,
        });
        assert_eq!(needs, wanted.to_string(), "{records:?}");
    }
}

#[test]
fn each_response_counts_once_and_copies_never() {
    let usage =
        "{'input_tokens':100,'cached_input_tokens':60,'cache_write_input_tokens':30,'output_tokens':5}";
    let total = |input: i64| {
        event(&format!(
            "'type':'token_count','info':{{'total_token_usage':{{'input_tokens':{input}}},'last_token_usage':{usage}}}"
        ))
    };
    let record = format!(
        "{{@,'type':'token_usage_record','payload':{{'response_id':'r','model':'n','usage':{usage}}}}}"
    );
    let fork = header("'forked_from_id':'x'").replace("'s'", "'01a00000-0001-7000'");
    let (old_turn, own_turn) = (turn("01a00000-0000-7000"), turn("01a00000-0002-7000"));
    let model = context("'model':'m'");
    for (records, wanted) in [
        (vec![model.clone(), total(100), total(100), total(200)], "m 10 60 30 5, m 10 60 30 5"),
        (vec![model.clone(), record.clone(), total(100)], "n 10 60 30 5"),
        (vec![fork, old_turn, record, total(100), own_turn, model, total(100), total(200)], "m 10 60 30 5"),
        (vec![header("'cli_version':'0.177.4','history_base':{}"), total(900)], ""),
    ] {
        let used = seen(&records, |what| match what {
            What::Usage(it) => {
                Some(format!("{} {} {} {} {}", it.model, it.input, it.cache_read, it.cache_write, it.output))
            }
            _ => None,
        });
        assert_eq!(used, wanted, "{records:?}");
    }
}

#[test]
fn the_header_gives_the_branch_and_each_turn_the_mode_and_window() {
    let records = [
        header("'cli_version':'0.147.0','git':{'branch':'fix'}"),
        event("'type':'task_started','model_context_window':9"),
        context("'sandbox_policy':{'type':'read-only'}"),
        context("'sandbox_policy':{'type':'workspace-write'}"),
    ];
    let state = &read(&codex::AGENT, "rollout.jsonl", &lines(&records)).1.tracker.actors(Time(0))[0];
    let settings = [&state.details.settings.branch, &state.details.settings.mode].map(Option::as_deref);
    assert_eq!(settings, [Some("fix"), Some("workspace-write")]);
    assert_eq!((state.details.context_window, state.keeps_pid_file), (Some(9), true));
}
