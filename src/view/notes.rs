//! How it is said that something hides activity.

use super::count;
use crate::json::MAX_DEPTH;
use crate::model::problem::{MAX_RECORD, Problem};
use std::path::PathBuf;

/// A heading per kind of problem, with the paths under it.
pub fn lines(mut problems: Vec<(PathBuf, Problem)>) -> Vec<String> {
    problems.sort_unstable_by(|a, b| (&a.1, &a.0).cmp(&(&b.1, &b.0)));
    let mut lines = Vec::new();
    for group in problems.chunk_by(|a, b| std::mem::discriminant(&a.1) == std::mem::discriminant(&b.1)) {
        let (noun, what) = match group[0].1 {
            Problem::UnreadableLog(_) => ("session log", "could not be read".into()),
            Problem::UnreadableFolder(_) => ("folder", "could not be read".into()),
            Problem::Link => ("symbolic link", "not followed".into()),
            Problem::Compressed => ("compressed session log", "not read".into()),
            Problem::OldLayout => ("session log", "in an older layout, not read".into()),
            Problem::Drift => {
                ("session log", "with records of unknown types (`agentwatch doctor` names them)".into())
            }
            Problem::Damaged => ("session log", "with damaged records".into()),
            Problem::TooLong => ("session log", format!("with a record over {} MiB", MAX_RECORD >> 20)),
            Problem::TooDeep => ("session log", format!("with a record nested over {MAX_DEPTH} levels")),
        };
        lines.push(format!("{} {what} — that activity is not shown", count(group.len(), noun)));
        lines.extend(group.iter().map(|(path, problem)| match problem {
            Problem::UnreadableLog(cause) | Problem::UnreadableFolder(cause) => {
                format!("  {} ({cause})", path.display())
            }
            _ => format!("  {}", path.display()),
        }));
    }
    lines
}
