//! A fixed 64-bit hash. Event ids and cursor files depend on it, so it never changes.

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
