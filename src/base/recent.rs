//! A small map that forgets its oldest entry, so that what never ends does not pile up.

use crate::base::hash::Key;
use std::collections::VecDeque;

/// How many entries are kept: calls open at once in one log, for example.
pub const LIMIT: usize = 1024;

pub struct Recent<V>(VecDeque<(Key, V)>);

impl<V> Default for Recent<V> {
    fn default() -> Self {
        Recent(VecDeque::new())
    }
}

impl<V> Recent<V> {
    pub fn put(&mut self, key: impl Into<Key>, value: V) {
        if self.0.len() == LIMIT {
            self.0.pop_front();
        }
        self.0.push_back((key.into(), value));
    }

    /// The newest entry with this key.
    pub fn get(&mut self, key: impl Into<Key>) -> Option<&mut V> {
        self.position(key).map(|at| &mut self.0[at].1)
    }

    pub fn take(&mut self, key: impl Into<Key>) -> Option<V> {
        self.position(key).and_then(|at| self.0.remove(at)).map(|(_, value)| value)
    }

    /// Removes the newest entry that passes the test.
    pub fn take_where(&mut self, wanted: impl Fn(&V) -> bool) -> Option<V> {
        let at = self.0.iter().rposition(|(_, value)| wanted(value))?;
        self.0.remove(at).map(|(_, value)| value)
    }

    /// Oldest first.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> {
        self.0.iter().map(|(_, value)| value)
    }

    pub fn values_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut V> {
        self.0.iter_mut().map(|(_, value)| value)
    }

    fn position(&self, key: impl Into<Key>) -> Option<usize> {
        let key = key.into();
        self.0.iter().rposition(|(known, _)| *known == key)
    }
}
