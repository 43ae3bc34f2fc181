//! The records in which Codex itself reports a result. Each may repeat an output, or be the only sign of its call.

use super::state::{CallKind, Calls, InnerFailure, Run};
use super::{output, patch, request};
use crate::agents::{Facts, id, key, path, tool_name};
use crate::base::hash::{self, Key};
use crate::base::paths;
use crate::base::time::Time;
use crate::json::{Kept, Text, Value};
use crate::model::fact::{Action, Call, End, Fact, FailedPart, Status};
use std::time::Duration;

impl Calls {
    /// `report` is the payload that holds the item, or is it.
    #[rustfmt::skip]
    pub fn command_item(&mut self, item: Value, report: Value, facts: &mut Facts) {
        let [call, own, process, argv, cwd, source, status, code, duration] = item.hot_fields([
            "call_id", "id", "process_id", "command", "cwd", "source", "status", "exit_code", "duration",
        ]);
        // A person's `!` line is a turn, and not something that the agent did.
        let Some(item) = key(call.or(own)).filter(|_| !source.text().is("user_shell")) else { return };
        let process = process.int();
        let end = End { duration: elapsed(duration), ..match code.int() {
            _ if status.text().is("declined") => End::new(Status::Denied),
            // Not a real code: the command never started, or was killed when Codex exited.
            Some(-1) => End::new(if process.is_some() { Status::Interrupted } else { Status::Error }),
            Some(code) => End::exited(code),
            None => End::new(verdict(status, false)),
        }};
        if let Some(run) = self.runs.take(item) {
            return self.close(Run { process, ..run }, end, facts);
        }
        if self.ended.get(item).is_some() {
            return;
        }
        let words: Vec<Text> = argv.items().map(Value::text).collect();
        let Some((action, workdir)) = request::action(&words, path(cwd).map(paths::from_url), self.reading(facts)) else { return };
        let Action::Command { text, .. } = &action else { return };
        let text = hash::of(text);
        let [turn, started] = report.fields(["turn_id", "started_at_ms"]);
        let (turn, started) = (key(turn).or(self.turn), started.int().and_then(Time::from_millis));
        let same_process = |run: &Run| run.text == text && process.is_some() && run.process == process;
        // A command that never got its item must not take that of a later one with its text.
        let may_be_it = |run: &Run| {
            run.text == text
                && (run.turn.is_none() || run.turn == turn)
                && started.zip(run.starts_by).is_none_or(|(started, latest)| started < latest)
        };
        let awaits_it = |run: &Run| may_be_it(run) && run.process.is_none() && run.id != run.call;
        if let Some(run) = self.runs.take_where(same_process).or_else(|| self.runs.take_where(awaits_it)) {
            return self.close(Run { process, ..run }, end, facts);
        }
        if self.ended.take_where(|run| same_process(run) || run.abandoned && may_be_it(run)).is_some() {
            return;
        }
        let id = id(call.or(own)).unwrap_or_default();
        let run = Run { process, ..Run::new(item, item, text, self.now) };
        match self.running_script().filter(|_| is_from_snippet(&id)) {
            Some((call, script)) => {
                let command = Call { workdir, ..Call::new(script.id.clone(), "exec".into(), action) };
                facts.push(Fact::CommandBegan(item, Box::new(command)));
                let is_older = started.is_some_and(|started| started < script.began);
                self.close(if is_older { run } else { Run { call, ..run } }, end, facts);
            }
            None => {
                self.ended.put(item, run);
                self.alone(Call { workdir, ..Call::new(id, "exec_command".into(), action) }, end, facts);
            }
        }
    }

    #[inline(never)]
    fn close(&mut self, run: Run, end: End, facts: &mut Facts) {
        if end.failed() {
            // A script that polls a command may fail with it.
            let poller = self.running_script().filter(|(_, script)| script.polls).map(|(call, _)| call);
            for call in poller.into_iter().chain([run.call]) {
                self.tell_script(
                    call,
                    if end.exit_code.is_some() { InnerFailure::Exit } else { InnerFailure::Call },
                );
            }
        }
        facts.push(Fact::Finished(run.id, end));
        self.ended.put(run.id, run);
    }

    pub fn patch_item(&mut self, item: Value, facts: &mut Facts) {
        let [call, own, success, status, changes] =
            item.fields(["call_id", "id", "success", "status", "changes"]);
        let id = id(call.or(own)).unwrap_or_default();
        let mut call = Key::from(&id);
        let changes = patch::from_result(changes, facts.counter);
        let mut end = End::new(verdict(status, success.is_false()));
        if !end.failed() {
            end.changes = Some(changes.clone());
        } else if end.status == Some(Status::Error) {
            end.failed_part = FailedPart::Patch(changes.clone());
        }
        let is_known = self.open.get(call).is_some() || self.answered.get(call).is_some();
        // Under an id of its own, it belongs to the call that was running.
        match self.open.values_mut().next_back().map(|open| (open.id, &mut open.kind)) {
            Some((running, CallKind::Patch)) if !is_known => call = running,
            Some((_, CallKind::Script(script))) => script.patches.clear(),
            None if end.failed() && std::mem::take(&mut self.patch_was_blamed) => return,
            _ => {}
        }
        self.settle(call, Call::new(id, "apply_patch".into(), Action::Patch(changes)), end, facts);
    }

