//! API errors, whose only trace is telemetry. From 0.35 on, a session's is in a file beside its log.

use crate::agents::{Decoder, Facts, Repeated, id, millis, record_key};
use crate::base::time::Time;
use crate::json::{Kept, Value};
use crate::model::fact::{Fact, Subagent};

/// The prompt whose last request failed. Each retry that fails is logged too, and is the same failure.
#[derive(Default)]
pub struct Failing(Option<u64>);

pub struct ApiError {
    status: Option<i64>,
    subagent: Option<Subagent>,
}

impl Failing {
    pub fn new_error(&mut self, event: Value) -> Option<ApiError> {
        if !event.get("event.name").text().is("qwen-code.api_error") {
            return None;
        }
        let [status, prompt, agent, agent_name] =
            event.fields(["status_code", "prompt_id", "subagent_id", "subagent_name"]);
        // A request for a title or a summary is no part of a turn.
        if prompt.text().starts_with("side-query")
            || self.0.replace(prompt.text().hash()) == Some(prompt.text().hash())
        {
            return None;
        }
        let subagent = id(agent.or(agent_name)).map(|id| Subagent { id, ..Subagent::default() });
        Some(ApiError { status: status.int(), subagent })
    }

    pub fn clear(&mut self) {
        self.0 = None;
    }
}

impl ApiError {
    /// `owner` is the subagent whose log it is in.
    pub fn tell(self, owner: Option<Subagent>, facts: &mut Facts) {
        facts.extend([
            Fact::Actor(self.subagent.or(owner.clone())),
            Fact::ApiFailed(self.status),
            Fact::Actor(owner),
        ]);
    }
}

/// Decodes the file. It acts only when a request fails, so the session's next record takes over from it.
#[derive(Default)]
pub struct Telemetry {
    cwd: Repeated,
    failing: Failing,
    /// The session's latest prompt, and the time of its first request.
    turn: Option<(u64, Option<Time>)>,
}

impl Decoder for Telemetry {
    fn record(&mut self, record: Value, facts: &mut Facts) {
        let [uuid, at, cwd, payload, fork] =
            record.hot_fields(["uuid", "timestamp", "cwd", "systemPayload", "forkedFrom"]);
        let (at, key, event) = (at.text().time(), record_key(uuid), payload.get("uiEvent"));
        facts.push(Fact::Record { at, key });
        facts.extend(self.cwd.changed(cwd, Kept::Path).map(Fact::Directory));
        if fork.exists() {
            return;
        }
        let [name, prompt, same, agent, agent_name] =
            event.fields(["event.name", "prompt_id", "promptId", "subagent_id", "subagent_name"]);
        let prompt = prompt.or(same).text();
        let is_own = prompt.past("########").is_some() && !agent.or(agent_name).exists();
        if is_own && self.turn.is_none_or(|(known, _)| known != prompt.hash()) {
            self.turn = Some((prompt.hash(), at));
        }
        if let Some(error) = self.failing.new_error(event) {
            if error.subagent.is_none() {
                // The turn that this ends began in the session's log, which has told of that.
                let began = self.turn.and_then(|(_, began)| began).or(at);
                facts.extend([Fact::Record { at: began, key }, Fact::Copied, Fact::TurnBegan, Fact::Working]);
                facts.push(Fact::Record { at, key });
            }
            error.tell(None, facts);
        } else if name.text().is("qwen-code.api_response") && self.failing.0 == Some(prompt.hash()) {
            self.failing.clear();
            if is_own {
                // A retry worked, so a turn began again with its request.
                let took = millis(event.get("duration_ms").int()).unwrap_or_default();
                facts.extend([Fact::Record { at: at.map(|at| at - took), key }, Fact::Working]);
            }
        }
    }
}
