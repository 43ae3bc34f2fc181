//! A snippet while it runs: the commands that it began, the results that it printed, and whose fault its failure is.

use super::output::{Head, Output};
use super::snippet::{self, Step};
use super::state::{CallKind, Calls, InnerFailure, Open, Run, Script, Target};
use super::tools;
use crate::agents::Facts;
use crate::base::hash::{self, Key};
use crate::json::Text;
use crate::model::fact::{Action, Call, End, Fact, FailedPart, Status};

/// Stands for a script's commands where neither it nor an item gives their text.
const COMPUTED: &str = "(computed in a script)";

impl Calls {
    pub(super) fn script(
        &mut self,
        call: &mut Call,
        source: Text,
        inner: &mut Vec<Fact>,
        facts: &mut Facts,
    ) -> Script {
        for run in self.runs.values_mut().filter(|run| run.starts_by.is_none()) {
            run.starts_by = self.open.get(run.call).is_none().then_some(self.now);
        }
        let snippet = snippet::read(source, self.has_items, self.reading(facts));
        let can_be_asked_about = snippet.names_mcp
            || !snippet.patches.is_empty()
            || snippet.steps.iter().any(|step| !matches!(step, Step::Poll(_)));
        call.patience = can_be_asked_about.then_some(snippet.yields_after);
        call.needs_worker = snippet.acts && !snippet.may_wait;
        call.workdir = snippet.patch_workdir;
        let polls = snippet.steps.iter().any(|step| matches!(step, Step::Poll(_)));
        let target = |(number, step)| match step {
            Step::Command(request) => {
                let id = Key(hash::mix(call.key.0, number as u64));
                self.begin(id, call.key, &request, facts);
                let call = Call {
                    workdir: request.workdir,
                    ..Call::new(call.id.clone(), call.tool.clone(), request.action)
                };
                inner.push(Fact::CommandBegan(id, Box::new(call)));
                Target::Run(id)
            }
            Step::Poll(process) => Target::Process(process),
            Step::Unknown => Target::Unknown,
        };
        let steps = snippet.steps.into_iter().enumerate().map(target).collect();
        let computed = (snippet.computes && !self.has_items).then(|| Key(hash::mix(call.key.0, u64::MAX)));
        if let Some(id) = computed {
            let command = Call::new(call.id.clone(), call.tool.clone(), Action::command(COMPUTED.into()));
            inner.push(Fact::CommandBegan(id, Box::new(command)));
        }
        for (number, tool) in snippet.others.into_iter().enumerate() {
            if let Some(action) = tools::unreported(&tool) {
                let other = Call::new(format!("{}/{number}", call.id), tool, action);
                inner.push(Fact::CallReported(Box::new(other), End::default()));
            }
        }
        Script {
            computed,
            id: call.id.clone(),
            began: self.now,
            steps: snippet.is_straight.then_some(steps),
            polls,
            patches: snippet.patches,
            ..Script::default()
        }
    }

    pub(super) fn script_answered(
        &mut self,
        id: Key,
        mut script: Box<Script>,
        output: Output,
        facts: &mut Facts,
    ) {
        if let Head::ScriptRunning(_) = output.head {
            // It may run on into another turn.
            self.runs.values_mut().filter(|run| run.call == id).for_each(|run| run.turn = None);
        }
        let lost_failure = self.printed(&mut script, &output, facts);
        let cause = match &output.head {
            Head::ScriptRunning(cell) => {
                script.cell = Some(*cell);
                facts.push(Fact::CallEnded(id, End::running()));
                return self.open.put(id, Open { id, kind: CallKind::Script(script) });
            }
            Head::ScriptFailed(cause) => cause,
            other => other,
        };
        facts.extend(script.computed.map(|command| Fact::Finished(command, End::default())));
        let mut end = if let Head::Failed { .. } = cause { cause.end() } else { output.head.end() };
        let is_open = |run: &Run| run.call == id && run.process.is_none();
        if let Head::Failed { status, of_patch: false } = *cause {
            // An interruption stops every command still open. Any other failure is of one, and does not say which.
            let is_certain =
                status == Status::Interrupted || self.runs.values().filter(|run| is_open(run)).count() == 1;
            while is_certain && self.report(&is_open, cause, facts).is_some() {
                script.tell(InnerFailure::Call);
            }
        } else if !self.has_items && !end.failed() {
            // No item will come, and a command that had no time to yield has ended.
            let now = self.now;
            while self.report(&|run| is_open(run) && now < run.yields_at, &Head::Plain, facts).is_some() {}
        }
        let over_patch = end.failed() && !script.patches.is_empty();
        if lost_failure && !end.failed() {
            end = End::new(Status::Error);
        }
        let is_told = script.has_told(cause);
        self.patch_was_blamed = over_patch && !is_told;
        end.failed_part = match end.status {
            _ if is_told => FailedPart::AlreadyReported,
            Some(Status::Error | Status::Denied) if !over_patch => FailedPart::Script,
            _ => FailedPart::Call,
        };
        // Only an item says that a snippet's patch applied.
        end.changes = Some(Vec::new());
        facts.push(Fact::CallEnded(id, end));
    }

    /// Ties the results that a script printed to its commands. Returns whether a failure belongs to none.
    fn printed(&mut self, script: &mut Script, output: &Output, facts: &mut Facts) -> bool {
        let first = script.printed;
        script.printed += output.printed.len();
        // A script that ran to its end and printed fewer results has left out some, and nothing says which.
        let is_tied = |steps: &&Vec<Target>| {
            script.printed == steps.len()
                || script.printed < steps.len() && output.head != Head::ScriptCompleted
        };
        let steps = script.steps.as_ref().filter(is_tied);
        let (mut has_failure, mut lost_failure) = (false, false);
        for (number, head) in output.printed.iter().enumerate() {
            let failed = match steps.map(|steps| &steps[first + number]) {
                Some(Target::Run(id)) => self.report(&|run| run.id == *id, head, facts),
                Some(Target::Process(process)) => {
                    self.report(&|run| run.process == Some(*process), head, facts)
                }
                _ => None,
            };
            has_failure |= failed == Some(true);
            // Where there are items, the one for a polled command has said it before this script began.
            lost_failure |= failed.is_none() && head.end().failed() && !(script.polls && self.has_items);
        }
        if has_failure {
            script.tell(InnerFailure::Exit);
        }
        lost_failure
    }

    /// Notes that a failure inside this call has had its line, if the call is a script that still runs.
    pub(super) fn tell_script(&mut self, call: Key, failure: InnerFailure) {
        if let Some(Open { kind: CallKind::Script(script), .. }) = self.open.get(call) {
            script.tell(failure);
        }
    }

    /// The newest script that has not ended, and its call.
    pub(super) fn running_script(&self) -> Option<(Key, &Script)> {
        self.open.values().rev().find_map(|open| match &open.kind {
            CallKind::Script(script) => Some((open.id, &**script)),
            _ => None,
        })
    }
}
