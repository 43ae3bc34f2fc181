//! Codex's calls and their outputs. One call can run many commands, and one command can outlive many calls.

use super::output::{self, Head, Output};
use super::patch;
use super::request::{self, Reading, Request};
use super::state::{CallKind, Calls, Open, Run};
use super::tools::{self, TOOLS};
use crate::agents::tools::{Tool, look_up};
use crate::agents::{Facts, id, key, millis, path, tool_name};
use crate::base::hash::{self, Key};
use crate::base::paths;
use crate::json::{Kept, Text, Value};
use crate::model::fact::{Action, Call, End, Fact, FailedPart, Status, WaitingFor};
use std::time::Duration;

/// How late an answer may be before that means something. A patch needs no longer than this either.
const GRACE: Duration = Duration::from_secs(3);

impl Calls {
    pub fn works_in(&mut self, directory: Option<String>, facts: &mut Facts) {
        self.has_directory |= directory.is_some();
        self.on_windows = directory.as_deref().map_or(self.on_windows, paths::is_windows);
        facts.extend(directory.map(Fact::Directory));
    }

    pub fn reading(&self, facts: &Facts) -> Reading {
        Reading { counter: facts.counter, on_windows: self.on_windows }
    }

    pub fn call(&mut self, payload: Value, facts: &mut Facts) {
        let [call, name, namespace, arguments, input] =
            payload.hot_fields(["call_id", "name", "namespace", "arguments", "input"]);
        let tool = tools::full_name(namespace.text(), tool_name(name));
        let mut call = Call::new(id(call).unwrap_or_default(), tool, Action::Other);
        if self.reported.take(call.key).is_some() {
            self.early.take(call.key);
            return;
        }
        let mut inner = Vec::new();
        let kind = self.understand(&mut call, arguments.or(input).text(), &mut inner, facts);
        self.start(call, kind, inner, facts);
    }

    /// A command for the shell tool that the model's API defines. Its output is that of any other call.
    pub fn local_shell_call(&mut self, payload: Value, facts: &mut Facts) {
        let [call, own, action] = payload.fields(["call_id", "id", "action"]);
        let [argv, workdir, timeout] = action.fields(["command", "working_directory", "timeout_ms"]);
        let words: Vec<Text> = argv.items().map(Value::text).collect();
        let mut call = Call::new(id(call.or(own)).unwrap_or_default(), "local_shell".into(), Action::Other);
        let yields_after = millis(timeout.int()).unwrap_or(request::DEFAULT_YIELD);
        let request = request::action(&words, path(workdir), self.reading(facts))
            .map(|(action, workdir)| Request { action, workdir, yields_after });
        let kind = self.command(&mut call, request, facts);
        self.start(call, kind, Vec::new(), facts);
    }

    /// `inner` are the facts about what a script does.
    fn start(&mut self, mut call: Call, kind: CallKind, inner: Vec<Fact>, facts: &mut Facts) {
        let id = call.key;
        call.needs_worker |= matches!(kind, CallKind::Command | CallKind::Patch);
        call.needs_worker &= self.asks_approval;
        call.patience =
            call.patience.filter(|_| self.asks_approval).map(|patience| patience.saturating_add(GRACE));
        facts.push(Fact::CallBegan(call));
        facts.extend(inner);
        match self.early.take(id) {
            Some(output) => self.answer(Open { id, kind }, output, facts),
            None => self.open.put(id, Open { id, kind }),
        }
    }

    /// Fills in what the call does.
    fn understand(
        &mut self,
        call: &mut Call,
        input: Text,
        inner: &mut Vec<Fact>,
        facts: &mut Facts,
    ) -> CallKind {
        let number = |key| input.fields([key])[0].int();
        let kept = |key, kind| input.fields([key])[0].text()?.keep(kind);
        let (action, kind) = match look_up(TOOLS, &call.tool, facts) {
            Some(Tool::Command) => {
                return self.command(
                    call,
                    request::from_arguments(input.tokens(), self.reading(facts)),
                    facts,
                );
            }
            Some(Tool::Patch) => {
                let [patch, inner] = input.fields(["patch", "input"]);
                call.patience = Some(Duration::ZERO);
                let envelope = patch.text().or(inner.text()).unwrap_or(input);
                (Action::Patch(patch::from_envelope(envelope, facts.counter)), CallKind::Patch)
            }
            Some(Tool::Script) => {
                let script = self.script(call, input, inner, facts);
                (Action::Patch(script.patches.clone()), CallKind::Script(Box::new(script)))
            }
            Some(Tool::Poll) => {
                let polled = number("session_id")
                    .map(CallKind::Poll)
                    .or_else(|| number("cell_id").map(CallKind::Wait));
                (Action::Bookkeeping, polled.unwrap_or(CallKind::Other))
            }
            Some(Tool::Read(field)) => {
                (kept(field, Kept::Path).map_or(Action::Other, Action::Read), CallKind::Other)
            }
            Some(Tool::Subagent(field)) => {
                (Action::Delegate(kept(field, Kept::Name)), CallKind::Spawn(call.id.clone()))
            }
            Some(Tool::Stop) => {
                self.subagents.end_those_in(input, facts);
                (Action::Bookkeeping, CallKind::Other)
            }
            Some(Tool::Search) => (Action::Search, CallKind::Other),
            Some(Tool::WebSearch) => (tools::web_action(input), CallKind::Other),
            Some(Tool::Question) => (Action::Ask(WaitingFor::Question), CallKind::Other),
            // An answer wakes it.
            Some(_) if self.awaits_answer && call.tool == "sleep" => {
                (Action::Ask(WaitingFor::Question), CallKind::Other)
            }
            Some(_) => {
                self.awaits_answer |= call.tool == "request_user_input_async";
                (Action::Bookkeeping, CallKind::Other)
            }
            None => (tools::unlisted(&call.tool), CallKind::Other),
        };
        call.action = action;
        kind
    }

