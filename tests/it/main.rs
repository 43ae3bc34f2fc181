//! The product's promises, held against the real binary.

mod sandbox;
