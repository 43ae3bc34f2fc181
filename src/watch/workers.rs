//! Whether an agent has a process at work on its open calls.
//!
//! A worker is a child of the agent that started after the oldest of the calls, and that leads a session of its
//! own, as a command does and an MCP server does not.

use crate::base::time::Time;
use crate::session::{STAMP_SLACK, Workers};
use crate::sys;
use std::collections::HashMap;

#[derive(Clone, Copy)]
enum Seen {
    /// Its pid and its start.
    Worker(u32, u64),
    NoneSince(Time),
}

/// By the agent's pid and the time of the oldest call.
#[derive(Default)]
pub struct WorkerTable(HashMap<(u32, Time), Seen>);

impl WorkerTable {
    /// Looks at these calls, and forgets all others.
    pub fn refresh(&mut self, calls: impl Iterator<Item = (u32, Time)>, now: Time) {
        let mut children = HashMap::new();
        let look = |calls @ (agent, since): (u32, Time)| {
            let none_since = match self.0.get(&calls) {
                Some(&Seen::Worker(pid, start)) => {
                    if sys::process(pid).is_some_and(|it| it.start == Some(start)) {
                        return Some((calls, Seen::Worker(pid, start)));
                    }
                    now
                }
                Some(&Seen::NoneSince(at)) => at,
                None => since,
            };
            let children = children.entry(agent).or_insert_with(|| sys::leading_children(agent)).as_ref()?;
            let seen = match children.iter().max_by_key(|&&(_, start)| start) {
                Some(&(pid, start)) if sys::start_time(start)? >= since - STAMP_SLACK => {
                    Seen::Worker(pid, start)
                }
                _ => Seen::NoneSince(none_since),
            };
            Some((calls, seen))
        };
        self.0 = calls.filter_map(look).collect();
    }

    pub fn of(&self, agent: u32, since: Time) -> Option<Workers> {
        self.0.get(&(agent, since)).map(|seen| match *seen {
            Seen::Worker(..) => Workers::AtWork,
            Seen::NoneSince(at) => Workers::NoneSince(at),
        })
    }
}
