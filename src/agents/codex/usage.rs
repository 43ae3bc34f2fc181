//! Tokens, the model and the settings. New versions log each response's tokens; old ones only running totals.

use crate::agents::{Facts, name, record_key, tokens};
use crate::base::hash;
use crate::base::time::Time;
use crate::json::Value;
use crate::model::fact::{Fact, Settings, Usage};

#[derive(Default)]
pub struct Meter {
    /// Each response has a record of its own, and the totals only repeat them.
    pub has_records: bool,
    /// The header's, until it has been told.
    pub branch: Option<String>,
    model: Option<String>,
    total: [i64; 2],
}

impl Meter {
    pub fn turn_context(&mut self, context: Value, facts: &mut Facts) {
        let [model, sandbox] = context.fields(["model", "sandbox_policy"]);
        self.model = name(model).or(self.model.take());
        let mode = name(sandbox.get("type").or(sandbox.get("mode")));
        facts.push(Fact::Settings(Settings { branch: self.branch.take(), mode }));
    }

    pub fn response(&mut self, record: Value, facts: &mut Facts) {
        self.has_records = true;
        let [response, model, usage] = record.fields(["response_id", "model", "usage"]);
        facts.push(Fact::Record { at: None, key: record_key(response) });
        self.used(name(model), usage, facts);
    }

    /// A total is repeated until the next response, and a fork's starts at that of its copied history.
    pub fn totals(&mut self, info: Value, is_copy: bool, at: Option<Time>, thread: u64, facts: &mut Facts) {
        let [total, last, window] =
            info.fields(["total_token_usage", "last_token_usage", "model_context_window"]);
        if self.has_records || !total.exists() {
            return;
        }
        let total = total.fields(["input_tokens", "output_tokens"]).map(tokens);
        if std::mem::replace(&mut self.total, total) != total && !is_copy {
            let key = [at.unwrap_or_default().0, total[0], total[1]].map(|part| part as u64);
            facts.push(Fact::Record { at, key: Some(key.into_iter().fold(thread, hash::mix)) });
            facts.extend(window.int().map(Fact::ContextWindow));
            self.used(None, last, facts);
        }
    }

    fn used(&self, model: Option<String>, usage: Value, facts: &mut Facts) {
        let counts @ [prompt, .., output] = usage
            .fields(["input_tokens", "cached_input_tokens", "cache_write_input_tokens", "output_tokens"])
            .map(tokens);
        if prompt + output > 0 {
            facts.used(Usage::of_prompt(model.or_else(|| self.model.clone()), counts), prompt);
        }
    }
}
