//! `agentwatch summary [SESSION]`

use super::{Args, options, session, stream, when};
use crate::base::failure::{Exit, Failure};
use crate::base::terminal::note;
use crate::base::time::Time;
use crate::sys::{self, OnInterrupt};
use crate::view::summary::Summary;
use crate::watch::Watcher;

pub fn run(args: &Args) -> Exit {
    args.at_most(1)?;
    let now = Time::now();
    let mut plan = options::plan(args, false, now)?;
    if let Some(part) = args.words.first() {
        if args.has("session") {
            return Err(Failure::usage("give SESSION or --session, not both"));
        }
        session::select(&part.to_string_lossy(), &mut plan)?;
    } else if plan.window.since.is_none() {
        plan.window.since = when::moment("today", now);
        if plan.window.until.is_some_and(|until| Some(until) <= plan.window.since) {
            return Err(Failure::usage("--until is before today, where a summary begins: give --since too"));
        }
    }
    plan.demand.kinds = Summary::kinds();
    plan.demand.details = true;
    plan.demand.line_counts = true;
    sys::on_interrupt(OnInterrupt::Exit(130));

    let (mut watcher, mut summary) = (Watcher::new(plan, None, now), Summary::new(args.has("json")));
    watcher.step(now, &mut summary)?;
    if summary.is_empty() && !args.has("json") {
        note(&nothing(args, watcher.logs_found_and_read().0));
    }
    summary.print(options::style(args), now)?;
    stream::tell_problems(&mut watcher);
    Ok(0)
}

/// Why a summary is empty.
fn nothing(args: &Args, logs: usize) -> String {
    let matching = options::selection(args).map_or(String::new(), |flags| format!(" that matches {flags}"));
    if logs == 0 {
        "there are no session logs; `agentwatch doctor` says where it looked".into()
    } else if args.has("since") || args.has("until") || !args.words.is_empty() {
        format!("nothing has happened in that window{matching}")
    } else {
        format!("nothing has happened today{matching}; --since reaches further back")
    }
}
