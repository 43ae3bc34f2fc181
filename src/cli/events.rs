//! `agentwatch events [tail] [SESSION]`

use super::{Args, options, stream};
use crate::base::failure::{Exit, Failure};
use crate::base::terminal::note;
use crate::base::time::Time;
use crate::logs;
use crate::model::event::EventKind;
use crate::model::problem::Problem;
use crate::sys;
use crate::view::{Form, Printer, notes};
use crate::watch::{Plan, States, find_sessions};

const MOST_CANDIDATES: usize = 10;

pub fn run(args: &Args) -> Exit {
    let follow = args.words.first().is_some_and(|word| word == "tail");
    args.at_most(usize::from(follow) + 1)?;
    let now = Time::now();
    let mut plan = options::plan(args, follow, now)?;
    let kinds =
        options::kinds(args, "kind", EventKind::ALL, EventKind::name)?.unwrap_or(EventKind::ALL.into());
    if args.has("ports") && !follow {
        return Err(Failure::usage("--ports needs `events tail`: ports are in no log"));
    }
    if follow && !args.has("ports") && kinds.iter().all(|kind| kind.is_port()) {
        note("those kinds come only with --ports");
    }
    if args.has("ports") && !sys::LISTS_PORTS {
        note("--ports works only on Linux; no port will be reported");
    }
    if !follow && kinds.iter().all(|kind| kind.is_observed()) {
        note("those kinds are in no log; `events tail` gives them");
    }
    if let Some(part) = args.words.get(usize::from(follow)) {
        if args.has("session") {
            return Err(Failure::usage("give SESSION or --session, not both"));
        }
        select(&part.to_string_lossy(), &mut plan)?;
    }
    if follow && kinds.iter().any(|kind| kind.is_observed()) {
        plan.states = States::All;
        plan.ports = args.has("ports");
    }
    plan.demand.line_counts = kinds.contains(&EventKind::FileChange);
    plan.demand.successes = true;
    plan.demand.kinds = kinds.into_iter().collect();
    let form = match (args.has("redis"), args.has("json")) {
        (true, _) => Form::Redis,
        (_, true) => Form::EventJson,
        _ => Form::EventText,
    };
    stream::run(args, plan, Printer::new(form, None, options::style(args)), now)
}

/// Narrows the plan to the one session whose id is, or contains, `part`.
fn select(part: &str, plan: &mut Plan) -> Result<(), Failure> {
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
