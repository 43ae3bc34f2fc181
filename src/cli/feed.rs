//! `agentwatch`

use super::{Args, options, stream};
use crate::base::failure::Exit;
use crate::base::time::Time;
use crate::model::event::EventKind;
use crate::view::feed::Mark;
use crate::view::{Form, Printer};
use crate::watch::States;

pub fn run(args: &Args) -> Exit {
    args.at_most(0)?;
    let now = Time::now();
    let mut plan = options::plan(args, !args.has("once") && !args.has("until"), now)?;
    let usual = || Mark::ALL.iter().copied().filter(|&mark| mark != Mark::Read).collect();
    let mut marks = options::kinds(args, "only", Mark::ALL, Mark::name)?.unwrap_or_else(usual);
    marks.extend(args.has("reads").then_some(Mark::Read));
    let kinds = || marks.iter().flat_map(|mark| mark.kinds()).copied();
    // A wait is in no log: runs with a cursor would each repeat it, and a window in the past has none.
    let lists_waits = !plan.has_cursor && plan.window.until.is_none_or(|until| until >= now);
    plan.states = match plan.follow {
        true if kinds().any(EventKind::is_observed) => States::All,
        false if lists_waits && marks.contains(&Mark::Wait) => States::OfThoseRead,
        _ => States::None,
    };
    plan.demand.kinds = kinds().collect();
    let form = if args.has("json") { Form::FeedJson } else { Form::FeedText };
    plan.demand.line_counts = form == Form::FeedText && marks.contains(&Mark::Write);
    stream::run(args, plan, Printer::new(form, Some(marks), options::style(args)), now)
}
