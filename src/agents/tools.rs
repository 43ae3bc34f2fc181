//! What a tool does. Each agent has one table from its tools' names to these kinds.

use super::{Facts, id, patch, path, tool_name};
use crate::json::Value;
use crate::model::fact::{Action, Call, Fact, Unknown, WaitingFor};

/// A string is the name of the argument that says what the call is about.
#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Command,
    Read(&'static str),
    Edit(&'static str),
    /// Its argument is a patch.
    Patch,
    /// Runs code that calls other tools.
    Script,
    /// Asks after a command or script that was left running, or ends it.
    Poll,
    Stop,
    Subagent,
    Question,
    /// Asks a person to approve a plan.
    Plan,
    /// Known, and neither runs a command nor touches a file.
    Plain,
}

pub type Tools = &'static [(Tool, &'static [&'static str])];

/// Looks the tool up, and counts it for `doctor` if it is neither in the table nor an MCP server's.
pub fn look_up(table: Tools, name: &str, facts: &mut Facts) -> Option<Tool> {
    let tool = table.iter().find(|(_, names)| names.contains(&name)).map(|&(tool, _)| tool);
    if tool.is_none() && !name.starts_with("mcp_") {
        facts.push(Fact::Unknown(Unknown::Tool, name.into()));
    }
    tool
}

/// The call with this id, name and arguments, and what kind of tool it is.
pub fn new_call(
    table: Tools,
    [call, name, arguments]: [Value; 3],
    facts: &mut Facts,
) -> (Call, Option<Tool>) {
    let name = tool_name(name);
    let tool = look_up(table, &name, facts);
    let action = tool.and_then(|tool| match tool {
        Tool::Command => patch::left_out(arguments.get("command").text()).map(Action::command),
        Tool::Read(field) => path(arguments.get(field)).map(Action::Read),
        Tool::Edit(field) => path(arguments.get(field)).map(Action::edit),
        Tool::Patch => Some(Action::Patch(patch::from_envelope(arguments.text(), facts.counter))),
        Tool::Subagent => Some(Action::Delegate),
        Tool::Question => Some(Action::Ask(WaitingFor::Question)),
        Tool::Plan => Some(Action::Ask(WaitingFor::Approval)),
        Tool::Script | Tool::Poll | Tool::Stop | Tool::Plain => None,
    });
    (Call::new(id(call).unwrap_or_default(), name, action.unwrap_or(Action::Other)), tool)
}
