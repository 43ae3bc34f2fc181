//! `agentwatch events [tail] [SESSION]`

use super::{Args, options, session, stream};
use crate::base::failure::{Exit, Failure};
use crate::base::terminal::note;
use crate::base::time::Time;
use crate::model::event::EventKind;
use crate::sys;
use crate::view::{Form, Printer};
use crate::watch::States;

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
        session::select(&part.to_string_lossy(), &mut plan)?;
    }
    if follow && kinds.iter().any(|kind| kind.is_observed()) {
        plan.states = States::All;
        plan.ports = args.has("ports");
    }
    plan.demand.line_counts = kinds.contains(&EventKind::FileChange);
    plan.demand.routine = true;
    plan.demand.details = kinds.contains(&EventKind::Usage) || kinds.contains(&EventKind::Settings);
    plan.demand.kinds = kinds.into_iter().collect();
    let form = match (args.has("redis"), args.has("json")) {
        (true, _) => Form::Redis,
        (_, true) => Form::EventJson,
        _ => Form::EventText,
    };
    stream::run(args, plan, Printer::new(form, None, options::style(args)), now)
}
