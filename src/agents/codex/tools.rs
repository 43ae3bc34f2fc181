//! Codex's tools, by their names less any namespace.

use crate::agents::tools::{Tool, Tools, mcp_name};
use crate::json::{Kept, Text};
use crate::model::fact::Action;

#[rustfmt::skip]
pub const TOOLS: Tools = &[
    (Tool::Command, &["exec_command", "shell_command", "shell", "local_shell", "container.exec"]),
    (Tool::Patch, &["apply_patch"]),
    (Tool::Script, &["exec"]),
    (Tool::Poll, &["write_stdin", "wait"]),
    (Tool::Read("path"), &["view_image"]),
    (Tool::Read("file_path"), &["read_file"]),
    (Tool::Search, &["grep_files", "list_dir"]),
    (Tool::WebSearch, &["web__run"]),
    (Tool::Subagent("agent_type"), &["spawn_agent"]),
    (Tool::Stop, &["close_agent", "interrupt_agent"]),
    (Tool::Question, &["request_user_input"]),
    (Tool::Bookkeeping, &[
        "create_goal", "curr_time", "followup_task", "get_goal", "list_agents", "list_mcp_resource_templates",
        "list_mcp_resources", "load_workspace_dependencies", "read_mcp_resource", "request_user_input_async",
        "resume_agent", "send_input", "send_message", "sleep", "tool_search", "tool_suggest", "update_goal",
        "update_plan", "wait_agent",
    ]),
];

/// A direct call's name, with its namespace where the name alone says too little.
pub fn full_name(namespace: Text, name: String) -> String {
    match namespace.keep(Kept::Name).filter(|space| space.starts_with("mcp__") || space == "web") {
        Some(space) => format!("{}__{name}", space.trim_end_matches('_')),
        None => name,
    }
}

/// What a tool does that is not in the table.
pub fn unlisted(tool: &str) -> Action {
    // A connector's tools start with `_`, which joins them to its name.
    mcp_name(&tool.replace("___", "_")).map_or(Action::Other, |name| Action::Mcp { name, is_label: true })
}

/// What `web__run` does with these arguments.
pub fn web_action(arguments: Text) -> Action {
    let [pages] = arguments.fields(["open"]);
    let Some(mut pages) = pages.tokens() else { return Action::WebSearch };
    let page = pages.sign(b'[').then(|| pages.fields(["ref_id"])[0].text()).flatten();
    Action::Fetch(page.and_then(|page| page.keep(Kept::Host)))
}

/// What a call in a script does, if no record will report it. There a namespace is part of the name.
pub fn unreported(tool: &str) -> Option<Action> {
    let own = tool.rsplit("__").next().unwrap_or(tool);
    match TOOLS.iter().find(|(_, names)| names.contains(&own) || names.contains(&tool)) {
        _ if tool.starts_with("mcp__") => None,
        Some((Tool::Subagent(_), _)) => Some(Action::Delegate(None)),
        Some(_) => None,
        None => Some(Action::Other),
    }
}
