//! Where Codex's turns begin and end, and which of them a person typed.

use super::Codex;
use crate::agents::{Facts, key, millis, text_of};
use crate::json::Value;
use crate::model::fact::{Fact, Status};

/// How the desktop app starts a prompt that a schedule or another thread sent.
const NOT_TYPED: &[&str] = &["<heartbeat>", "<codex_delegation>"];

#[derive(Default)]
pub struct Turns {
    /// Early versions mark neither the start of a turn nor its end.
    pub are_marked: bool,
    is_open: bool,
    /// A person has set a goal, and the turn that takes it up is still to begin.
    has_new_goal: bool,
}

impl Codex {
    pub(super) fn turn_began(&mut self, payload: Value, facts: &mut Facts) {
        let [turn, attribution, window] =
            payload.fields(["turn_id", "turn_attribution", "model_context_window"]);
        self.turns.are_marked = true;
        self.calls.turn = key(turn);
        let trigger = attribution.get("turn_trigger").text().among(&["exec", "user"]);
        facts.extend(trigger.map(|trigger| Fact::Unattended(trigger == "exec")));
        // Resuming logs nothing. But each `exec` is a new process, and only a killed one leaves a turn open.
        if std::mem::replace(&mut self.turns.is_open, true) || trigger == Some("exec") {
            self.calls.subagents.end_all(facts);
        }
        let is_announced = std::mem::take(&mut self.turns.has_new_goal) && trigger.is_none();
        facts.push(if is_announced { Fact::Working } else { Fact::TurnBegan });
        if facts.details {
            facts.extend(window.int().map(Fact::ContextWindow));
        }
    }

    pub(super) fn turn_ended(&mut self, status: Status, payload: Value, facts: &mut Facts) {
        (self.in_review, self.turns.is_open) = (false, false);
        let [error, duration] = payload.fields(["error", "duration_ms"]);
        if error.exists() {
            let mut causes = error.get("codex_error_info").members();
            facts.push(Fact::ApiFailed(causes.find_map(|(_, cause)| cause.get("http_status_code").int())));
        } else {
            facts.push(Fact::TurnEnded(status, millis(duration.int())));
        }
    }

    pub(super) fn prompt(&mut self, payload: Value, facts: &mut Facts) {
        let [message, content] = payload.fields(["message", "content"]);
        let text = text_of(message.or(content));
        if !self.turns.are_marked {
            // Viewing an image adds an empty message in early versions.
            if text.is_empty() && !content.exists() {
                return;
            }
            facts.push(Fact::TurnBegan);
        }
        if !text.trim_start().starts_with_any(NOT_TYPED) {
            self.calls.awaits_answer = false;
            facts.push(Fact::Typed);
        }
    }

    pub(super) fn message(&mut self, message: Value, facts: &mut Facts) {
        let [role, content] = message.hot_fields(["role", "content"]);
        if role.text().is("user") {
            let text = content.first().get("text").text();
            if text.starts_with("<user_shell_command>") {
                facts.push(Fact::Typed);
            } else if text.starts_with("<codex_internal_context source=\"user_goal\">") {
                self.goal_typed(facts);
            } else if let Some(notice) = text.after("<subagent_notification>") {
                self.calls.subagents.end_those_in(notice.before("\"status\""), facts);
            }
        } else if role.text().is("assistant") && !self.turns.are_marked {
            facts.push(match message.get("phase").text().among(&["final_answer", "commentary"]) {
                Some("final_answer") => Fact::TurnEnded(Status::Ok, None),
                Some(_) => Fact::Working,
                None => Fact::Replied,
            });
        }
    }

    /// Where `/goal` leaves no message, its sign is a fresh goal that no turn can have set.
    pub(super) fn goal_updated(&mut self, goal: Value, facts: &mut Facts) {
        let [created, updated] = goal.fields(["createdAt", "updatedAt"]).map(Value::int);
        if created.is_some() && created == updated && !self.turns.is_open && !self.turns.has_new_goal {
            self.goal_typed(facts);
        }
    }

    fn goal_typed(&mut self, facts: &mut Facts) {
        self.turns.has_new_goal = !self.turns.is_open;
        facts.push(Fact::Typed);
    }
}
