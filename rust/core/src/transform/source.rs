//! What a transform does to its input on the way in, while it is in the cache anyway.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::butterfly::Butterfly;
use super::passes;
use crate::simd::{Number, Real, Vector, level};

/// The vectors that the first pass holds at once.
pub const GROUP: usize = 8;

pub trait Source<T: Number>: Sync + Sized {
    /// The stages that [`Self::map`] has already done.
    const STAGES_DONE: usize = 0;

    /// Transforms the rows of `2^n` entries in a block that starts at entry `start`.
    #[inline]
    fn transform_block<B: Butterfly>(&self, block: &mut [T], start: usize, n: usize) {
        dispatch!(level(), simd => passes::block::<_, T, B, _>(simd, block, start, n, self));
    }

    /// Changes the group of vectors that starts at entry `start`.
    #[inline(always)]
    fn map<S: Simd>(&self, _simd: S, _start: usize, _group: &mut [Vector<T, S>; GROUP]) {}
}

/// The data as it is.
pub struct InPlace;

impl<T: Number> Source<T> for InPlace {}

/// The data times a packed truth table.
pub struct Signs<'a>(pub &'a [u64]);

impl<T: Real> Source<T> for Signs<'_> {
    #[inline(always)]
    fn map<S: Simd>(&self, simd: S, start: usize, group: &mut [Vector<T, S>; GROUP]) {
        let lanes = Vector::<T, S>::LEN;
        if lanes <= 4 {
            // One look-up is cheaper than shifting and masking, while the table is this small.
            let word = self.0.get(start / 64).map_or(0, |word| word >> (start % 64));
            for (index, vector) in group.iter_mut().enumerate() {
                let signs = &T::NIBBLE_SIGNS[(word >> (index * lanes)) as usize % 16][..lanes];
                *vector = T::negate::<S>(*vector, SimdBase::from_slice(simd, signs));
            }
            return;
        }
        let lane_numbers = T::Words::<S>::from_fn(simd, |lane| T::word(lane as u64));
        for (part, vectors) in group.chunks_mut(T::BITS / lanes).enumerate() {
            let bit = start + part * T::BITS;
            let word = self.0.get(bit / 64).map_or(0, |word| word >> (bit % 64));
            if T::word(word) == T::word(0) {
                continue; // most of a policy function's table
            }
            let words = T::Words::<S>::splat(simd, T::word(word)) >> lane_numbers;
            for (index, vector) in vectors.iter_mut().enumerate() {
                *vector = T::flip::<S>(*vector, words, index * lanes);
            }
        }
    }
}
