//! Codex's calls and their outputs. One call can run many commands, and one command can outlive many calls.

use super::output::{self, Head, Output};
use super::patch;
use super::request::{self, Request};
use super::state::{CallKind, Calls, Open, Run};
use crate::agents::tools::{Tool, Tools, look_up, mcp_name};
use crate::agents::{Facts, id, key, tool_name};
use crate::base::hash::{self, Key};
use crate::json::{Kept, Text, Value};
use crate::model::fact::{Action, Call, End, Fact, FailedPart, Status, WaitingFor};
use std::time::Duration;

#[rustfmt::skip]
const TOOLS: Tools = &[
    (Tool::Command, &["exec_command", "shell_command", "shell"]),
    (Tool::Patch, &["apply_patch"]),
    (Tool::Script, &["exec"]),
    (Tool::Poll, &["write_stdin", "wait"]),
    (Tool::Read("path"), &["view_image"]),
    (Tool::Subagent("agent_type"), &["spawn_agent"]),
    (Tool::Question, &["request_user_input"]),
    (Tool::Bookkeeping, &[
        "close_agent", "followup_task", "interrupt_agent", "list_agents", "list_mcp_resource_templates",
        "list_mcp_resources", "load_workspace_dependencies", "read_mcp_resource", "resume_agent",
        "send_input", "send_message", "tool_suggest", "update_plan", "wait_agent",
    ]),
];

/// How late an answer may be before that means something. A patch needs no longer than this either.
const GRACE: Duration = Duration::from_secs(3);

impl Calls {
    pub fn works_in(&mut self, directory: Option<String>, facts: &mut Facts) {
        self.has_directory |= directory.is_some();
        facts.extend(directory.map(Fact::Directory));
    }

    pub fn call(&mut self, payload: Value, facts: &mut Facts) {
        let [call, name, namespace, arguments, input] =
            payload.hot_fields(["call_id", "name", "namespace", "arguments", "input"]);
        let mut call = Call::new(id(call).unwrap_or_default(), tool_name(name), Action::Other);
        let (id, input) = (call.key, arguments.or(input).text());
        if self.reported.take(id).is_some() {
            self.early.take(id);
            return;
        }

        if let Some(server) = namespace.text().keep(Kept::Name).filter(|space| space.starts_with("mcp__")) {
            call.tool = format!("{}__{}", server.trim_end_matches('_'), call.tool);
        }
        let mut commands = Vec::new();
        let kind = self.understand(&mut call, input, &mut commands, facts);
        call.needs_worker |= matches!(kind, CallKind::Command | CallKind::Patch);
        call.needs_worker &= self.asks_approval;
        call.patience =
            call.patience.filter(|_| self.asks_approval).map(|patience| patience.saturating_add(GRACE));
        facts.push(Fact::CallBegan(call));
        facts.extend(commands);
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
        commands: &mut Vec<Fact>,
        facts: &mut Facts,
    ) -> CallKind {
        let number = |key| input.fields([key])[0].int();
        let (action, kind) = match look_up(TOOLS, &call.tool, facts) {
            Some(Tool::Command) => {
                let Some(request) = request::from_arguments(input.tokens(), facts.counter) else {
                    return CallKind::Other;
                };
                self.begin(call.key, call.key, &request, facts);
                call.patience = Some(request.yields_after);
                call.workdir = request.workdir;
                let is_patch = matches!(request.action, Action::Patch(_));
                (request.action, if is_patch { CallKind::Patch } else { CallKind::Command })
            }
            Some(Tool::Patch) => {
                let [patch, inner] = input.fields(["patch", "input"]);
                call.patience = Some(Duration::ZERO);
                let envelope = patch.text().or(inner.text()).unwrap_or(input);
                (Action::Patch(patch::from_envelope(envelope, facts.counter)), CallKind::Patch)
            }
            Some(Tool::Script) => {
                let script = self.script(call, input, commands, facts);
                (Action::Patch(script.patches.clone()), CallKind::Script(Box::new(script)))
            }
            Some(Tool::Poll) => {
                let polled = number("session_id")
                    .map(CallKind::Poll)
                    .or_else(|| number("cell_id").map(CallKind::Wait));
                (Action::Bookkeeping, polled.unwrap_or(CallKind::Other))
            }
            Some(Tool::Read(field)) => {
                let file = input.fields([field])[0].text().and_then(|file| file.keep(Kept::Path));
                (file.map_or(Action::Other, Action::Read), CallKind::Other)
            }
            Some(Tool::Subagent(_)) => (Action::Delegate(None), CallKind::Spawn(call.id.clone())),
            Some(Tool::Question) => (Action::Ask(WaitingFor::Question), CallKind::Other),
            Some(_) => (Action::Bookkeeping, CallKind::Other),
            None => {
                let mcp = mcp_name(&call.tool).map(|name| Action::Mcp { name, is_label: true });
                (mcp.unwrap_or(Action::Other), CallKind::Other)
            }
        };
        call.action = action;
        kind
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
                if let Head::Spawned(link) = output.head {
                    facts.push(Fact::Spawned { call, link });
                }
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
