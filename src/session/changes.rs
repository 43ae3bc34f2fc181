//! Turns successive boards into the events that no log holds.

use crate::base::hash;
use crate::base::time::Time;
use crate::model::board::{Life, Row};
use crate::model::event::{Event, State, What};
use crate::model::fact::WaitingFor;
use std::collections::HashMap;
use std::time::Duration;

/// An agent says that it waits a moment before its log says for what. An approval is held back this long,
const LOG_LAG: Duration = Duration::from_millis(250);
/// or this long while no call is open.
const LONGEST_LOG_LAG: Duration = Duration::from_millis(700);

#[derive(Clone, Copy, PartialEq)]
struct Told {
    state: State,
    certain: bool,
    /// For what and since when: another of either is another wait.
    wait: Option<(WaitingFor, Time)>,
    disconnected: bool,
}

#[derive(Default)]
pub struct Changes {
    /// `None` before the first board, which has no changes, only waits.
    told: Option<HashMap<String, Told>>,
}

impl Changes {
    pub fn update(&mut self, rows: &[Row], now: Time) -> Vec<Event> {
        let before = self.told.take();
        let (mut after, mut events) = (HashMap::new(), Vec::new());
        for row in rows {
            let session = &row.origin.session;
            let last = before.as_ref().and_then(|before| before.get(session)).copied();
            let told = Told {
                state: row.state,
                certain: row.certain,
                wait: row.waiting_for.map(|what| (what, row.since)),
                disconnected: row.state == State::Stall && row.life == Life::Dead,
            };
            let is_new_wait = told.wait.is_some() && told.wait != last.and_then(|last| last.wait);
            let lag = if row.current.is_empty() { LONGEST_LOG_LAG } else { LOG_LAG };
            let is_early =
                row.waiting_for == Some(WaitingFor::Approval) && (row.since..row.since + lag).contains(&now);
            if before.is_some() && is_new_wait && is_early {
                if let Some(last) = last {
                    after.insert(session.clone(), last);
                }
                continue;
            }
            after.insert(session.clone(), told);
            if last == Some(told) || before.is_none() && !is_new_wait {
                continue;
            }
            let at = if before.is_none() { row.since } else { now };
            let key = [at.0 as u64, row.state as u64].into_iter().fold(hash::of(session), hash::mix);
            let mut emit = |what| events.push(Event::new(at, key, &row.origin, what));
            match (last.is_some_and(|last| last.disconnected), told.disconnected) {
                (false, true) => emit(What::AgentDisconnected),
                (true, false) if row.life != Life::Dead => emit(What::AgentReconnected),
                _ => {}
            }
            let new_wait = is_new_wait.then(|| row.current.clone());
            emit(What::StateChange {
                state: row.state,
                waiting_for: row.waiting_for,
                certain: row.certain,
                new_wait,
                probably_done: row.state == State::Idle
                    && !row.certain
                    && last.is_some_and(|last| last.state != State::Idle),
            });
        }
        self.told = Some(after);
        events
    }
}
