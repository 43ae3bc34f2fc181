//! `agentwatch launch`: start a background worker.

use super::Args;
use crate::base::failure::{Exit, Failure};

#[cfg(unix)]
pub fn run(args: &Args) -> Exit {
    use crate::worker::{folder::Files, launch::launch};

    let (name, folder, program, arguments) = match args.words.as_slice() {
        [name, folder, program, arguments @ ..] if !folder.is_empty() && !program.is_empty() => {
            (name, folder.as_ref(), program, arguments)
        }
        _ => return Err(Failure::usage("launch needs all three of NAME LOGDIR -- COMMAND…")),
    };
    let files = Files::named(folder, name)?;
    let name = name.display();
    let pid = launch(folder, &files, program, arguments)
        .map_err(|error| Failure::usage(format!("{name} was not launched: {error}")))?;
    let line = format!("LAUNCHED {name} pid={pid} log={}", files.log.display());
    crate::view::print(&format!("{}\n", crate::base::terminal::harmless(&line))).map(|()| 0)
}

#[cfg(not(unix))]
pub fn run(_: &Args) -> Exit {
    Err(Failure::usage("launch is not available on Windows; check and preflight are"))
}
