//! Cases that the recordings do not hold.

use super::{Agent, copilot, gemini, pi, qwen};
use crate::base::time::Time;
use crate::json::{Piece, Scanner};
use crate::logs::Role;
use crate::model::event::{Event, Outcome, What};
use crate::model::fact::Usage;
use crate::session::Demand;
use crate::view::words::of_event;
use crate::watch::Transcript;
use std::path::Path;

fn describe(event: Event) -> Option<String> {
    let verdict = |outcome: Outcome| {
        let code = outcome.exit_code.map(|code| format!(" {code}")).unwrap_or_default();
        format!("{}{code}", outcome.status.map_or("ended", |status| status.name()))
    };
    let text = of_event(&event.what).into_owned();
    let words = match event.what {
        What::TurnStart { typed } => if typed { "typed" } else { "turn" }.into(),
        What::TurnEnd { status, .. } => format!("turn {}", status.name()),
        What::CommandStart(_) => format!("$ {text}"),
        What::CommandEnd { outcome, .. } | What::ToolEnd { failure: Some(_), outcome, .. } => {
            format!("{text}: {}", verdict(outcome))
        }
        What::FileChange(change) => {
            let from = change.moved_from.map(|from| format!(" from {from}")).unwrap_or_default();
            format!("wrote {}{from}", change.path)
        }
        What::FileRead(path) => format!("read {path}"),
        What::ApiError { http_status } => format!("api {}", http_status.unwrap_or_default()),
        What::Compact { .. } => "compacted".into(),
        _ => return None,
    };
    Some(if event.origin.subagent.is_some() { format!("({words})") } else { words })
}

/// The events of a log. Records are written with `'` for `"`, and `@` stands for a new id and the next time.
pub fn story(agent: &Agent, log: &str, records: &[&str]) -> String {
    read(agent, log, records).0.into_iter().filter_map(describe).collect::<Vec<_>>().join(", ")
}

/// Whether each turn's end left nothing at work.
pub fn done(agent: &Agent, log: &str, records: &[&str]) -> Vec<bool> {
    let ends = read(agent, log, records).0.into_iter().filter_map(|event| match event.what {
        What::TurnEnd { done_in, .. } => Some(done_in.is_some()),
        _ => None,
    });
    ends.collect()
}

pub fn read(agent: &Agent, log: &str, records: &[&str]) -> (Vec<Event>, Transcript) {
    let mut transcript = Transcript::new(agent, Path::new(log), Time(0), Demand::everything());
    let mut events = Vec::new();
    for (number, record) in records.iter().enumerate() {
        let own =
            format!("'id':'r{number}','uuid':'r{number}','timestamp':'2027-01-02T16:00:00.{number:03}Z'");
        let line = record.replace('@', &own).replace('\'', "\"");
        Scanner::default().split(line.as_bytes(), true, &mut |piece, _| match piece {
            Piece::Record(record) => events.extend(transcript.record(record)),
            _ => panic!("not JSON: {line}"),
        });
    }
    (events, transcript)
}

#[test]
fn only_logs_and_pid_files_have_a_role() {
    for (agent, file, role) in [
        (&gemini::AGENT, "tmp/api/chats/session-1.jsonl", Some(Role::Log)),
        (&gemini::AGENT, "tmp/api/chats/parent/child.jsonl", Some(Role::Log)),
        (&gemini::AGENT, "tmp/api/chats/session-1.json", Some(Role::OldLog)),
        (&copilot::AGENT, "session-state/s.jsonl", Some(Role::OldLog)),
        (&gemini::AGENT, "tmp/api/logs.json", None),
        (&gemini::AGENT, "tmp/api/logs/session-1.jsonl", None),
        (&copilot::AGENT, "session-state/s/inuse.32.lock", Some(Role::PidFile)),
        (&copilot::AGENT, "session-state/s/inuse.me.lock", None),
        (&copilot::AGENT, "session-state/s/workspace.yaml", None),
        (&qwen::AGENT, "projects/api/chats/s.runtime.json", Some(Role::PidFile)),
        (&qwen::AGENT, "projects/api/subagents/s/agent-a.jsonl", Some(Role::Log)),
        (&qwen::AGENT, "projects/api/usage_record.jsonl", None),
        (&qwen::AGENT, "sessions/54.json", None),
    ] {
        let (folder, name) = file.rsplit_once('/').unwrap();
        assert_eq!((agent.layout.role)(Path::new(folder), name), role, "{file}");
    }
    assert_eq!(qwen::AGENT.layout.folders, [".qwen/projects"], "the files in sessions/ hold a token");
}