    fn command(&mut self, call: &mut Call, request: Option<Request>, facts: &mut Facts) -> CallKind {
        let Some(request) = request else { return CallKind::Other };
        self.begin(call.key, call.key, &request, facts);
        call.patience = Some(request.yields_after);
        (call.action, call.workdir) = (request.action, request.workdir);
        if matches!(call.action, Action::Patch(_)) { CallKind::Patch } else { CallKind::Command }
    }

    pub(super) fn begin(&mut self, id: Key, call: Key, request: &Request, facts: &mut Facts) {
        if !self.has_directory {
            self.works_in(request.workdir.clone(), facts);
        }
        if let Action::Command { text, .. } = &request.action {
            let run = Run::new(id, call, hash::of(text), self.now + request.yields_after);
            self.runs.put(id, Run { turn: self.turn, ..run });
        }
    }

    pub fn output(&mut self, payload: Value, facts: &mut Facts) {
        let [call, output, notice] = payload.hot_fields(["call_id", "output", "name"]);
        // `notify()` adds an output that has a name, and says nothing of the result.
        let Some(id) = key(call).filter(|_| !notice.text().is("exec")) else { return };
        self.subagents.output(output, facts);
        match self.open.take(id) {
            Some(open) => self.answer(open, output::read(output), facts),
            None => self.early.put(id, output::read(output)),
        }
    }

    fn answer(&mut self, Open { id, kind }: Open, output: Output, facts: &mut Facts) {
        let mut end = output.head.end();
        match kind {
            CallKind::Settled => return,
            CallKind::Script(script) => return self.script_answered(id, script, output, facts),
            CallKind::Command => {
                // An output that a publisher has removed says nothing.
                end.status = end.status.filter(|_| output.head != Head::Plain);
                self.report(&|run| run.id == id, &output.head, facts);
            }
            CallKind::Poll(process) if matches!(output.head, Head::Exited(_)) => {
                let is_polled = |run: &Run| run.process == Some(process);
                // Where the command is not known, its failure is the poll's.
                if self.report(&is_polled, &output.head, facts).is_some()
                    || self.ended.values().any(is_polled)
                {
                    end = End::new(Status::Ok);
                }
            }
            CallKind::Wait(cell) => {
                let waited =
                    |open: &Open| matches!(&open.kind, CallKind::Script(script) if script.cell == Some(cell));
                if let Some(script) = self.open.take_where(waited) {
                    end.failed_part = FailedPart::AlreadyReported;
                    self.answer(script, output, facts);
                }
                end.still_running = false;
            }
            CallKind::Spawn(call) => {
                if let Head::Spawned(thread) = output.head {
                    self.subagents.spawned(call, thread, None, facts);
                }
                end.still_running = self.subagents.is_at_work_for(id);
            }
            // Only an exit code of 0 says that it applied, so anything else leaves it to its item.
            CallKind::Patch if output.behind == Head::Plain => {
                end = End { changes: Some(Vec::new()), ..End::default() }
            }
            CallKind::Patch => end = self.end_for_good(id, &output.behind),
            CallKind::Poll(_) | CallKind::Other => end = self.end_for_good(id, &output.head),
        }
        facts.push(Fact::CallEnded(id, end));
    }

    /// For a call that is no command: an exit code is not its own, and nothing of it runs on.
    fn end_for_good(&mut self, id: Key, head: &Head) -> End {
        self.answered.put(id, ());
        End { exit_code: None, still_running: false, ..head.end() }
    }

    /// Gives the newest open command that passes the test this result, and says whether that was a failure.
    #[inline(never)]
    pub(super) fn report(
        &mut self,
        wanted: &dyn Fn(&Run) -> bool,
        head: &Head,
        facts: &mut Facts,
    ) -> Option<bool> {
        if let Head::Running(process) = *head {
            self.runs.values_mut().rfind(|run| wanted(run))?.process = Some(process);
            return Some(false);
        }
        let mut run = self.runs.take_where(wanted)?;
        let end = if *head == Head::Plain { End::default() } else { head.end() };
        let failed = end.failed();
        run.abandoned = end.status == Some(Status::Interrupted);
        facts.push(Fact::Finished(run.id, end));
        self.ended.put(run.id, run);
        Some(failed)
    }
}
