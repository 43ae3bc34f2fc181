//! Merges the events of many logs into one stream in time order.

use crate::base::time::Time;
use crate::model::event::Event;
use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

/// Of two logs that hold the same event, the one that sorts first is taken to have done the work.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seniority {
    pub is_suspect: bool,
    pub first_record: Option<Time>,
    pub born: Time,
    pub name: u64,
}

/// What the gate needs to know of the log that an event is from.
#[derive(Clone, Copy)]
pub struct Sender {
    pub file: u64,
    pub last_event: Option<u64>,
    pub restamps_copies: bool,
}

/// One log's events that have not gone on yet. There is at least one.
struct Run {
    events: std::vec::IntoIter<Event>,
    seniority: Seniority,
    sender: Sender,
}

#[derive(Default)]
pub struct Merge {
    runs: BinaryHeap<Run>,
}

impl Merge {
    pub fn add(&mut self, mut events: Vec<Event>, seniority: Seniority, sender: Sender) {
        if !events.is_empty() {
            events.sort_by_key(|event| event.at);
            self.runs.push(Run { events: events.into_iter(), seniority, sender });
        }
    }

    /// The earliest event, if it is from before that time.
    pub fn next_before(&mut self, end: Option<Time>) -> Option<(Event, Sender)> {
        let mut run = self.runs.peek_mut().filter(|run| end.is_none_or(|end| run.key().0 < end))?;
        let next = (run.events.next()?, run.sender);
        if run.events.len() == 0 {
            PeekMut::pop(run);
        }
        Some(next)
    }
}

impl Run {
    fn key(&self) -> (Time, &Seniority) {
        (self.events.as_slice()[0].at, &self.seniority)
    }
}

// The heap gives its greatest first, so the order is reversed.
impl Ord for Run {
    fn cmp(&self, other: &Run) -> Ordering {
        other.key().cmp(&self.key())
    }
}

impl PartialOrd for Run {
    fn partial_cmp(&self, other: &Run) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Run {
    fn eq(&self, other: &Run) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Run {}
