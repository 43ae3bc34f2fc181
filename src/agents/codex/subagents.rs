//! The subagents that a thread has at work. The call that spawned one ends when the log shows its end.

use crate::agents::{Facts, id, key};
use crate::base::hash::Key;
use crate::base::recent::Recent;
use crate::json::{Text, Token, Value};
use crate::model::fact::{End, Fact, Status};

#[derive(Default)]
pub struct Subagents(Recent<Subagent>);

struct Subagent {
    call: Key,
    /// Its thread's id, its path and that path's last part: records name it by any of them.
    names: Vec<Key>,
}

impl Subagents {
    pub fn spawned(&mut self, call: String, thread: String, path: Option<&str>, facts: &mut Facts) {
        let last_part = path.and_then(|path| path.rsplit('/').next());
        let names = [Some(thread.as_str()), path, last_part].into_iter().flatten().map(Key::from).collect();
        if !self.is_at_work_for(Key::from(&call)) {
            self.0.put(&call, Subagent { call: Key::from(&call), names });
        }
        facts.push(Fact::Spawned { call, link: thread });
    }

    pub fn is_at_work_for(&mut self, call: Key) -> bool {
        self.0.get(call).is_some()
    }

    pub fn activity(&mut self, activity: Value, facts: &mut Facts) {
        let [event, own, thread, path, kind] =
            activity.fields(["event_id", "id", "agent_thread_id", "agent_path", "kind"]);
        match (kind.text().among(&["started", "completed", "interrupted"]), id(event.or(own)), id(thread)) {
            (Some("started"), Some(call), Some(thread)) => {
                self.spawned(call, thread, id(path).as_deref(), facts)
            }
            (Some("completed" | "interrupted"), ..) => self.end(key(thread), facts),
            _ => {}
        }
    }

    /// A message from one agent to another.
    pub fn message(&mut self, message: Value, facts: &mut Facts) {
        if !self.is_empty() {
            let [author, content] = message.fields(["author", "content"]);
            if content.first().get("text").text().starts_with("Message Type: FINAL_ANSWER") {
                self.end(key(author), facts);
            }
        }
    }

    /// A wait's output names those that have ended.
    pub fn output(&mut self, output: Value, facts: &mut Facts) {
        if !self.is_empty()
            && let Some(statuses) = output.text().after("{\"status\":")
        {
            self.end_those_in(statuses, facts);
        }
    }

    /// Ends each one whose name is a string of this JSON.
    pub fn end_those_in(&mut self, json: Text, facts: &mut Facts) {
        let mut tokens = json.tokens();
        while let Some(token) = tokens.next().filter(|_| !self.is_empty()) {
            if let Token::Quoted(name) = token {
                self.end(Some(name.key()), facts);
            }
        }
    }

    /// They ran in a process that is gone.
    pub fn end_all(&mut self, facts: &mut Facts) {
        while let Some(subagent) = self.0.take_where(|_| true) {
            facts.push(Fact::Finished(subagent.call, End::new(Status::Ok)));
        }
    }

    /// A subagent's failures are in its own log. The call did start it.
    fn end(&mut self, name: Option<Key>, facts: &mut Facts) {
        if let Some(subagent) = name.and_then(|name| self.0.take_where(|it| it.names.contains(&name))) {
            facts.push(Fact::Finished(subagent.call, End::new(Status::Ok)));
        }
    }

    fn is_empty(&self) -> bool {
        self.0.values().next().is_none()
    }
}
