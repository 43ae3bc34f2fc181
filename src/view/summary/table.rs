//! Values by name, in the order in which the names came.

use crate::base::hash::{self, IdMap};

#[derive(Default)]
pub struct Table<T> {
    rows: Vec<(String, T)>,
    places: IdMap<usize>,
}

impl<T: Default> Table<T> {
    /// The name is copied only if it is new.
    pub fn row(&mut self, name: &str) -> &mut T {
        let place = *self.places.entry(hash::of(name)).or_insert_with(|| {
            self.rows.push((name.into(), T::default()));
            self.rows.len() - 1
        });
        &mut self.rows[place].1
    }

    /// The last row takes its place.
    pub fn remove(&mut self, name: &str) -> Option<T> {
        let place = self.places.remove(&hash::of(name))?;
        let (_, value) = self.rows.swap_remove(place);
        if let Some((last, _)) = self.rows.get(place) {
            self.places.insert(hash::of(last), place);
        }
        Some(value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> + Clone {
        self.rows.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.iter().map(|(name, _)| name)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> + Clone {
        self.iter().map(|(_, value)| value)
    }
}

impl Table<usize> {
    pub fn most_frequent_first(&self) -> Vec<(&str, usize)> {
        let mut rows: Vec<_> = self.iter().map(|(name, &count)| (name, count)).collect();
        rows.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        rows
    }
}
