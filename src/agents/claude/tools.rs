//! Claude Code's calls, their results, and the notices that end work in the background.

use crate::agents::tools::{Tool, Tools, new_call};
use crate::agents::{Counter, Facts, id, key, path, text_of};
use crate::json::{Text, Value};
use crate::model::fact::{Action, Call, Change, ChangeKind, End, Fact, FailedPart, Status};

#[rustfmt::skip]
const TOOLS: Tools = &[
    (Tool::Command, &["Bash", "PowerShell", "Monitor"]),
    (Tool::Read("file_path"), &["Read"]),
    (Tool::Edit("file_path"), &["Write", "Edit", "MultiEdit"]),
    (Tool::Edit("notebook_path"), &["NotebookEdit"]),
    (Tool::Subagent("subagent_type"), &["Agent", "Task", "Workflow"]),
    (Tool::Question, &["AskUserQuestion"]),
    (Tool::Plan, &["ExitPlanMode"]),
    (Tool::Search, &["Glob", "Grep", "LS"]),
    (Tool::Fetch("url"), &["WebFetch"]),
    (Tool::WebSearch, &["WebSearch"]),
    (Tool::Skill("skill"), &["Skill"]),
    (Tool::Bookkeeping, &[
        "BashOutput", "CronCreate", "CronDelete", "CronList", "EnterPlanMode", "EnterWorktree",
        "ExitWorktree", "KillShell", "LSP", "ListMcpResourcesTool", "ReadMcpResourceTool",
        "ReportFindings", "ScheduleWakeup", "SendMessage", "SlashCommand", "StructuredOutput",
        "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop", "TaskUpdate", "TodoRead",
        "TodoWrite", "ToolSearch",
    ]),
];

/// How a refusal starts, in versions that have no field for it.
const REFUSALS: &[&str] = &[
    "The user doesn't want to",
    "This command requires approval",
    "Claude requested permissions to",
    "This Bash command contains multiple operations",
    "Permission to use",
    "Permission for this action",
];
/// In the first line of a refusal that starts with the program's name.
const OUT_OF_BOUNDS: &str = " was blocked. For security, Claude Code may only ";

pub fn call(block: Value, facts: &mut Facts) -> Call {
    let fields @ [_, _, input] = block.hot_fields(["id", "name", "input"]);
    let (mut call, _) = new_call(TOOLS, fields, facts);
    if let Action::Edit(change) = &mut call.action {
        change.kind = match call.tool.as_str() {
            // Only its result can say whether the file was there.
            "Write" => None,
            "Edit" if input.get("old_string").text().is_empty() => Some(ChangeKind::Create),
            _ => Some(ChangeKind::Edit),
        };
    }
    call
}

/// Returns whether the block is a result.
pub fn result(record: Value, block: Value, facts: &mut Facts) -> bool {
    let [kind, call, failed, content] = block.hot_fields(["type", "tool_use_id", "is_error", "content"]);
    if !kind.text().is("tool_result") {
        return false;
    }
    let end = match record.get("toolUseResult") {
        _ if failed.is_true() => failure(record, text_of(content)),
        detail if detail.exists() => success(call, detail, facts),
        _ => bare_success(record, text_of(content)),
    };
    facts.push(Fact::CallEnded(call.text().key(), end));
    // This is written on a resume, for a call that the last process left open.
    if failed.is_true() && record.get("toolCallEnded").text().is("end_unknown") {
        facts.push(Fact::Started);
    }
    true
}

#[rustfmt::skip]
fn success(call: Value, detail: Value, facts: &mut Facts) -> End {
    let [patch, bash_diff, background, status, task, timeout, agent, run, polled, shell, killed, interrupted] =
        detail.hot_fields([
            "structuredPatch", "bashEditDiff", "backgroundTaskId", "status", "taskId", "timeoutMs", "agentId",
            "runId", "task", "shellId", "message", "interrupted",
        ]);
    facts.extend(id(run.or(agent)).and_then(|link| Some(Fact::Spawned { call: id(call)?, link })));
    if polled.exists() || shell.exists() {
        let [task, status, code] = polled.or(detail).fields(["task_id", "status", "exitCode"]);
        if let Some(end) = task_end(status.text(), code.int()) {
            facts.push(Fact::TaskEnded { task: task.or(shell).text().key(), early_as: None, end });
        }
    } else if killed.exists() {
        // The agent stopped it on purpose, which is no failure.
        let [task, shell] = detail.fields(["task_id", "shell_id"]);
        facts.push(Fact::TaskEnded { task: task.or(shell).text().key(), early_as: None, end: End::default() });
    }
    let goes_on = status.text().is("async_launched") || timeout.exists() || status.text().is("forked") && detail.get("background").is_true();
    if let Some(task) = key(background).or_else(|| key(task.or(agent)).filter(|_| goes_on)) {
        return End::running_as(task);
    }
    let changes = match (patch.exists(), bash_diff.exists()) {
        (true, _) => Some(vec![edited(detail, patch, facts.counter)]),
        (_, true) => Some(changed_by_command(bash_diff, facts.counter)),
        _ => None,
    };
    End { changes, ..End::new(if interrupted.is_true() { Status::Interrupted } else { Status::Ok }) }
}