const GEMINI_LOG: &str = "tmp/api/chats/session-2027-01-02T16-00-0a1b2c3d.jsonl";
const PROMPT: &str = "{@,'type':'user','content':[{'text':'go'}]}";
const UPDATED: &str = "{'$set':{'lastUpdated':'2027-01-02T16:00:00.000Z'}}";
const REPLY: &str = "{@,'type':'gemini','content':'done'}";

fn gemini_command(status: &str, response: &str) -> String {
    format!(
        "{{@,'type':'gemini','content':'','toolCalls':[{{'id':'c','name':'run_shell_command','status':'{status}',\
         'args':{{'command':'make'}},'result':[{{'functionResponse':{{'response':{{{response}}}}}}}]}}]}}"
    )
}

#[test]
fn gemini_commands_end_as_their_trailer_says() {
    for (status, response, wanted) in [
        ("success", r"'output':'Output: Exit Code: 9\nProcess Group PGID: 4'", "ok 0"),
        ("success", r"'output':'Output: a\nExit Code: 9\nb\nProcess Group PGID: 4'", "ok 0"),
        ("success", r"'output':'Output: a\nExit Code: 2'", "error 2"),
        (
            "success",
            r"'output':'Output: a\nExit Code: 2\nBackground PIDs: 5, 6\nProcess Group PGID: 4'",
            "error 2",
        ),
        ("success", r"'output':'Output: a\nSignal: 9\nProcess Group PGID: 4\n</untrusted_context>'", "error"),
        ("success", r"'output':'<untrusted_context>\nCommand was automatically cancelled because'", "error"),
        ("success", "'output':'Command was cancelled by user before it could complete.'", "interrupted"),
        ("success", "'output':'something else'", "ok"),
        ("success", r"'output':'<untrusted_context>\nCommand injection detected: x'", "denied"),
        ("error", "'error':'Tool execution denied by policy.'", "denied"),
    ] {
        let call = gemini_command(status, response);
        let told = story(&gemini::AGENT, GEMINI_LOG, &[PROMPT, UPDATED, &call, &call]);
        assert_eq!(told, format!("typed, $ make, make: {wanted}"), "{response}");
    }
}

#[test]
fn gemini_turns_are_only_those_that_happened() {
    let context = "{@,'type':'user','content':[{'text':'<session_context>'}]}";
    let later = "{'id':'x','timestamp':'2027-01-02T16:05:00.000Z','type':'user','content':'go'}";
    let cancelled = "{@,'type':'info','content':'Request cancelled.'}";
    let (scheduled, cut) = (gemini_command("scheduled", ""), gemini_command("cancelled", ""));
    let cases: [(&[&str], &str); _] = [
        (&[PROMPT, UPDATED], "typed"),
        (&[PROMPT, UPDATED, REPLY, &scheduled], "typed, $ make"),
        (&[PROMPT, UPDATED, REPLY, PROMPT, UPDATED], "typed, turn ok, typed"),
        // A resume, then a compaction whose last copy is a prompt.
        (&["{'$set':{'sessionId':'s'}}", PROMPT, UPDATED], "typed"),
        (&["{'$set':{'sessionId':'s'}}", PROMPT, PROMPT, "{'$patch':{}}", UPDATED], ""),
        // A copy of the history whose closing record is lost.
        (&[context, UPDATED, PROMPT, UPDATED, later, UPDATED], "typed"),
        (&[PROMPT, UPDATED, REPLY, cancelled, &cut], "typed, turn interrupted, $ make, make: interrupted"),
        (&[PROMPT, UPDATED, "{@,'type':'error','content':'Unknown command: /x'}"], "typed"),
        (
            &[PROMPT, UPDATED, "{@,'type':'error','content':'[API Error: timed out]'}"],
            "typed, api 0, turn error",
        ),
    ];
    for (records, wanted) in cases {
        assert_eq!(story(&gemini::AGENT, GEMINI_LOG, records), wanted, "{records:?}");
    }
}

