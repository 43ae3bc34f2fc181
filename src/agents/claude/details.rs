//! Claude Code's tokens, branch and permission mode.

use crate::agents::{Facts, Repeated, key, name, tokens};
use crate::base::hash::Key;
use crate::json::{Kept, Value};
use crate::model::fact::{Fact, Settings, Usage};
use std::collections::VecDeque;

/// A response's blocks follow one another, but those of a few subagents can come between.
const RESPONSES_KEPT: usize = 32;

#[derive(Default)]
pub struct Details {
    branch: Repeated,
    mode: Repeated,
    /// What has been counted of the latest responses.
    counted: VecDeque<(Key, [i64; 4])>,
}

impl Details {
    pub fn settings(&mut self, record: Value, facts: &mut Facts) {
        let [branch, mode] = record.hot_fields(["gitBranch", "permissionMode"]);
        let settings = Settings {
            branch: self.branch.changed(branch, Kept::Name),
            mode: self.mode.changed(mode, Kept::Name),
        };
        if settings != Settings::default() {
            facts.push(Fact::Settings(settings));
        }
    }

    /// Each block repeats its response's usage, and a later one may have more. Only the growth counts.
    pub fn usage(&mut self, message: Value, facts: &mut Facts) {
        let [id, model, usage] = message.hot_fields(["id", "model", "usage"]);
        let fields =
            ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens"];
        let counts = usage.hot_fields(fields).map(tokens);
        let known = key(id).and_then(|id| self.counted.iter().position(|&(response, _)| response == id));
        let before = known.and_then(|at| self.counted.remove(at)).map_or([0; 4], |(_, counts)| counts);
        let growth: [i64; 4] = std::array::from_fn(|at| (counts[at] - before[at]).max(0));
        if let Some(id) = key(id) {
            self.counted.truncate(RESPONSES_KEPT - 1);
            self.counted.push_front((id, std::array::from_fn(|at| before[at] + growth[at])));
        }
        if growth != [0; 4] && !model.text().is("<synthetic>") {
            facts.used(Usage::new(name(model), growth), counts[..3].iter().sum());
        }
    }
}
