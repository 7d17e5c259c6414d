//! The two-point operations that transforms are built from, on whole vectors.

use fearless_simd::prelude::*;

use crate::simd::{Number, Vector, exchange};

/// What one stage does to the entries whose indices differ in one bit.
pub trait Butterfly: Sync {
    fn across<S: Simd, V: SimdBase<S>>(low: V, high: V) -> (V, V);

    /// The same between the lanes of one vector that are `distance` apart.
    fn within<S: Simd, T: Number>(simd: S, vector: Vector<T, S>, distance: usize) -> Vector<T, S>;
}

/// `(a, b)` becomes `(a + b, a - b)`.
pub struct Hadamard;

impl Butterfly for Hadamard {
    #[inline(always)]
    fn across<S: Simd, V: SimdBase<S>>(low: V, high: V) -> (V, V) {
        (low + high, low - high)
    }

    #[inline(always)]
    fn within<S: Simd, T: Number>(simd: S, vector: Vector<T, S>, distance: usize) -> Vector<T, S> {
        T::multiply_add(vector, by_lane::<S, T>(simd, distance, [1, -1]), exchange(simd, vector, distance))
    }
}

/// `(a, b)` becomes `(a + b, b)`, so that entry S ends as the sum over the supersets of S.
pub struct SupersetSum;

impl Butterfly for SupersetSum {
    #[inline(always)]
    fn across<S: Simd, V: SimdBase<S>>(low: V, high: V) -> (V, V) {
        (low + high, high)
    }

    #[inline(always)]
    fn within<S: Simd, T: Number>(simd: S, vector: Vector<T, S>, distance: usize) -> Vector<T, S> {
        T::multiply_add(exchange(simd, vector, distance), by_lane::<S, T>(simd, distance, [1, 0]), vector)
    }
}

#[inline(always)]
fn by_lane<S: Simd, T: Number>(simd: S, distance: usize, values: [i8; 2]) -> Vector<T, S> {
    SimdBase::from_fn(simd, |lane| T::of(values[usize::from(lane & distance != 0)]))
}

/// One stage between the vectors that are `distance` apart.
#[inline(always)]
pub fn stage<S: Simd, V: SimdBase<S>, B: Butterfly, const R: usize>(vectors: &mut [V; R], distance: usize) {
    for low in 0..R {
        if distance < R && low & distance == 0 {
            (vectors[low], vectors[low + distance]) = B::across(vectors[low], vectors[low + distance]);
        }
    }
}

/// Every stage between up to eight vectors.
#[inline(always)]
pub fn all_stages<S: Simd, V: SimdBase<S>, B: Butterfly, const R: usize>(vectors: &mut [V; R]) {
    stage::<S, V, B, R>(vectors, 1);
    stage::<S, V, B, R>(vectors, 2);
    stage::<S, V, B, R>(vectors, 4);
}
