//! `agentwatch check`: the verdict on one worker, or the board of a folder.

use super::{Args, flags};
use crate::base::failure::{Exit, Failure};
use crate::base::terminal::{harmless, note};
use crate::json::write::Object;
use crate::sys;
use crate::view::print;
use crate::worker::evidence::gather;
use crate::worker::folder::{self, Files};
use crate::worker::verdict::{Verdict, WorkerKind, is_digits};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::Duration;

const FORMS: &str = "give LOGDIR [NAME…], or NAME PID LOG KIND EXIT_FILE";
const WAIT_PERIOD: Duration = Duration::from_millis(100);

struct Worker {
    name: OsString,
    /// Without one, its folder's record counts.
    pid: Option<String>,
    files: Files,
    kind: Option<WorkerKind>,
    warning: Option<String>,
}

pub fn run(args: &Args) -> Exit {
    let is_running = |verdict: &Verdict| matches!(verdict, Verdict::Running { .. });
    loop {
        // Listed anew after each wait, because more may have been launched meanwhile.
        let workers = workers(args)?;
        let verdicts: Vec<_> = workers.iter().map(Worker::judge).collect();
        if args.has("wait") && verdicts.iter().any(|(verdict, _)| is_running(verdict)) {
            for worker in &workers {
                while is_running(&worker.judge().0) {
                    sys::sleep_while_read(WAIT_PERIOD).map_err(Failure::stdout)?;
                }
            }
            continue;
        }
        for (worker, (verdict, remark)) in workers.iter().zip(&verdicts) {
            worker.report(verdict, remark.as_deref(), args.has("json"))?;
        }
        let passed = verdicts.iter().all(|(verdict, _)| verdict.passes(args.has("gate")));
        return Ok(if passed { 0 } else { 2 });
    }
}

/// Those that the command line asks about.
fn workers(args: &Args) -> Result<Vec<Worker>, Failure> {
    let kind_of = |word: &OsStr| WorkerKind::from_name(word.to_str()?);
    match args.words.as_slice() {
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
            let pid = Some(pid.to_string_lossy().into());
            Ok(vec![Worker { name: name.clone(), pid, files, kind: Some(kind), warning: None }])
        }
        [folder, names @ ..] => board(args, folder.as_ref(), names),
        [] => Err(Failure::usage(format!("check what? {FORMS}"))),
    }
}

fn kinds() -> String {
    let mut kinds = flags::worker_kinds();
    let last = kinds.pop().unwrap_or_default();
    format!("{} or {last}", kinds.join(", "))
}

/// The chosen workers of a folder, or else all of them.
fn board(args: &Args, folder: &Path, chosen: &[OsString]) -> Result<Vec<Worker>, Failure> {
    let kind = args.parsed("kind", &kinds(), WorkerKind::from_name)?;
    let shown = folder.display();
    let all = folder::names(folder)
        .map_err(|error| Failure::usage(format!("cannot read the folder '{shown}': {error}; {FORMS}")))?;
    let names = if chosen.is_empty() { &all } else { chosen };
    if names.is_empty() {
        return Err(Failure::usage(format!("no worker in {shown}: it holds no .pid or .log file")));
    }
    let worker = |name: &OsString| {
        let (files, is_unknown) = (Files::named(folder, name)?, !chosen.is_empty() && !all.contains(name));
        let warning = is_unknown.then(|| format!("no worker is named '{}' in {shown}", name.display()));
        Ok(Worker { name: name.clone(), pid: None, files, kind, warning })
    };
    names.iter().map(worker).collect()
}

impl Worker {
    /// Its verdict, and what a person should be told beside it.
    fn judge(&self) -> (Verdict, Option<String>) {
        let pid = self.pid.clone().unwrap_or_else(|| self.files.recorded_pid());
        let (evidence, remark) = gather(pid, &self.files, self.kind);
        (evidence.verdict(), remark)
    }

    fn report(&self, verdict: &Verdict, remark: Option<&str>, is_json: bool) -> Result<(), Failure> {
        self.warning.iter().for_each(|warning| note(warning));
        let name = self.name.to_string_lossy();
        let mut line = harmless(&verdict.line(&name)).into_owned();
        if is_json {
            let (state, summary) = (verdict.state().to_lowercase(), std::mem::take(&mut line));
            Object::new(&mut line)
                .field("name", &*name)
                .field("state", state)
                .field("summary", summary)
                .end();
        }
        print(&(line + "\n"))?;
        remark.into_iter().for_each(note);
        Ok(())
    }
}
