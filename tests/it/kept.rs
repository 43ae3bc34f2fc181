//! Every place that copies a string out of a log. A new one fails here until it is listed, and it needs a
//! line on the privacy page.

use crate::audit::{product_sources, tokens};
use std::collections::BTreeMap;

/// The functions that copy out whatever field they are given. Each stands in the list below too.
const HELPERS: &[&str] =
    &["id", "path", "name", "tool_name", "new_call", "mcp_call", "unknown", "left_out", "file_name"];

/// By file: how often it passes each kind to `Text::keep`, and how often it calls each helper.
const COPIES: &str = "
src/agents/claude/details.rs: Name 2, name 1
src/agents/claude/mod.rs: Name 1, Path 1, id 4, unknown 3
src/agents/claude/pid_file.rs: Id 1, id 2, path 1
src/agents/claude/tools.rs: id 2, new_call 1, path 3
src/agents/codex/calls.rs: Name 1, Path 1, id 2, keep 1, path 1, tool_name 1
src/agents/codex/items.rs: Host 1, id 5, path 2, tool_name 1
src/agents/codex/mod.rs: id 4, name 2, path 2, unknown 1
src/agents/codex/output.rs: Id 1
src/agents/codex/request.rs: Name 1, Path 3, left_out 1
src/agents/codex/snippet.rs: Name 1
src/agents/codex/subagents.rs: id 3
src/agents/codex/tools.rs: Host 1, Name 1
src/agents/codex/usage.rs: name 3
src/agents/copilot.rs: id 2, mcp_call 1, name 3, new_call 1, path 2, unknown 1
src/agents/gemini.rs: Path 1, id 3, mcp_call 1, name 1, new_call 1, path 1, unknown 1
src/agents/mod.rs: Id 1, Name 1, Path 1, keep 1, name 2
src/agents/opencode/calls.rs: id 4, name 1, new_call 1, path 1, tool_name 1
src/agents/opencode/mod.rs: Name 2, name 1, unknown 1
src/agents/patch/in_shell.rs: Command 4, left_out 1
src/agents/patch/mod.rs: Path 2, file_name 3, name 2
src/agents/pi.rs: id 2, name 1, new_call 2, path 1, unknown 2
src/agents/qwen/calls.rs: new_call 1, path 1, tool_name 1
src/agents/qwen/mod.rs: Name 3, Path 1, id 3, name 3, path 1, unknown 1
src/agents/qwen/telemetry.rs: Path 1, id 1
src/agents/tools.rs: Host 1, Name 2, id 2, left_out 1, name 2, path 2, tool_name 2
src/json/text.rs: Command 1, Host 1, Id 2, Name 1, Path 1
src/logs/database.rs: Id 4, Name 1, Path 1
";

fn copies(path: &str, source: &str) -> Option<String> {
    let reads_logs = path.starts_with("src/agents/");
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for code in tokens(source).windows(4) {
        let copy = match *code {
            [_, "Kept", "::", kind] => kind,
            // Any other way to name a kind would escape the rule above.
            [".", "keep", "(", kind] if kind != "Kept" => "keep",
            [before, helper, "(", _] if reads_logs && HELPERS.contains(&helper) => match before {
                "fn" | "." => continue,
                _ => helper,
            },
            ["map" | "filter_map" | "and_then", "(", helper, ")"]
                if reads_logs && HELPERS.contains(&helper) =>
            {
                helper
            }
            _ => continue,
        };
        *counts.entry(copy).or_default() += 1;
    }
    let counts: Vec<String> = counts.iter().map(|(copy, count)| format!("{copy} {count}")).collect();
    (!counts.is_empty()).then(|| format!("{path}: {}", counts.join(", ")))
}

#[test]
fn every_copy_out_of_a_log_is_listed() {
    let mut found: Vec<String> =
        product_sources().filter_map(|(path, source)| copies(&path, &source)).collect();
    found.sort();
    assert!(found.iter().eq(COPIES.trim().lines()), "the source has:\n{}\n", found.join("\n"));
}

#[test]
fn each_way_to_copy_is_seen() {
    for (sample, wanted) in [
        ("let a = text.keep(Kept::Command);", "Command 1"),
        ("let a = text.keep(kind); let b = text.keep(Command);", "keep 2"),
        ("let a = path(prompt).or(id(reply));", "id 1, path 1"),
        ("let a = items.filter_map(path);", "path 1"),
    ] {
        assert_eq!(copies("src/agents/a.rs", sample), Some(format!("src/agents/a.rs: {wanted}")));
    }
}
