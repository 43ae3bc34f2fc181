//! What a tool does. Each agent has one table from its tools' names to these kinds.

use super::{Facts, id, name, patch, path, tool_name};
use crate::json::{Kept, Text, Value};
use crate::model::fact::{Action, Call, Fact, Unknown, Usage, WaitingFor};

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
    Search,
    Fetch(&'static str),
    WebSearch,
    Subagent(&'static str),
    Skill(&'static str),
    Question,
    /// Asks a person to approve a plan.
    Plan,
    Bookkeeping,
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

/// `server/tool`, from a name such as `mcp__server__tool`.
pub fn mcp_name(tool: &str) -> Option<String> {
    Some(tool.strip_prefix("mcp__")?.replacen("__", "/", 1))
}

/// The call with this id, name and arguments, and what kind of tool it is.
pub fn new_call(
    table: Tools,
    [call, named, arguments]: [Value; 3],
    facts: &mut Facts,
) -> (Call, Option<Tool>) {
    let named = tool_name(named);
    let tool = look_up(table, &named, facts);
    let action = match tool {
        Some(tool) => action_of(tool, arguments, facts),
        None => mcp_name(&named).map(|name| Action::Mcp { name, is_label: false }),
    };
    (Call::new(id(call).unwrap_or_default(), named, action.unwrap_or(Action::Other)), tool)
}

fn action_of(tool: Tool, arguments: Value, facts: &Facts) -> Option<Action> {
    Some(match tool {
        Tool::Command => Action::command(patch::left_out(arguments.get("command").text())?),
        Tool::Read(field) => Action::Read(path(arguments.get(field))?),
        Tool::Edit(field) => Action::edit(path(arguments.get(field))?),
        Tool::Patch => Action::Patch(patch::from_envelope(arguments.text(), facts.counter)),
        Tool::Search => Action::Search,
        Tool::Fetch(field) => Action::Fetch(arguments.get(field).text().keep(Kept::Host)),
        Tool::WebSearch => Action::WebSearch,
        Tool::Subagent(field) => Action::Delegate(name(arguments.get(field))),
        Tool::Skill(field) => Action::Skill(name(arguments.get(field))),
        Tool::Question => Action::Ask(WaitingFor::Question),
        Tool::Plan => Action::Ask(WaitingFor::Approval),
        Tool::Script | Tool::Poll | Tool::Stop | Tool::Bookkeeping => Action::Bookkeeping,
    })
}

/// A call that the log says goes to an MCP server, where its name alone does not.
pub fn mcp_call(call: Value, named: Value, [server, tool]: [Text; 2]) -> Call {
    let name =
        server.keep(Kept::Name).zip(tool.keep(Kept::Name)).map(|(server, tool)| format!("{server}/{tool}"));
    let action = name.map_or(Action::Other, |name| Action::Mcp { name, is_label: false });
    Call::new(id(call).unwrap_or_default(), tool_name(named), action)
}

impl Usage {
    /// The counts are in the order of the fields.
    pub(super) fn new(model: Option<String>, [input, cache_read, cache_write, output]: [i64; 4]) -> Usage {
        Usage { model: model.unwrap_or_else(|| "unknown".into()), input, cache_read, cache_write, output }
    }

    /// The same where the first count is the whole prompt, with its cache.
    pub(super) fn of_prompt(model: Option<String>, [prompt, read, written, output]: [i64; 4]) -> Usage {
        Usage::new(model, [(prompt - read - written).max(0), read, written, output])
    }
}

impl Facts {
    /// A response of the model, whose whole prompt had so many tokens.
    pub(super) fn used(&mut self, usage: Usage, prompt: i64) {
        self.push(Fact::Context { model: usage.model.clone(), tokens: prompt });
        self.push(Fact::Used(Box::new(usage)));
    }
}
