//! What the head of a call's output says, and the heads of what a script printed. The rest is never read.

use crate::json::{Kept, Text, Value};
use crate::model::fact::{End, Status};

/// How a call that did not run, or was cut off, is answered; and whether that is about a patch.
const FAILURES: &[(&str, Status, bool)] = &[
    ("aborted by user", Status::Interrupted, false),
    ("approval policy is", Status::Denied, false),
    ("exec command rejected", Status::Denied, false),
    ("exec_command failed", Status::Error, false),
    ("patch rejected", Status::Denied, true),
    ("apply_patch verification failed", Status::Error, true),
    ("execution error", Status::Error, false),
    ("write_stdin failed", Status::Error, false),
    ("unsupported call", Status::Error, false),
    ("unsupported custom tool call", Status::Error, false),
    ("failed to parse function arguments", Status::Error, false),
    ("collab spawn failed", Status::Error, false),
    ("Full-history forked agents inherit", Status::Error, false),
    ("resources/list failed", Status::Error, false),
    ("resources/read failed", Status::Error, false),
    ("resources/templates/list failed", Status::Error, false),
    ("command timed out", Status::Error, false),
    ("failed in sandbox", Status::Error, false),
    ("Command blocked by", Status::Denied, false),
    ("Tool call blocked by", Status::Denied, false),
    ("MCP tool call blocked by", Status::Denied, false),
    ("This action was rejected", Status::Denied, false),
    // A call is cancelled where there is nobody to ask.
    ("user cancelled MCP tool call", Status::Denied, false),
    ("user rejected MCP tool call", Status::Denied, false),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Head {
    Exited(i64),
    /// The command runs on, as this process.
    Running(i64),
    Failed {
        status: Status,
        of_patch: bool,
    },
    /// The script runs on, in this cell.
    ScriptRunning(i64),
    ScriptCompleted,
    /// With the head of its error, which is `Plain` if the error is the script's own.
    ScriptFailed(Box<Head>),
    Spawned(String),
    Plain,
}

pub struct Output {
    pub head: Head,
    /// What the output itself begins with, where only a header came before it. A patch's result may be there.
    pub behind: Head,
    /// The results of commands that a script printed, in order.
    pub printed: Vec<Head>,
}

impl Head {
    /// The end of a direct call that has this head.
    pub fn end(&self) -> End {
        match *self {
            Head::Exited(code) => End::exited(code),
            Head::Running(_) | Head::ScriptRunning(_) => End::running(),
            Head::Failed { status, .. } => End::new(status),
            Head::ScriptFailed(_) => End::new(Status::Error),
            Head::ScriptCompleted | Head::Spawned(_) | Head::Plain => End::new(Status::Ok),
        }
    }
}

pub fn read(output: Value) -> Output {
    let mut parts = output.items().map(|part| part.get("text").text());
    let first = parts.next().unwrap_or(output.text());
    let mut head = output.get("metadata").get("exit_code").int().map_or_else(|| head(first), Head::Exited);
    let mut printed = Vec::new();
    if matches!(head, Head::ScriptCompleted | Head::ScriptFailed(_) | Head::ScriptRunning(_)) {
        for part in parts {
            match (part.after("Script error:\n"), &mut head) {
                (Some(error), Head::ScriptFailed(cause)) => **cause = self::head(error),
                _ => printed.extend(printed_result(part)),
            }
        }
    }
    let behind =
        first.after("Wall time:").and_then(|rest| rest.past("\n")?.after("Output:\n")).unwrap_or(first);
    let behind = match head {
        Head::Plain if behind.starts_with("Success.") => Head::Exited(0),
        Head::Plain => self::head(behind),
        _ => head.clone(),
    };
    Output { head, behind, printed }
}

fn head(text: Text) -> Head {
    // An echo of the command, of any length, may come first.
    let text = text.after("Command: ").and_then(|rest| rest.past("\nChunk ID: ")?.past("\n")).unwrap_or(text);
    if let Some(script) = text.after("Script ") {
        return match script.after("running with cell ID ").and_then(Text::int) {
            Some(cell) => Head::ScriptRunning(cell),
            None if script.starts_with("completed") => Head::ScriptCompleted,
            None if script.starts_with("failed") => Head::ScriptFailed(Box::new(Head::Plain)),
            None if script.starts_with("terminated") => {
                Head::Failed { status: Status::Interrupted, of_patch: false }
            }
            None => Head::Plain,
        };
    }
    if text.starts_with("{\"output\"") || text.starts_with("{\"metadata\"") {
        let [metadata] = text.fields(["metadata"]);
        return metadata
            .tokens()
            .and_then(|fields| fields.fields(["exit_code"])[0].int())
            .map_or(Head::Plain, Head::Exited);
    }
    if let Some(agent) = text.after("{\"agent_id\":\"").and_then(|rest| rest.before("\"").keep(Kept::Id)) {
        return Head::Spawned(agent);
    }
    status_lines(text).unwrap_or(Head::Plain)
}

/// Reads the header's lines, up to where the command's own output starts.
fn status_lines(mut text: Text) -> Option<Head> {
    loop {
        let number = |prefix| text.after(prefix).and_then(Text::int);
        if let Some(code) = number("Process exited with code ").or_else(|| number("Exit code: ")) {
            return Some(Head::Exited(code));
        }
        if let Some(process) = number("Process running with session ID ") {
            return Some(Head::Running(process));
        }
        if !text.starts_with_any(&["Chunk ID:", "Wall time:"]) {
            return failure(text).map(|(status, of_patch)| Head::Failed { status, of_patch });
        }
        text = text.past("\n")?;
    }
}

/// The status that this message gives its call, and whether it is about a patch.
pub fn failure(message: Text) -> Option<(Status, bool)> {
    let listed = |text: Text| {
        FAILURES
            .iter()
            .find(|(prefix, ..)| text.starts_with(prefix))
            .map(|&(_, status, of_patch)| (status, of_patch))
    };
    // Early versions quote an MCP call's error.
    match message.after("err: ") {
        Some(error) => error.after("\"").and_then(listed).or(Some((Status::Error, false))),
        None if message.is("aborted") => Some((Status::Interrupted, false)),
        None if is_refused_command(message) => Some((Status::Denied, false)),
        None => listed(message),
    }
}

/// A command that could not start is `Rejected` too, but only a refusal's reason repeats the word.
fn is_refused_command(message: Text) -> bool {
    let reason = message.after("exec_command failed").and_then(|rest| rest.past(" { message: \"Rejected("));
    reason.is_some_and(|reason| reason.past("rejected").is_some())
}

/// `text(await tools.exec_command(…))` prints an object that starts with `chunk_id`.
fn printed_result(part: Text) -> Option<Head> {
    part.after("{")?.trim_start().after("\"chunk_id\"")?;
    let [code, process] = part.before("\"output\"").fields(["exit_code", "session_id"]);
    code.int().map(Head::Exited).or(process.int().map(Head::Running))
}
