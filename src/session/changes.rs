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
/// A session that comes onto the board with nothing newer than this was only found late.
const NEWS_FOR: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq)]
struct Told {
    state: State,
    certain: bool,
    /// For what and since when: another of either is another wait.
    wait: Option<(WaitingFor, Time)>,
    disconnected: bool,
}

/// A session on the last board.
#[derive(Clone, Copy)]
struct Last {
    told: Told,
    life: Life,
    /// When it last came to rest.
    rested: Option<Time>,
}

#[derive(Default)]
pub struct Changes {
    sessions: HashMap<String, Last>,
    /// The times of the first board, which has no changes but only waits, and of the latest.
    boards: Option<(Time, Time)>,
}

impl Changes {
    pub fn update(&mut self, rows: &[Row], now: Time) -> Vec<Event> {
        let is_first = self.boards.is_none();
        let (first, latest) = self.boards.unwrap_or((now, now));
        let news_from = first.max(latest - NEWS_FOR);
        let (mut after, mut events) = (HashMap::new(), Vec::new());
        for row in rows {
            let session = &row.origin.session;
            let last = self.sessions.get(session).copied();
            let last_told = last.map(|last| last.told);
            let told = Told {
                state: row.state,
                certain: row.certain,
                wait: row.waiting_for.map(|what| (what, row.since)),
                disconnected: row.state == State::Stall && row.life == Life::Dead,
            };
            let is_new_wait = told.wait.is_some() && told.wait != last_told.and_then(|last| last.wait);
            let lag = if row.current.is_empty() { LONGEST_LOG_LAG } else { LOG_LAG };
            let is_early =
                row.waiting_for == Some(WaitingFor::Approval) && (row.since..row.since + lag).contains(&now);
            if !is_first && is_new_wait && is_early {
                if let Some(last) = last {
                    after.insert(session.clone(), last);
                }
                continue;
            }
            let rested = last.and_then(|last| last.rested);
            let is_at_rest = matches!(row.state, State::Idle | State::Done | State::Failed);
            let rests = if is_at_rest { Some(row.since) } else { rested };
            after.insert(session.clone(), Last { told, life: row.life, rested: rests });
            // A whole turn, or a whole process, can fall between two boards.
            let is_news = row.since >= news_from;
            let probably_done =
                row.state == State::Idle && !row.certain && rests != rested && (is_news || last.is_some());
            if last_told == Some(told) && !probably_done || is_first && !is_new_wait {
                continue;
            }
            let at = if is_first { row.since } else { now };
            let key = [at.0 as u64, row.state as u64].into_iter().fold(hash::of(session), hash::mix);
            let mut emit = |what| events.push(Event::new(at, key, &row.origin, what));
            let died_now = last.is_some_and(|last| last.life == Life::Alive) || is_news && row.certain;
            match (last_told.is_some_and(|last| last.disconnected), told.disconnected) {
                (false, true) if died_now => emit(What::AgentDisconnected),
                (true, false) if row.life != Life::Dead => emit(What::AgentReconnected),
                _ => {}
            }
            emit(What::StateChange {
                state: row.state,
                waiting_for: row.waiting_for,
                certain: row.certain,
                new_wait: is_new_wait.then(|| row.current.clone()),
                probably_done,
            });
        }
        (self.sessions, self.boards) = (after, Some((first, now)));
        events
    }
}
