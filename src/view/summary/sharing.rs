//! Which sessions changed the same file within an hour of each other.
//!
//! Two such changes are in the same hour of the clock, or in neighbouring ones. So the first and the last change
//! of each hour are all that is kept, and no pair of sessions is listed until it is asked for.

use super::{File, Session, is_located};
use crate::base::hash::{self, IdMap};
use crate::base::paths;
use crate::base::time::Time;
use crate::model::event::Origin;
use std::collections::HashSet;
use std::time::Duration;

const HOUR: Duration = Duration::from_secs(3600);

/// One session's changes to one file in one hour of the clock.
#[derive(Clone, Copy)]
struct Span {
    first: Time,
    last: Time,
}

/// When a session changed a file.
#[derive(Default)]
pub struct Hours(Vec<Span>);

pub struct Sharing<'a> {
    /// By a hash of the path and the hour.
    spans: IdMap<Vec<(&'a Session, Span)>>,
}

fn hour_of(at: Time) -> i64 {
    at.seconds().div_euclid(HOUR.as_secs() as i64)
}

fn key(file: &File, hour: i64) -> u64 {
    hash::mix(hash::of(&*paths::comparable(&file.path)), hour as u64)
}

impl Hours {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, at: Time) {
        match self.0.binary_search_by_key(&hour_of(at), |span| hour_of(span.first)) {
            Ok(place) => {
                let span = &mut self.0[place];
                *span = Span { first: span.first.min(at), last: span.last.max(at) };
            }
            Err(place) => self.0.insert(place, Span { first: at, last: at }),
        }
    }
}

impl<'a> Sharing<'a> {
    pub fn among(sessions: &'a [Session]) -> Sharing<'a> {
        let mut spans: IdMap<Vec<_>> = IdMap::default();
        for session in sessions {
            for file in session.files.values().filter(|file| is_located(&file.path)) {
                for &span in &file.hours.0 {
                    spans.entry(key(file, hour_of(span.first))).or_default().push((session, span));
                }
            }
        }
        Sharing { spans }
    }

    /// The other sessions that changed this session's file, each once.
    pub fn others(&self, session: &Session, file: &File) -> impl Iterator<Item = &'a Origin> {
        let near = move |own: Span| {
            // All in the same hour are near, so whoever wants only a few need not look further.
            let hours = [0, -1, 1].map(|step| key(file, hour_of(own.first) + step));
            let spans = hours.into_iter().filter_map(|key| self.spans.get(&key)).flatten();
            spans.filter(move |(_, span)| span.first <= own.last + HOUR && own.first <= span.last + HOUR)
        };
        let mut listed = HashSet::new();
        let sessions = file.hours.0.iter().copied().flat_map(near).map(|&(other, _)| other);
        sessions
            .filter(move |&other| !std::ptr::eq(other, session) && listed.insert(std::ptr::from_ref(other)))
            .map(|other| &*other.origin)
    }
}