    pub fn mcp_item(&mut self, item: Value, facts: &mut Facts) {
        let [call, own, invocation, status, result, failure, duration] =
            item.fields(["call_id", "id", "invocation", "status", "result", "error", "duration"]);
        let [server, tool] = invocation.or(item).fields(["server", "tool"]).map(tool_name);
        let [error, answer] = result.fields(["Err", "Ok"]);
        let status = match output::failure(error.or(failure.get("message")).text()) {
            Some((status, _)) => status,
            None => verdict(status, error.exists() || answer.get("isError").is_true()),
        };
        let action = Action::Mcp { name: format!("{server}/{tool}"), is_label: true };
        let call = Call::new(id(call.or(own)).unwrap_or_default(), format!("mcp__{server}__{tool}"), action);
        let failed_part = FailedPart::Described(Box::new(call.clone()));
        let end = End { duration: elapsed(duration), failed_part, ..End::new(status) };
        self.settle(call.key, call, end, facts);
    }

    /// Ends the call that the item is about, unless its output has.
    fn settle(&mut self, id: Key, call: Call, end: End, facts: &mut Facts) {
        match self.open.get(id).map(|open| &mut open.kind) {
            Some(CallKind::Settled) => {}
            Some(CallKind::Script(_)) => self.alone(call, end, facts),
            Some(kind) => {
                *kind = CallKind::Settled;
                facts.push(Fact::CallEnded(id, end));
            }
            None if self.answered.take(id).is_some() => {}
            None => self.alone(call, end, facts),
        }
    }

    /// A call that only its item shows: one made in a snippet, or one whose own record is still to come.
    fn alone(&mut self, call: Call, end: End, facts: &mut Facts) {
        if let (true, Some((script, _))) = (end.failed(), self.running_script()) {
            match call.action {
                // A script's own commands are closed as runs.
                Action::Command { .. } => {}
                Action::Patch(_) => self.tell_script(script, InnerFailure::Patch),
                _ => self.tell_script(script, InnerFailure::Call),
            }
        }
        if !is_from_snippet(&call.id) {
            self.reported.put(&call.id, ());
        }
        facts.push(Fact::CallReported(Box::new(call), end));
    }
}

/// A tool that the model's server runs. Its one record is written when it is over.
pub fn hosted_call(kind: &str, payload: Value, facts: &mut Facts) {
    let [call, status, action] = payload.fields(["id", "status", "action"]);
    let tool = kind.trim_end_matches("_call");
    let action = if tool == "web_search" { web_action(action) } else { Action::Other };
    let call = Call::new(id(call).unwrap_or_else(|| tool.into()), tool.into(), action);
    facts.push(Fact::CallReported(Box::new(call), End::new(verdict(status, false))));
}

/// A web search or a look at an image. Outside a script, its call has a record of its own.
pub fn call_in_script(kind: &str, item: Value, facts: &mut Facts) {
    let [call, own, extension, action, file] = item.fields(["call_id", "id", "kind", "action", "path"]);
    let Some(id) = id(call.or(own)).filter(|id| is_from_snippet(id)) else { return };
    let (tool, action) = match (kind, path(file)) {
        ("ImageView", Some(file)) => ("view_image", Action::Read(paths::from_url(file))),
        ("ImageView", None) => return,
        ("Extension", _) if !extension.text().is("web.search") => return,
        _ => ("web_search", web_action(action)),
    };
    facts.push(Fact::CallReported(Box::new(Call::new(id, tool.into(), action)), End::new(Status::Ok)));
}

fn web_action(action: Value) -> Action {
    let [kind, url] = action.fields(["type", "url"]);
    match kind.text().among(&["open_page", "find_in_page", "openPage", "findInPage"]) {
        Some(_) => Action::Fetch(url.text().keep(Kept::Host)),
        None => Action::WebSearch,
    }
}

/// What an item's `status` says, given whether another of its fields shows a failure.
#[inline(never)]
fn verdict(status: Value, has_failed: bool) -> Status {
    match status.text().among(&["declined", "failed"]) {
        Some("declined") => Status::Denied,
        None if !has_failed => Status::Ok,
        _ => Status::Error,
    }
}

fn is_from_snippet(item: &str) -> bool {
    item.starts_with("exec-")
}

fn elapsed(duration: Value) -> Option<Duration> {
    let [seconds, nanos] = duration.fields(["secs", "nanos"]).map(|part| u32::try_from(part.int()?).ok());
    Some(Duration::new(seconds?.into(), nanos?))
}