#[test]
fn copilot_calls_end_wherever_their_outcome_is_logged() {
    let record = |kind: &str, data: &str| format!("{{@,'type':'{kind}','data':{{{data}}}}}");
    let start = |call: &str, tool: &str, arguments: &str| {
        record(
            "tool.execution_start",
            &format!("'toolCallId':'{call}','toolName':'{tool}','arguments':{arguments}"),
        )
    };
    let end =
        |call: &str, rest: &str| record("tool.execution_complete", &format!("'toolCallId':'{call}',{rest}"));
    let by_subagent = |record: &str| record.replace('@', "@,'agentId':'a'");
    let (make, test) = (start("m", "bash", "{'command':'make'}"), start("t", "bash", "{'command':'test'}"));
    let goes_on = "'success':true,'result':{'content':'<command started in background with shellId: dev>'}";
    let asked = record("permission.requested", "'permissionRequest':{'toolCallId':'m'}");
    let decided =
        |kind| record("permission.completed", &format!("'toolCallId':'m','result':{{'kind':'{kind}'}}"));
    let notice =
        |shell| record("system.notification", &format!("'kind':{{'shellId':'{shell}','exitCode':2}}"));
    let abort = record("abort", "");
    let (stop, poll) =
        (start("s", "stop_bash", "{'shellId':'dev'}"), start("p", "read_bash", "{'shellId':'dev'}"));
    let cases: [(&[&str], &str); _] = [
        (&[&end("m", goes_on), &notice("other")], ""),
        (&[&end("m", goes_on), &notice("dev"), &notice("dev")], ", make: error 2"),
        (&[&end("m", goes_on), &poll, &end("p", goes_on), &notice("dev")], ", make: error 2"),
        (&[&end("m", goes_on), &stop, &end("s", "'success':true")], ", make: ended"),
        (&[&end("m", goes_on), &abort], ", turn interrupted"),
        (&[&end("m", &format!("{goes_on},'shellExecution':{{'exitCode':0}}"))], ", make: ok 0"),
        (
            &[&end("m", r"'success':true,'result':{'content':'a\n<exited with exit code 7>'}")],
            ", make: error 7",
        ),
        (&[&asked, &decided("denied-interactively-by-user"), &end("m", "'success':false")], ", make: denied"),
        (&[&asked, &decided("cancelled"), &abort], ", make: denied, turn interrupted"),
        (&[&asked, &decided("approved-for-session"), &abort], ", make: interrupted, turn interrupted"),
        (&[&by_subagent(&test), &by_subagent(&abort)], ", ($ test), (test: interrupted)"),
        (
            &[&by_subagent(&test), &abort],
            ", ($ test), (test: interrupted), make: interrupted, turn interrupted",
        ),
        (&[&record("session.resume", "")], ", make: interrupted, turn interrupted"),
        (&[&record("session.resume", "'sessionWasActive':true")], ""),
        (
            &[
                &record("session.shutdown", ""),
                &record("session.context_changed", ""),
                &record("session.resume", ""),
            ],
            ", turn interrupted",
        ),
        (&[&record("session.compaction_complete", "'success':false")], ""),
        (
            &[
                &start(
                    "e",
                    "apply_patch",
                    r"'*** Begin Patch\n*** Update File: /a\n*** Move to: /b\n*** End Patch'",
                ),
                &end("e", "'success':true"),
            ],
            ", wrote /b from /a",
        ),
    ];
    for (records, wanted) in cases {
        let told = story(&copilot::AGENT, "session-state/s/events.jsonl", &[&[&*make], records].concat());
        assert_eq!(told, format!("turn, $ make{wanted}"), "{records:?}");
    }
}

