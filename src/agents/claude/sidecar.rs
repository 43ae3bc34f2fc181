//! `sessions/<pid>.json`, where a running Claude Code says what it is doing.

use crate::agents::{id, path, stem};
use crate::fact::{Claim, WaitingFor, Word};
use crate::json::Value;
use crate::time::Time;
use std::path::Path;

pub fn claim(file: &Path, content: Option<Value>) -> Option<Claim> {
    let [pid, session, cwd, start, namespace] =
        content?.fields(["pid", "sessionId", "cwd", "procStart", "pidDomain"]);
    let [status, reason, updated, started] =
        content?.fields(["status", "waitingFor", "statusUpdatedAt", "startedAt"]);
    let word = match status.text().among(&["waiting", "busy", "idle", "shell"]) {
        Some("waiting") => Some(Word::Waiting(match reason.text() {
            reason if reason.starts_with("input") => WaitingFor::Question,
            reason if reason.starts_with("permission") => WaitingFor::Approval,
            _ => WaitingFor::Dialog,
        })),
        Some("busy") => Some(Word::Busy),
        Some(_) => Some(Word::Idle),
        None => None,
    };
    let written = updated.or(started).int().and_then(Time::from_millis);
    Some(Claim {
        session: id(session)?,
        cwd: path(cwd),
        pid: stem(file).parse().ok().filter(|&named: &u32| pid.int() == Some(named.into()))?,
        process_start: start.int().and_then(|ticks| ticks.try_into().ok()),
        written,
        pid_namespace: id(namespace),
        host: None,
        word: word.map(|word| (word, written.unwrap_or_default())),
    })
}
