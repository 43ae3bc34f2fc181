//! `sessions/<pid>.json`, where a running Claude Code says what it is doing.

use crate::agents::{id, path, stem};
use crate::base::time::Time;
use crate::json::{Kept, Value};
use crate::model::fact::WaitingFor;
use crate::model::pid_file::{PidFile, ReportedState};
use std::path::Path;

/// How `pidDomain` starts on each system.
const SYSTEMS: [(&str, &str); 3] = [("linux", "linux"), ("darwin", "macos"), ("win32", "windows")];

pub fn read(file: &Path, content: Option<Value>) -> Option<PidFile> {
    let [pid, session, cwd, start, namespace] =
        content?.fields(["pid", "sessionId", "cwd", "procStart", "pidDomain"]);
    let [status, reason, updated, started] =
        content?.fields(["status", "waitingFor", "statusUpdatedAt", "startedAt"]);
    let reported = match status.text().among(&["waiting", "busy", "idle", "shell"]) {
        Some("waiting") => Some(ReportedState::Waiting(match reason.text() {
            reason if reason.starts_with("input") => WaitingFor::Question,
            reason if reason.starts_with("permission") => WaitingFor::Approval,
            _ => WaitingFor::Dialog,
        })),
        Some("busy") => Some(ReportedState::Busy),
        Some(_) => Some(ReportedState::Idle),
        None => None,
    };
    let written = updated.or(started).int().and_then(Time::from_millis);
    Some(PidFile {
        session: id(session)?,
        cwd: path(cwd),
        pid: stem(file).parse().ok().filter(|&named: &u32| pid.int() == Some(named.into()))?,
        process_start: start.int().and_then(|ticks| ticks.try_into().ok()),
        written,
        system: SYSTEMS
            .iter()
            .find(|(prefix, _)| namespace.text().starts_with(prefix))
            .map(|&(_, system)| system),
        pid_namespace: id(namespace),
        host: None,
        pane: content?
            .get("tmux")
            .text()
            .past_last(".")
            .filter(|pane| pane.starts_with("%"))
            .and_then(|pane| pane.keep(Kept::Id)),
        reported: reported.map(|reported| (reported, written.unwrap_or_default())),
    })
}
