//! Where Claude Code keeps its files, by itself and inside Claude Desktop.

use crate::logs::{Layout, Role};
use std::path::Path;

/// Each session of Desktop's Cowork has a `.claude` of its own below this, among the user's other files.
const COWORK: &str = "local-agent-mode-sessions";

pub const LAYOUT: Layout = Layout {
    agent: "claude",
    folders: &[
        ".claude/projects",
        ".claude/sessions",
        ".config/claude/projects",
        ".config/claude/sessions",
        "Library/Application Support/Claude/local-agent-mode-sessions",
    ],
    variables: &[("CLAUDE_CONFIG_DIR", &["projects", "sessions"])],
    skips,
    role,
};

fn is_in_cowork(folder: &Path) -> bool {
    folder.to_str().is_some_and(|folder| folder.contains(COWORK)) && folder.iter().any(|name| name == COWORK)
}

fn skips(parent: &Path, name: &str) -> bool {
    let is_beside_the_logs = || match parent.file_name().and_then(|name| name.to_str()) {
        Some(".claude") => name != "projects",
        Some(session) => session.starts_with("local_") && name != ".claude",
        None => false,
    };
    matches!(name, "tool-results" | "model-calls") || is_beside_the_logs() && is_in_cowork(parent)
}

fn role(folder: &Path, name: &str) -> Option<Role> {
    match name.rsplit_once('.')? {
        ("journal", _) => None,
        _ if is_in_cowork(folder) && !folder.ancestors().any(|it| it.ends_with(".claude/projects")) => None,
        (_, "jsonl") if !is_named(folder, "sessions") => Some(Role::Log),
        (pid, "json") if is_named(folder, "sessions") && pid.parse::<u32>().is_ok() => Some(Role::PidFile),
        _ => None,
    }
}

/// As `Path::ends_with`, which is slow for the many paths that do not.
pub fn is_named(folder: &Path, name: &str) -> bool {
    folder.as_os_str().as_encoded_bytes().ends_with(name.as_bytes()) && folder.ends_with(name)
}