/// The subagents of a `-p` session log no `toolUseResult`.
fn bare_success(record: Value, text: Text) -> End {
    if let Some(task) = text.after("Command running in background with ID: ") {
        return End::running_as(task.before(".").key());
    }
    let kind = record.get("toolResultWriteKind");
    let change = || Change { kind: Some(write_kind(kind)), ..Change::default() };
    End { changes: kind.exists().then(|| vec![change()]), ..End::new(Status::Ok) }
}

#[cold]
pub fn notifications(mut text: Text, facts: &mut Facts) {
    while let Some((task, rest)) = text.past("<task-id>").and_then(|rest| rest.split("</task-id>")) {
        let (notice, after) = rest.split("</task-notification>").unwrap_or((rest, Text::default()));
        let tag = |open| notice.past(open).unwrap_or_default();
        // The summary quotes the model's own words for the task. Only what follows them counts.
        let summary = tag("<summary>").before("</summary>");
        let verdict = summary.past_last("\" ").unwrap_or(summary);
        let ending = verdict.tail(24);
        let code = ending.past_last("exit code ").or(ending.past_last("(exit "));
        let code = code.filter(|code| code.past(" ").is_none()).and_then(Text::int);
        // A subagent's API error is a line already, from its own log.
        let is_api_error = summary.past("\" failed").unwrap_or(verdict).past("API Error").is_some();
        let failed_part = if is_api_error { FailedPart::AlreadyReported } else { FailedPart::Call };
        if let Some(end) = task_end(tag("<status>").before("<"), code) {
            // A subagent that is resumed keeps its id, so the call is the safer name.
            let early_as = Some(notice.past("<tool-use-id>").map_or(task, |call| call.before("<")).key());
            facts.push(Fact::TaskEnded { task: task.key(), early_as, end: End { failed_part, ..end } });
        }
        text = after;
    }
}

fn task_end(status: Text, exit_code: Option<i64>) -> Option<End> {
    let status = match status.among(&["completed", "failed", "killed", "stopped"])? {
        "completed" if exit_code.unwrap_or(0) == 0 => Status::Ok,
        "completed" | "failed" => Status::Error,
        _ => Status::Interrupted,
    };
    Some(End { exit_code, ..End::new(status) })
}

fn failure(record: Value, text: Text) -> End {
    let [denial, ended] = record.fields(["toolDenialKind", "toolCallEnded"]);
    let exited = text.after("Exit code ");
    let output = exited.map_or(text, |rest| rest.past("\n").unwrap_or_default());
    let was_cut_off =
        ended.text().starts_with_any(&["stopped", "end_unknown"]) || denial.text().is("interrupted");
    let status = if was_cut_off || output.starts_with("[Request interrupted") {
        Status::Interrupted
    } else if denial.exists() || exited.is_none() && is_refusal(text) {
        Status::Denied
    } else {
        Status::Error
    };
    End { exit_code: exited.and_then(Text::int), ..End::new(status) }
}

fn is_refusal(text: Text) -> bool {
    text.starts_with_any(REFUSALS) || text.before("\n").past(OUT_OF_BOUNDS).is_some()
}

fn write_kind(kind: Value) -> ChangeKind {
    if kind.text().is("create") { ChangeKind::Create } else { ChangeKind::Edit }
}

fn patched(path: String, kind: Option<ChangeKind>, hunks: Value, counter: Counter) -> Change {
    let lines = hunks.items().flat_map(|hunk| hunk.get("lines").items());
    let (lines_added, lines_removed) = counter.diff(lines.map(Value::text));
    Change { path, kind, lines_added, lines_removed, moved_from: None }
}

fn edited(detail: Value, patch: Value, counter: Counter) -> Change {
    let [file, kind, content] = detail.fields(["filePath", "type", "content"]);
    let change =
        patched(path(file).unwrap_or_default(), kind.exists().then(|| write_kind(kind)), patch, counter);
    match change.kind {
        Some(ChangeKind::Create) => Change { lines_added: counter.lines(content.text()), ..change },
        _ => change,
    }
}

/// The files that come with a diff, then those that are only listed.
fn changed_by_command(diff: Value, counter: Counter) -> Vec<Change> {
    let [files, changed, created, deleted] =
        diff.fields(["files", "changedFiles", "createdFiles", "deletedFiles"]);
    let with_diff = files.items().filter_map(|file| {
        let [name, hunks, created, deleted] = file.fields(["filePath", "hunks", "created", "deleted"]);
        let kind = match (created.is_true(), deleted.is_true()) {
            (true, _) => ChangeKind::Create,
            (_, true) => ChangeKind::Delete,
            _ => ChangeKind::Edit,
        };
        Some(patched(path(name)?, Some(kind), hunks, counter))
    });
    let lists = [(created, ChangeKind::Create), (deleted, ChangeKind::Delete), (changed, ChangeKind::Edit)];
    let listed = lists.into_iter().flat_map(|(list, kind)| {
        list.items().filter_map(path).map(move |path| Change { path, kind: Some(kind), ..Change::default() })
    });
    let mut seen = std::collections::HashSet::new();
    with_diff.chain(listed).filter(|change| seen.insert(change.path.clone())).collect()
}
