//! Cases that the recordings do not hold.

use super::AGENT;
use crate::agents::tests::{done, read, story};
use crate::model::event::What;

const LOG: &str = "projects/api/chats/s.jsonl";

fn call(name: &str, arguments: &str) -> String {
    format!(
        "{{@,'type':'assistant','message':{{'parts':[{{'functionCall':{{'id':'c','name':'{name}','args':{{{arguments}}}}}}}]}}}}"
    )
}

fn result(name: &str, output: &str) -> String {
    let response = format!("{{'id':'c','name':'{name}','response':{{'output':'{output}'}}}}");
    format!("{{@,'type':'tool_result','message':{{'parts':[{{'functionResponse':{response}}}]}}}}")
}

/// What `describe` says of the log's events.
fn seen(records: &[&str], describe: impl Fn(What) -> Option<String>) -> String {
    read(&AGENT, LOG, records)
        .0
        .into_iter()
        .filter_map(|event| describe(event.what))
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn a_command_ends_alike_inside_a_wrapper() {
    for (output, wanted) in [
        (r"Exit Code: 2\nSignal: (none)\nProcess Group PGID: 4", "error 2"),
        (r"Command timed out after 5ms before it could complete.\nExit Code: 0", "error"),
        ("Command was cancelled by user before it could complete.", "interrupted"),
    ] {
        for (name, arguments) in [
            ("run_shell_command", "'command':'make'"),
            ("tool_call", "'name':'run_shell_command','arguments':{'command':'make'}"),
        ] {
            let told = story(&AGENT, LOG, &[&call(name, arguments), &result(name, output)]);
            assert_eq!(told, format!("turn, $ make, make: {wanted}"));
        }
    }
}

#[test]
fn a_command_has_its_directory_and_needs_a_worker_if_a_person_approves() {
    for (mode, wanted) in [("default", "/w true"), ("auto", "/w false")] {
        let prompt = format!("{{@,'type':'user','executionContext':{{'approvalMode':'{mode}'}}}}");
        let records = [&prompt, &*call("run_shell_command", "'command':'make','directory':'/w'")];
        let told = seen(&records, |what| match what {
            What::CommandStart(call) => Some(format!("{} {}", call.workdir.as_ref()?, call.needs_worker)),
            _ => None,
        });
        assert_eq!(told, wanted);
    }
}

#[test]
fn a_turn_is_not_done_while_a_subagent_is_in_the_background() {
    let launched = result("agent", r"Background agent launched successfully.\ntask_id: a (internal)");
    let notice = r"{@,'type':'user','provenance':'system','message':{'parts':[{'text':'<task-notification>\n<task-id>a</task-id>'}]}}";
    let reply = "{@,'type':'assistant'}";
    assert_eq!(done(&AGENT, LOG, &[&call("agent", ""), &launched, reply, notice, reply]), [false, true]);
    for (task, outcome, wanted) in [("a", "output", true), ("a", "error", false), ("b", "output", false)] {
        let stop = call("task_stop", &format!("'task_id':'{task}'")).replace("'c'", "'s'");
        let stopped = result("task_stop", "x").replace("'c'", "'s'").replace("output", outcome);
        assert_eq!(done(&AGENT, LOG, &[&call("agent", ""), &launched, &stop, &stopped, reply]), [wanted]);
    }
}

#[test]
fn thinking_is_output_however_the_provider_counts_it() {
    for (total, wanted) in [(120, "m 40 60 20"), (125, "m 40 60 25")] {
        let counts = "'promptTokenCount':100,'cachedContentTokenCount':60,'candidatesTokenCount':20,'thoughtsTokenCount':5";
        let own = format!(
            "{{@,'type':'assistant','model':'m','usageMetadata':{{{counts},'totalTokenCount':{total}}}}}"
        );
        let used = seen(&[&own.replace('@', "@,'forkedFrom':{}"), &own], |what| match what {
            What::Usage(it) => Some(format!("{} {} {} {}", it.model, it.input, it.cache_read, it.output)),
            _ => None,
        });
        assert_eq!(used, wanted);
    }
}

#[test]
fn the_file_beside_the_log_ends_a_failed_turn_once() {
    let event = |name: &str, prompt: &str| {
        let fields = format!("'event.name':'qwen-code.{name}','status_code':429,'prompt_id':'{prompt}'");
        format!("{{@,'type':'system','systemPayload':{{'uiEvent':{{{fields}}}}}}}")
    };
    let (error, response) = (event("api_error", "s########0"), event("api_response", "s########0"));
    let failed = "api 429, turn error";
    let cases: [(&[&str], &str); _] = [
        (&[&response, &error, &error], failed),
        (&[&error, &event("api_error", "s########1")], &format!("{failed}, {failed}")),
        (&[&error, &response, &error], &format!("{failed}, turn, {failed}")),
        (&[&error.replace('@', "@,'forkedFrom':{}")], ""),
        (&[&event("api_error", "side-query:title")], ""),
    ];
    for (records, wanted) in cases {
        assert_eq!(story(&AGENT, "projects/api/chats/s.telemetry.json", records), wanted, "{records:?}");
    }
}
