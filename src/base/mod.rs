//! General pieces that know nothing of the product.

pub mod failure;
pub mod hash;
pub mod masks;
mod named;
pub mod paths;
#[cfg(test)]
pub mod random;
pub mod recent;
pub mod search;
pub mod terminal;
pub mod time;