#[test]
fn qwen_tells_each_prompt_and_failure_once() {
    let system = |subtype: &str, payload: &str| {
        format!("{{@,'type':'system','subtype':'{subtype}','systemPayload':{{{payload}}}}}")
    };
    let api_error = |rest: &str| {
        system(
            "ui_telemetry",
            &format!("'uiEvent':{{'event.name':'qwen-code.api_error','status_code':429{rest}}}"),
        )
    };
    let prompt = "{@,'type':'user','provenance':'real_user'}";
    let call = "{@,'type':'assistant','message':{'parts':[\
                {'functionCall':{'id':'c','name':'run_shell_command','args':{'command':'make'}}}]}}";
    let result = |error: &str, verdict: &str| {
        format!(
            "{{@,'type':'tool_result','toolCallResult':{{{verdict}}},'message':{{'parts':[{{'functionResponse':\
             {{'id':'c','name':'run_shell_command','response':{{'error':'{error}'}}}}}}]}}}}"
        )
    };
    let killed = result(r"Output: a\nExit Code: (none)\nSignal: 9\nProcess Group PGID: 4", "");
    let cases: [(&[&str], &str); _] = [
        (&[&system("slash_command", "'phase':'invocation','sentToModel':true"), prompt], "typed"),
        (&["{@,'type':'user','provenance':'system','subtype':'notification'}", call], "turn, $ make"),
        (&[prompt, &api_error(""), &api_error("")], "typed, api 429, turn error"),
        (
            &[prompt, &api_error(""), prompt, &api_error("")],
            "typed, api 429, turn error, typed, api 429, turn error",
        ),
        (&[prompt, &api_error(",'subagent_id':'a'"), call], "typed, (api 429), $ make"),
        (&[call, &killed], "turn, $ make, make: error"),
        (
            &[call, &result("no", "'status':'error','errorType':'execution_denied'")],
            "turn, $ make, make: denied",
        ),
        (
            &[call, &result("[Operation Cancelled] Reason: User did not allow tool call", "")],
            "turn, $ make, make: denied, turn interrupted",
        ),
    ];
    for (records, wanted) in cases {
        assert_eq!(story(&qwen::AGENT, "projects/api/chats/s.jsonl", records), wanted, "{records:?}");
    }
}

#[test]
fn pi_shows_neither_copies_nor_calls_that_never_ran() {
    let message = |fields: &str| format!("{{@,'type':'message','message':{{{fields}}}}}");
    let prompt = message("'role':'user'");
    let reply = |stop: &str| {
        message(&format!(
            "'role':'assistant','stopReason':'{stop}','errorMessage':'503 busy','content':[\
             {{'type':'toolCall','id':'c','name':'bash','arguments':{{'command':'make'}}}}]"
        ))
    };
    let timed_out = message(
        "'role':'toolResult','toolCallId':'c','toolName':'bash','isError':true,\
         'content':[{'text':'Command exited with code 9\\n\\nCommand timed out after 5 seconds'}]",
    );
    let fork =
        "{'type':'session','id':'s','timestamp':'2027-01-02T16:00:00.003Z','parentSession':'/old.jsonl'}";
    let cases: [(&[&str], &str); _] = [
        (&[&prompt, &reply("aborted")], "typed, turn interrupted"),
        (&[&prompt, &reply("error"), &reply("error")], "typed, api 503, turn error"),
        (&[&prompt, &reply("toolUse"), &timed_out], "typed, $ make, make: error"),
        (&[fork, &prompt, &reply("toolUse"), &prompt], "typed"),
    ];
    for (records, wanted) in cases {
        assert_eq!(story(&pi::AGENT, "sessions/api/1_s.jsonl", records), wanted, "{records:?}");
    }
}

