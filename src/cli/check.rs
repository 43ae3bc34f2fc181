//! `agentwatch check`: the verdict on one worker, or the board of a folder.

use super::{Args, flags};
use crate::base::failure::{Exit, Failure};
use crate::base::terminal::{harmless, note};
use crate::json::write::Object;
use crate::view::print;
use crate::worker::evidence::gather;
use crate::worker::folder::{self, Files};
use crate::worker::verdict::{WorkerKind, is_digits};
use std::ffi::{OsStr, OsString};
use std::path::Path;

const FORMS: &str = "give LOGDIR [NAME…], or NAME PID LOG KIND EXIT_FILE";

pub fn run(args: &Args) -> Exit {
    let kind_of = |word: &OsStr| WorkerKind::from_name(word.to_str()?);
    let passed = match args.words.as_slice() {
        [name, pid, log, kind, exit] if is_digits(&pid.to_string_lossy()) || kind_of(kind).is_some() => {
            let unknown = || format!("KIND cannot be '{}': give {}", kind.display(), kinds());
            let kind = kind_of(kind).ok_or_else(|| Failure::usage(unknown()))?;
            if name.is_empty() {
                return Err(Failure::usage("NAME cannot be empty"));
            }
            if args.has("kind") {
                return Err(Failure::usage(
                    "--kind is for the board: one worker's KIND is its fourth argument",
                ));
            }
            let files = Files { log: log.into(), exit: exit.into() };
            report(args, name, pid.to_string_lossy().into(), &files, Some(kind))?
        }
        [folder, names @ ..] => board(args, folder.as_ref(), names)?,
        [] => return Err(Failure::usage(format!("check what? {FORMS}"))),
    };
    Ok(if passed { 0 } else { 2 })
}

fn kinds() -> String {
    let mut kinds = flags::worker_kinds();
    let last = kinds.pop().unwrap_or_default();
    format!("{} or {last}", kinds.join(", "))
}

fn board(args: &Args, folder: &Path, chosen: &[OsString]) -> Result<bool, Failure> {
    let kind = args.parsed("kind", &kinds(), WorkerKind::from_name)?;
    let shown = folder.display();
    let all = folder::names(folder)
        .map_err(|error| Failure::usage(format!("cannot read the folder '{shown}': {error}; {FORMS}")))?;
    let names = if chosen.is_empty() { &all } else { chosen };
    if names.is_empty() {
        return Err(Failure::usage(format!("no worker in {shown}: it holds no .pid or .log file")));
    }
    let workers = names.iter().map(|name| Files::named(folder, name)).collect::<Result<Vec<_>, _>>()?;
    names.iter().zip(workers).try_fold(true, |passed, (name, files)| {
        if !chosen.is_empty() && !all.contains(name) {
            note(&format!("no worker is named '{}' in {shown}", name.display()));
        }
        Ok(report(args, name, files.recorded_pid(), &files, kind)? && passed)
    })
}

/// Prints a worker's verdict, and says whether it passes.
fn report(
    args: &Args,
    name: &OsStr,
    pid: String,
    files: &Files,
    kind: Option<WorkerKind>,
) -> Result<bool, Failure> {
    let (evidence, remark) = gather(pid, files, kind);
    let (verdict, name) = (evidence.verdict(), name.to_string_lossy());
    let mut line = harmless(&verdict.line(&name)).into_owned();
    if args.has("json") {
        let (state, summary) = (verdict.state().to_lowercase(), std::mem::take(&mut line));
        Object::new(&mut line).field("name", &*name).field("state", state).field("summary", summary).end();
    }
    print(&(line + "\n"))?;
    remark.iter().for_each(|remark| note(remark));
    Ok(verdict.passes(args.has("gate")))
}
