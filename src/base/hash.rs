//! A fixed 64-bit hash. Event ids and cursor files depend on it, so it never changes.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, Hasher, RandomState};

#[inline]
pub fn of(bytes: impl AsRef<[u8]>) -> u64 {
    let bytes = bytes.as_ref();
    let (words, rest) = bytes.as_chunks::<8>();
    let state = words.iter().fold(bytes.len() as u64, |state, word| mix(state, u64::from_le_bytes(*word)));
    mix(state, rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)))
}

pub fn mix(state: u64, word: u64) -> u64 {
    let product = u128::from(state.rotate_left(23) ^ word ^ 0x2d35_8dcc_aa6c_78a5) * 0x9e37_79b9_7f4a_7c15;
    (product as u64 ^ (product >> 64) as u64).wrapping_add(state)
}

/// Stands for an id that is only ever compared, so that the id need not be copied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Key(pub u64);

impl<T: AsRef<[u8]> + ?Sized> From<&T> for Key {
    fn from(id: &T) -> Key {
        Key(of(id))
    }
}

/// For maps whose keys are hashes already. Its seed is random, so that no log can choose their buckets.
#[derive(Clone)]
pub struct Remix(u64);

pub type IdSet = HashSet<u64, Remix>;
pub type IdMap<V> = HashMap<u64, V, Remix>;

impl Default for Remix {
    fn default() -> Remix {
        Remix(RandomState::new().hash_one(0))
    }
}

impl BuildHasher for Remix {
    type Hasher = Remix;

    fn build_hasher(&self) -> Remix {
        self.clone()
    }
}

impl Hasher for Remix {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = mix(self.0, of(bytes));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
