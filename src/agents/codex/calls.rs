//! Codex's calls and their outputs. One call can run many commands, and one command can outlive many calls.

use super::output::{self, Head, Output};
use super::patch;
use super::request::{self, Request};
use super::script::Script;
use crate::agents::{Facts, id, key, plain_tool, tool_name};
use crate::fact::{Action, Blame, Call, End, Fact, Status, WaitingFor};
use crate::hash::{self, Key};
use crate::json::{Kept, Text, Value};
use crate::recent::Recent;
use crate::time::Time;
use std::time::Duration;

/// Tools that neither run a command nor touch a file.
#[rustfmt::skip]
const PLAIN_TOOLS: &[&str] = &[
    "close_agent", "followup_task", "interrupt_agent", "list_agents", "list_mcp_resource_templates",
    "list_mcp_resources", "load_workspace_dependencies", "read_mcp_resource", "resume_agent", "send_input",
    "send_message", "tool_suggest", "update_plan", "wait_agent",
];

/// How late an answer may be before that means something. A patch needs no longer than this either.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Calls {
    pub now: Time,
    pub turn: Option<Key>,
    /// Commands are reported by items, also those that a snippet computes.
    pub has_items: bool,
    pub asks_approval: bool,
    has_directory: bool,
    pub(super) open: Recent<Open>,
    /// Outputs that came before their call.
    early: Recent<Output>,
    /// Ids of calls whose item came before them.
    pub(super) reported: Recent<()>,
    /// Ids of calls that their output has ended, whose item may still come.
    pub(super) answered: Recent<()>,
    pub(super) runs: Recent<Run>,
    /// Commands that have ended and may be reported again.
    pub(super) ended: Recent<Run>,
    /// The last script failed over its patch, so a late report of that is no news.
    pub(super) patch_was_blamed: bool,
}

pub(super) struct Open {
    pub id: Key,
    pub kind: Kind,
}

pub(super) enum Kind {
    Command,
    Patch,
    Poll(i64),
    Wait(i64),
    Script(Box<Script>),
    /// It starts a subagent, under this call id.
    Spawn(String),
    /// Its item has ended it, and the output is no news.
    Settled,
    Other,
}

/// A command that has begun.
pub(super) struct Run {
    pub id: Key,
    pub call: Key,
    /// A hash of its text.
    pub text: u64,
    pub process: Option<i64>,
    /// It was given up on, so its item is still to come.
    pub abandoned: bool,
    /// Until then, an answer means that it has ended.
    pub yields_at: Time,
    /// The turn that its item will name, if that is known.
    pub turn: Option<Key>,
    /// When the next script began, once its own had ended. A command that starts from then on is another.
    pub starts_by: Option<Time>,
}

impl Run {
    pub fn new(id: Key, call: Key, text: u64, yields_at: Time) -> Run {
        Run { id, call, text, process: None, abandoned: false, yields_at, turn: None, starts_by: None }
    }
}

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
        let kind = self.understand(&mut call, input, &mut commands, facts).unwrap_or_else(|| {
            plain_tool(name, PLAIN_TOOLS, false, facts);
            Kind::Other
        });
        call.patience =
            call.patience.filter(|_| self.asks_approval).map(|patience| patience.saturating_add(GRACE));
        facts.push(Fact::CallBegan(call));
        facts.extend(commands);
        match self.early.take(id) {
            Some(output) => self.answer(Open { id, kind }, output, facts),
            None => self.open.put(id, Open { id, kind }),
        }
    }

    /// Fills in what the call does, if its tool is one that matters.
    fn understand(
        &mut self,
        call: &mut Call,
        input: Text,
        commands: &mut Vec<Fact>,
        facts: &mut Facts,
    ) -> Option<Kind> {
        let number = |key| input.fields([key])[0].int();
        let (action, kind) = match call.tool.as_str() {
            "exec_command" | "shell_command" | "shell" => {
                let Some(request) = request::from_arguments(input.tokens(), facts.counter) else {
                    return Some(Kind::Other);
                };
                self.begin(call.key, call.key, &request, facts);
                call.patience = Some(request.yields_after);
                let kind =
                    if matches!(request.action, Action::Patch(_)) { Kind::Patch } else { Kind::Command };
                (request.action, kind)
            }
            "apply_patch" => {
                let [patch, inner] = input.fields(["patch", "input"]);
                call.patience = Some(Duration::ZERO);
                let envelope = patch.text().or(inner.text()).unwrap_or(input);
                (Action::Patch(patch::from_envelope(envelope, facts.counter)), Kind::Patch)
            }
            "exec" => {
                let script = self.script(call, input, commands, facts);
                (Action::Patch(script.patches.clone()), Kind::Script(Box::new(script)))
            }
            "write_stdin" => (Action::Other, number("session_id").map_or(Kind::Other, Kind::Poll)),
            "wait" => (Action::Other, number("cell_id").map_or(Kind::Other, Kind::Wait)),
            "view_image" => {
                let file = input.fields(["path"])[0].text().and_then(|file| file.keep(Kept::Path));
                (file.map_or(Action::Other, Action::Read), Kind::Other)
            }
            "spawn_agent" => (Action::Delegate, Kind::Spawn(call.id.clone())),
            "request_user_input" => (Action::Ask(WaitingFor::Question), Kind::Other),
            tool => (Action::Mcp(tool.strip_prefix("mcp__")?.replacen("__", "/", 1)), Kind::Other),
        };
        call.action = action;
        Some(kind)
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
            Kind::Settled => return,
            Kind::Script(script) => return self.script_answered(id, script, output, facts),
            Kind::Command => {
                // An output that a publisher has removed says nothing.
                end.status = end.status.filter(|_| output.head != Head::Plain);
                self.report(&|run| run.id == id, &output.head, facts);
            }
            Kind::Poll(process) if matches!(output.head, Head::Exited(_)) => {
                let is_polled = |run: &Run| run.process == Some(process);
                // Where the command is not known, its failure is the poll's.
                if self.report(&is_polled, &output.head, facts).is_some()
                    || self.ended.values().any(is_polled)
                {
                    end = End::new(Status::Ok);
                }
            }
            Kind::Wait(cell) => {
                let waited =
                    |open: &Open| matches!(&open.kind, Kind::Script(script) if script.cell == Some(cell));
                if let Some(script) = self.open.take_where(waited) {
                    end.blame = Blame::Told;
                    self.answer(script, output, facts);
                }
                end.still_running = false;
            }
            Kind::Spawn(call) => {
                if let Head::Spawned(link) = output.head {
                    facts.push(Fact::Spawned { call, link });
                }
            }
            // Only an exit code of 0 says that it applied, so anything else leaves it to its item.
            Kind::Patch if output.behind == Head::Plain => {
                end = End { changes: Some(Vec::new()), ..End::default() }
            }
            Kind::Patch => end = self.end_for_good(id, &output.behind),
            Kind::Poll(_) | Kind::Other => end = self.end_for_good(id, &output.head),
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