#[test]
fn copilot_tells_a_person_from_its_autopilot_and_a_subagent_from_the_session() {
    let record = |kind: &str, data: &str| format!("{{@,'type':'{kind}','data':{{{data}}}}}");
    let prompt = record("user.message", "'content':'go','agentMode':'autopilot'");
    let (round, round_end) = (record("assistant.turn_start", ""), record("assistant.turn_end", ""));
    let asks_for_tool = record("assistant.message", "'toolRequests':[{}]");
    let complete = |success| record("session.task_complete", &format!("'success':{success}"));
    let nested_call =
        "'toolCallId':'m','toolName':'bash','arguments':{'command':'make'},'parentToolCallId':'t'";
    let cases: [(&[&str], &str); _] = [
        (&[&prompt], "typed"),
        (&[&record("user.message", "'content':'','agentMode':'autopilot'"), &round], "turn"),
        (&[&record("user.message", "'content':'go on','isAutopilotContinuation':true"), &round], "turn"),
        (&[&prompt, &round, &asks_for_tool, &complete(true), &round_end], "typed, turn ok"),
        (&[&prompt, &round, &asks_for_tool, &complete(false), &round_end], "typed"),
        (&[&prompt, &record("tool.execution_start", nested_call)], "typed, ($ make)"),
        (&[&prompt, &record("assistant.message", "'parentToolCallId':'t'"), &round_end], "typed"),
    ];
    for (records, wanted) in cases {
        assert_eq!(story(&copilot::AGENT, "session-state/s/events.jsonl", records), wanted, "{records:?}");
    }
}

#[test]
fn pi_shows_the_calls_of_a_script_and_of_a_nested_subagent() {
    let message = |fields: &str| format!("{{@,'type':'message','message':{{{fields}}}}}");
    let prompt = message("'role':'user'");
    let call = |name: &str| {
        message(&format!(
            "'role':'assistant','content':[{{'type':'toolCall','id':'c','name':'{name}','arguments':{{'command':'ls'}}}}]"
        ))
    };
    for (failed, nested, wanted) in [
        (false, "'status':'ok'", "make: ok 0"),
        (true, "'status':'error','error':'Command exited with code 2'", "make: error 2"),
        (false, "'status':'unfinished'", "make: interrupted"),
    ] {
        let result = message(&format!(
            "'role':'toolResult','toolCallId':'c','toolName':'codemode','isError':{failed},\
             'nestedCalls':{{'calls':[{{'id':'c/1','name':'bash','arguments':{{'command':'make'}},{nested}}}]}}"
        ));
        let told = story(&pi::AGENT, "sessions/api/1_s.jsonl", &[&prompt, &call("codemode"), &result]);
        assert_eq!(told, format!("typed, $ make, {wanted}"), "{nested}");
    }
    let log = "sessions/api/2027-01-02T16-00-00-000Z_parent/0a1b/run-0/session.jsonl";
    let (events, _) = read(&pi::AGENT, log, &["{@,'type':'session'}", &prompt, &call("bash")]);
    assert!(events.iter().all(|event| event.origin.session == "parent"));
    assert_eq!(Vec::from_iter(events.into_iter().filter_map(describe)), ["($ ls)"]);
}

#[test]
fn copilot_is_done_once_a_background_subagent_has_ended_or_been_cut_off() {
    let call = "{@,'type':'tool.execution_start','data':{'toolCallId':'c','toolName':'task','arguments':{'mode':'background'}}}";
    let started = "{@,'type':'subagent.started','agentId':'a','data':{'toolCallId':'c'}}";
    let completed = &started.replace("started", "completed");
    let result = "{@,'type':'tool.execution_complete','data':{'toolCallId':'c','success':true}}";
    let reply =
        ["{@,'type':'user.message'}", "{@,'type':'assistant.message'}", "{@,'type':'assistant.turn_end'}"];
    let cases: [(&[&str], &[bool]); _] = [
        (&[result], &[false]),
        (&[result, completed], &[true]),
        (&[completed, result], &[true]),
        (&[result, "{@,'type':'abort'}"], &[false, true]),
    ];
    for (between, wanted) in cases {
        let records = [&[call, started], between, &reply].concat();
        assert_eq!(done(&copilot::AGENT, "session-state/s/events.jsonl", &records), wanted, "{between:?}");
    }
}

#[test]
fn a_prompt_loses_its_cache_and_a_model_always_has_a_name() {
    for (prompt, input) in [(100, 30), (50, 0)] {
        let wanted = Usage { model: "unknown".into(), input, cache_read: 60, cache_write: 10, output: 5 };
        assert_eq!(Usage::of_prompt(None, [prompt, 60, 10, 5]), wanted);
    }
}
