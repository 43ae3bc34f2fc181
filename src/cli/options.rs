//! Resolves the flags that the reading commands share against this machine.

use super::Args;
use crate::agents::AGENTS;
use crate::failure::Failure;
use crate::logs::{self, Root};
use crate::sys;
use crate::time::{Date, Time};
use crate::view::Style;
use crate::watch::{Plan, Project, Replay, Selection, States};
use std::env::var_os;
use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

const SINCE_HINT: &str =
    "30s, 10m, 2h, 3d, 1w, today, yesterday, a time like 09:00 or a date like 2026-08-03";
const UNITS: [(char, u64); 5] = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400), ('w', 604_800)];

fn variable(name: &str) -> Option<OsString> {
    var_os(name).filter(|value| !value.is_empty())
}

/// A plan that wants no event and no state yet.
pub fn plan(args: &Args, follow: bool, now: Time) -> Result<Plan, Failure> {
    let seconds = |name, least: f64, default| {
        let read = |text: &str| {
            Duration::try_from_secs_f64(text.parse().ok().filter(|&seconds| seconds >= least)?).ok()
        };
        let hint = format!("a number of seconds, {least} or more");
        Ok::<_, Failure>(args.parsed(name, &hint, read)?.unwrap_or(Duration::from_secs_f64(default)))
    };
    let session = args.parsed("session", "a part of a session's id", |part| Some(part.into()))?;
    Ok(Plan {
        replay: Replay { since: since(args, now)?, files: None },
        selection: Selection { project: args.parsed("project", "a part of a path, or .", project)?, session },
        interval: seconds("interval", 0.001, 0.05)?,
        stale: seconds("stale", 0.0, 900.0)?,
        roots: roots(args)?,
        wanted: Box::new(|_| false),
        states: States::None,
        follow,
        has_cursor: args.has("cursor"),
        ports: false,
        raw: args.has("raw"),
    })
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
    let takes_all = !AGENTS.iter().any(|agent| args.has(agent.name));
    let roots = AGENTS.iter().filter(|agent| takes_all || args.has(agent.name)).flat_map(|agent| {
        let own = given.is_none().then(|| variable(agent.variable.0)).flatten();
        logs::roots(agent, home.as_deref(), own.map(PathBuf::from))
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
    if name == "." || name == ".." || name.starts_with("./") || name.starts_with("../") {
        let here = std::env::current_dir().ok()?;
        return Some(Project::Within(crate::paths::resolve(&here.to_string_lossy(), name.into())));
    }
    Some(Project::Containing(name.trim_end_matches('/').to_lowercase()))
}

pub fn since(args: &Args, now: Time) -> Result<Option<Time>, Failure> {
    args.parsed("since", SINCE_HINT, |text| moment(&text.trim().to_lowercase(), now))
}

fn moment(text: &str, now: Time) -> Option<Time> {
    let today = (now.seconds() + sys::utc_offset(now)).div_euclid(86_400);
    let local = |day, minute| sys::local_time(Date::from_days(day), minute);
    let minute = |clock: &str| {
        let (hour, minute) = clock.split_once(':').filter(|(_, minute)| minute.len() == 2)?;
        let (hour, minute): (u8, u8) = (hour.parse().ok()?, minute.parse().ok()?);
        (hour < 24 && minute < 60).then_some(i64::from(hour) * 60 + i64::from(minute))
    };
    let (date, clock) = text.split_once([' ', 't']).unwrap_or((text, "00:00"));
    if let Some(date) = Date::parse(date.as_bytes()) {
        return Some(local(date.days(), minute(clock)?));
    }
    match (text, minute(text)) {
        ("today", _) => Some(local(today, 0)),
        ("yesterday", _) => Some(local(today - 1, 0)),
        (_, Some(minute)) => {
            [today, today - 1].map(|day| local(day, minute)).into_iter().find(|&at| at <= now)
        }
        _ => {
            let (count, unit) =
                UNITS.iter().find_map(|&(unit, seconds)| Some((text.strip_suffix(unit)?, seconds)))?;
            Some(now - Duration::from_secs(u64::from(count.parse::<u32>().ok()?) * unit))
        }
    }
}
