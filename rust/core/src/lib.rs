//! The mathematics of kforr, with no Python in it.

pub mod error;
pub mod job;
pub mod rng;
