//! `agentwatch status`

use super::{Args, options, session, stream};
use crate::base::failure::{Exit, Failure};
use crate::base::terminal::note;
use crate::base::time::Time;
use crate::model::event::{Event, EventKind, What};
use crate::sys::{self, OnInterrupt};
use crate::view::print;
use crate::view::{self, Screen, board, notes};
use crate::watch::{Plan, States, Watcher};
use std::io::IsTerminal;
use std::time::Duration;

const REDRAW_PERIOD: Duration = Duration::from_millis(200);

pub fn run(args: &Args) -> Exit {
    args.at_most(0)?;
    let now = Time::now();
    let mut plan = options::plan(args, args.has("watch"), now)?;
    plan.states = States::All;
    plan.demand.kinds = [EventKind::StateChange].into_iter().collect();
    plan.demand.details = true;
    match plan.window.since {
        Some(since) => plan.listed_from = Some(since),
        None => session::list_however_old(&mut plan),
    }
    let (style, places, interval) = (options::style(args), places(&plan), plan.interval.max(REDRAW_PERIOD));
    let mut watcher = Watcher::new(plan, None, now);
    let (is_json, once) = (args.has("json"), !args.has("watch"));
    let in_place = !once && !is_json && std::io::stdout().is_terminal();
    sys::on_interrupt(if in_place {
        OnInterrupt::Ask
    } else {
        OnInterrupt::Exit(if once { 130 } else { 0 })
    });
    let mut screen = in_place.then(Screen::enter).transpose()?;
    let (mut problems, mut last) = (Vec::new(), None);
    loop {
        let now = Time::now();
        let mut changes: Vec<Event> = Vec::new();
        watcher.step(now, &mut changes)?;
        if style.bell
            && changes.iter().any(|it| matches!(it.what, What::StateChange { new_wait: Some(_), .. }))
        {
            view::ring();
        }
        let rows = watcher.board(now);
        let remarks = if rows.is_empty() {
            nothing(args, watcher.logs_found_and_read().0, &places)
        } else {
            Vec::new()
        };
        let text = || board::text(&rows, style, now);
        if let Some(screen) = &mut screen {
            problems.extend(watcher.take_problems());
            screen.draw(text(), &[remarks, notes::lines(problems.clone())].concat())?;
        } else {
            stream::tell_problems(&mut watcher);
            // A pipe gets the board again when more than its clocks has changed.
            let json = board::json(&rows);
            if last.as_ref() != Some(&json) {
                remarks.iter().for_each(|remark| note(remark));
                let gap = if last.is_some() { "\n" } else { "" };
                print(&if is_json {
                    json.clone()
                } else {
                    text().iter().fold(gap.into(), |all: String, line| all + line + "\n")
                })?;
                last = Some(json);
            }
        }
        if once {
            return Ok(0);
        }
        sys::sleep_while_read(interval).map_err(Failure::stdout)?;
        if let Some(code) = sys::interrupted() {
            return Ok(code);
        }
    }
}

fn places(plan: &Plan) -> Vec<String> {
    plan.roots.iter().map(|root| format!("  {}", root.path.display())).collect()
}

/// What to say in place of an empty board.
fn nothing(args: &Args, logs: usize, places: &[String]) -> Vec<String> {
    match (options::selection(args), logs) {
        (_, 0) => [&["no sessions; looked in".into()], places].concat(),
        (Some(flags), _) => vec![format!("no sessions that match {flags}")],
        (None, _) => {
            vec![format!(
                "no sessions are active among {} (--since reaches further back)",
                view::count(logs, "log")
            )]
        }
    }
}
