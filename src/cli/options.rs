//! Resolves the flags that the reading commands share against this machine.

use super::{Args, when};
use crate::agents::AGENTS;
use crate::base::failure::Failure;
use crate::base::time::Time;
use crate::logs::Root;
use crate::session::Demand;
use crate::view::Style;
use crate::watch::{Plan, Project, Selection, States, Window};
use std::env::var_os;
use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

fn variable(name: &str) -> Option<OsString> {
    var_os(name).filter(|value| !value.is_empty())
}

/// A plan that wants no event and no state yet.
pub fn plan(args: &Args, follow: bool, now: Time) -> Result<Plan, Failure> {
    let seconds = |name, least: f64, default| {
        let read = |text: &str| {
            when::length(text)
                .or_else(|| Duration::try_from_secs_f64(text.parse().ok()?).ok())
                .filter(|time| time.as_secs_f64() >= least)
        };
        let hint = format!("a number of seconds, {least} or more");
        Ok::<_, Failure>(args.parsed(name, &hint, read)?.unwrap_or(Duration::from_secs_f64(default)))
    };
    let session = args.parsed("session", "a part of a session's id", |part| Some(part.into()))?;
    Ok(Plan {
        window: window(args, follow, now)?,
        selection: Selection { project: args.parsed("project", "a part of a path, or .", project)?, session },
        interval: seconds("interval", 0.001, 0.05)?,
        stale: seconds("stale", 0.0, 900.0)?,
        roots: roots(args)?,
        demand: Demand { raw: args.has("raw"), ..Demand::default() },
        states: States::None,
        follow,
        has_cursor: args.has("cursor"),
        ports: false,
        listed_from: None,
    })
}

fn window(args: &Args, follow: bool, now: Time) -> Result<Window, Failure> {
    let (since, until) = (since(args, now)?, moment(args, "until", now)?);
    let conflict = match until {
        Some(_) if follow => "--until ends a listing: leave out `tail`",
        Some(_) if args.has("cursor") => {
            "give --until or --cursor, not both: the cursor would pass what is left out"
        }
        Some(until) if since.is_some_and(|since| until <= since) => "--until must be after --since",
        _ => return Ok(Window { since, until, files: None }),
    };
    Err(Failure::usage(conflict))
}

pub fn roots(args: &Args) -> Result<Vec<Root>, Failure> {
    let flag = args.value("home").map(|home| ("--home", home.into()));
    let given = flag.or_else(|| Some(("AGENTWATCH_HOME", variable("AGENTWATCH_HOME")?)));
    let home = match &given {
        Some((_, home)) if PathBuf::from(home).is_dir() => Some(home.clone()),
        Some((name, home)) => {
            return Err(Failure::usage(format!("{name} '{}' is not a directory", home.display())));
        }
        None => variable(if cfg!(windows) { "USERPROFILE" } else { "HOME" }),
    };
    let home = home.map(PathBuf::from);
    let layouts = || AGENTS.iter().map(|agent| &agent.layout);
    let takes_all = !layouts().any(|layout| args.has(layout.agent));
    let roots = layouts().filter(|layout| takes_all || args.has(layout.agent)).flat_map(|layout| {
        layout.roots(home.as_deref(), |name| given.is_none().then(|| variable(name))?.map(PathBuf::from))
    });
    let roots = Some(roots.collect::<Vec<_>>()).filter(|roots| !roots.is_empty());
    roots.ok_or(Failure::usage("HOME is not set, so there is nowhere to look: give --home DIR"))
}

pub fn style(args: &Args) -> Style {
    let suits = || {
        std::io::stdout().is_terminal()
            && variable("NO_COLOR").is_none()
            && variable("TERM").is_none_or(|name| name != "dumb")
    };
    let columns = variable("COLUMNS").and_then(|columns| columns.to_str()?.parse::<u16>().ok());
    Style {
        colour: !args.has("no-color") && (args.has("color") || suits()),
        columns: columns.filter(|&columns| columns > 0).map(usize::from),
        ids: args.has("ids"),
        bell: args.has("bell"),
        raw: args.has("raw"),
    }
}

/// The variants that a flag lists, with commas.
pub fn kinds<T: Copy>(
    args: &Args,
    flag: &str,
    all: &[T],
    name: fn(T) -> &'static str,
) -> Result<Option<Vec<T>>, Failure> {
    let hint =
        format!("one or more of {}", all.iter().map(|&kind| name(kind)).collect::<Vec<_>>().join(", "));
    let named = |word: &str| all.iter().copied().find(|&kind| word.trim().eq_ignore_ascii_case(name(kind)));
    args.parsed(flag, &hint, |list| list.trim_end_matches(',').split(',').map(named).collect())
}

fn project(name: &str) -> Option<Project> {
    if matches!(name.split(['/', '\\']).next(), Some("." | "..")) {
        let here = std::env::current_dir().ok()?;
        return Some(Project::Within(crate::base::paths::resolve(&here.to_string_lossy(), name.into())));
    }
    Some(Project::Containing(name.trim_end_matches('/').to_lowercase()))
}

pub fn since(args: &Args, now: Time) -> Result<Option<Time>, Failure> {
    moment(args, "since", now)
}

fn moment(args: &Args, flag: &str, now: Time) -> Result<Option<Time>, Failure> {
    args.parsed(flag, when::HINT, |text| when::moment(&text.trim().to_lowercase(), now))
}

/// The flags that select sessions, as they were given.
pub fn selection(args: &Args) -> Option<String> {
    let given = |name| Some(format!("--{name} {}", args.value(name)?.display()));
    ["project", "session"].into_iter().filter_map(given).reduce(|a, b| format!("{a} {b}"))
}
