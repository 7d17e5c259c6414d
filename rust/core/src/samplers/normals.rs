//! Standard normal numbers in single precision, the same on every platform.
//!
//! Sixteen xoshiro128+ generators feed the Box-Muller transform. The logarithm, sine and cosine
//! are series written out here, because a platform's own differ in their last bits.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use crate::rng::Rng;
use crate::simd::{MAX_LANES, level};

/// The numbers that one step of all the generators gives.
const STEP: usize = 2 * MAX_LANES;

#[derive(Default)]
pub struct Normals {
    state: [[u32; MAX_LANES]; 4],
    buffer: Vec<f32>,
    used: usize,
}

impl Normals {
    /// The most numbers that [`Self::take`] gives at once.
    pub const MAX_LEN: usize = 1024;

    /// Starts afresh, for a draw that needs about `expected` numbers.
    pub fn seed(&mut self, rng: &mut Rng, expected: usize) {
        bytemuck::cast_slice_mut::<_, [u8; 8]>(&mut self.state).fill_with(|| rng.bits().to_le_bytes());
        self.buffer.resize(expected.next_multiple_of(STEP).clamp(STEP, 640), 0.0);
        self.used = self.buffer.len();
    }

    #[inline]
    pub fn take(&mut self, len: usize) -> &[f32] {
        if self.used + len > self.buffer.len() {
            self.buffer.resize(self.buffer.len().max(len), 0.0);
            self.refill();
        }
        self.used += len;
        &self.buffer[self.used - len..self.used]
    }

    #[inline(never)]
    fn refill(&mut self) {
        dispatch!(level(), simd => fill(simd, &mut self.state, &mut self.buffer));
        self.used = 0;
    }
}

#[inline(always)]
fn fill<S: Simd>(simd: S, generators: &mut [[u32; MAX_LANES]; 4], normals: &mut [f32]) {
    for first in (0..MAX_LANES).step_by(S::u32s::LEN) {
        let lanes = first..first + S::u32s::LEN;
        let mut state = [S::u32s::splat(simd, 0); 4];
        for (word, saved) in state.iter_mut().zip(&*generators) {
            *word = S::u32s::from_slice(simd, &saved[lanes.clone()]);
        }
        // The two halves of a step hold a logarithm and an angle's bits until the loop below.
        for [logarithms, angles] in normals.as_chunks_mut::<MAX_LANES>().0.as_chunks_mut().0 {
            logarithm::<S>(uniform::<S>(next::<S>(&mut state))).store_slice(&mut logarithms[lanes.clone()]);
            S::f32s::from_bits(next::<S>(&mut state)).store_slice(&mut angles[lanes.clone()]);
        }
        for (word, saved) in state.iter().zip(&mut *generators) {
            word.store_slice(&mut saved[lanes.clone()]);
        }
    }
    // One loop for both would be too long a chain for the processor to overlap.
    for [first, second] in normals.as_chunks_mut::<MAX_LANES>().0.as_chunks_mut().0 {
        for (first, second) in first.chunks_exact_mut(S::f32s::LEN).zip(second.chunks_exact_mut(S::f32s::LEN))
        {
            let radius = (S::f32s::from_slice(simd, first) * -2.0).sqrt();
            // An angle in the first quadrant, and two spare bits for the signs.
            let bits = S::f32s::from_slice(simd, second).to_bits();
            let angle = uniform::<S>(bits) * FRAC_PI_2;
            (radius * sine::<S>(angle)).copysign(S::f32s::from_bits(bits << 23)).store_slice(first);
            (radius * sine::<S>(-angle + FRAC_PI_2))
                .copysign(S::f32s::from_bits(bits << 24))
                .store_slice(second);
        }
    }
}

#[inline(always)]
fn next<S: Simd>(state: &mut [S::u32s; 4]) -> S::u32s {
    let [a, b, c, d] = *state;
    let (sum, c, mixed) = (a + d, c ^ a, d ^ b);
    *state = [a ^ mixed, b ^ c, c ^ (b << 9), (mixed << 11) | (mixed >> 21)];
    sum
}

/// A number strictly between 0 and 1, from the top 23 bits.
#[inline(always)]
fn uniform<S: Simd>(bits: S::u32s) -> S::f32s {
    S::f32s::from_bits((bits >> 9) | 1f32.to_bits()) - (1.0 - f32::EPSILON / 2.0)
}

/// Splits off a power of two, which leaves m within √2 of one; ln m = 2 artanh((m - 1) / (m + 1)).
#[inline(always)]
fn logarithm<S: Simd>(value: S::f32s) -> S::f32s {
    let power = (value.to_bits() - FRAC_1_SQRT_2.to_bits()).cast_signed() >> 23;
    let mantissa = S::f32s::from_bits(value.to_bits() - (power << 23).cast_unsigned());
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let square = ratio * ratio;
    let series = ((square * (2.0 / 7.0) + 2.0 / 5.0) * square + 2.0 / 3.0) * square + 2.0;
    ratio * series + power.to_float::<S::f32s>() * LN_2
}

/// Taylor's series, within 4e-6 on the first quadrant.
#[inline(always)]
fn sine<S: Simd>(angle: S::f32s) -> S::f32s {
    let square = angle * angle;
    let tail = (square * (1.0 / 362_880.0) - 1.0 / 5040.0) * square + 1.0 / 120.0;
    ((tail * square - 1.0 / 6.0) * square + 1.0) * angle
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::at_every_level;

    #[test]
    fn moments_are_normal_and_every_level_agrees() {
        let mut first: Option<Vec<f32>> = None;
        at_every_level(|| {
            let mut normals = Normals::default();
            normals.seed(&mut Rng::new(7, 0, 0), 1024);
            let values: Vec<f32> = (0..2048).flat_map(|_| normals.take(1024).to_vec()).collect();
            let count = values.len() as f64;
            for (power, expected, variance) in [(1, 0.0, 1.0), (2, 1.0, 2.0), (3, 0.0, 15.0), (4, 3.0, 96.0)]
            {
                let moment = values.iter().map(|&value| f64::from(value).powi(power)).sum::<f64>() / count;
                assert!(
                    (moment - expected).abs() < 4.0 * (variance / count).sqrt(),
                    "moment {power}: {moment}"
                );
            }
            assert!(*first.get_or_insert_with(|| values.clone()) == values);
        });
    }
}
