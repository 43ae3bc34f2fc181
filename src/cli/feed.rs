//! `agentwatch`

use super::{Args, options, stream};
use crate::base::failure::Exit;
use crate::base::time::Time;
use crate::view::feed::Mark;
use crate::view::{Form, Printer};
use crate::watch::States;

pub fn run(args: &Args) -> Exit {
    args.at_most(0)?;
    let now = Time::now();
    let mut plan = options::plan(args, !args.has("once"), now)?;
    let usual = || Mark::ALL.iter().copied().filter(|&mark| mark != Mark::Read).collect();
    let mut marks = options::kinds(args, "only", Mark::ALL, Mark::name)?.unwrap_or_else(usual);
    marks.extend(args.has("reads").then_some(Mark::Read));
    plan.states = match (marks.contains(&Mark::Wait), plan.follow) {
        (true, true) => States::All,
        // A wait is in no log, so runs with a cursor would each repeat it.
        (true, false) if !plan.has_cursor => States::OfThoseRead,
        _ => States::None,
    };
    plan.demand.kinds = marks.iter().flat_map(|mark| mark.kinds()).copied().collect();
    let form = if args.has("json") { Form::FeedJson } else { Form::FeedText };
    stream::run(args, plan, Printer::new(form, Some(marks), options::style(args)), now)
}
