//! Finds sessions, however old, by a part of their id.

use crate::base::failure::Failure;
use crate::base::terminal::note;
use crate::base::time::Time;
use crate::logs;
use crate::model::problem::Problem;
use crate::view::notes;
use crate::watch::{Plan, find_sessions};

const MOST_CANDIDATES: usize = 10;

/// Puts every session that the plan selects by id on the board, however old. There may be several, or none.
pub fn list_however_old(plan: &mut Plan) {
    let Some(part) = &plan.selection.session else { return };
    let (logs, _) = logs::list(&plan.roots, Time::default());
    plan.window.files = Some(find_sessions(logs, part).into_values().flatten().collect());
    plan.listed_from = Some(Time::default());
    if plan.follow {
        // A follower reads an old log only if its window reaches back to it.
        plan.window.since = plan.listed_from;
    }
}

/// Narrows the plan to the one session whose id is, or contains, `part`.
pub fn select(part: &str, plan: &mut Plan) -> Result<(), Failure> {
    let (logs, mut problems) = logs::list(&plan.roots, Time::default());
    let mut sessions = find_sessions(logs, part);
    if sessions.is_empty() {
        // It may be there all the same, compressed or behind a link.
        problems.retain(|(path, problem)| {
            *problem != Problem::Compressed || path.to_string_lossy().contains(part)
        });
        notes::lines(problems).iter().for_each(|line| note(line));
    }
    if sessions.len() > 1 && !sessions.contains_key(part) {
        let listed: Vec<&str> = sessions.keys().map(String::as_str).take(MOST_CANDIDATES).collect();
        let more = if sessions.len() > MOST_CANDIDATES { ", …" } else { "" };
        return Err(Failure::usage(format!(
            "'{part}' is in the ids of {} sessions: {}{more}",
            sessions.len(),
            listed.join(", ")
        )));
    }
    let unknown = || {
        Failure::usage(format!(
            "no session has '{part}' in its id; `agentwatch status` lists the current ones"
        ))
    };
    let (session, files) = sessions.remove_entry(part).or(sessions.pop_first()).ok_or_else(unknown)?;
    plan.selection.session = Some(session);
    plan.window.files = Some(files);
    Ok(())
}
