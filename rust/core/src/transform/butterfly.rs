//! The two-point operations that transforms are built from, on whole vectors.

use fearless_simd::prelude::*;

use crate::simd::{Number, Vector, exchange_indices};

/// What one stage does to the entries whose indices differ in one bit.
pub trait Butterfly: Sync {
    /// `minus_one` is that number in every lane, hidden from the optimiser.
    fn across<S: Simd, T: Number>(pair: [Vector<T, S>; 2], minus_one: Vector<T, S>) -> [Vector<T, S>; 2];

    /// The same between the lanes of one vector that are `distance` apart.
    fn within<S: Simd, T: Number>(simd: S, vector: Vector<T, S>, distance: usize) -> Vector<T, S>;
}

/// `(a, b)` becomes `(a + b, a - b)`.
pub struct Hadamard;

impl Butterfly for Hadamard {
    #[inline(always)]
    fn across<S: Simd, T: Number>([a, b]: [Vector<T, S>; 2], minus_one: Vector<T, S>) -> [Vector<T, S>; 2] {
        // Wide x86 cores have multiply-add units beside their adders; subtracting there uses both.
        let spare_units = T::FLOAT && size_of::<Vector<T, S>>() >= 32;
        [a + b, if spare_units { T::multiply_add(b, minus_one, a) } else { a - b }]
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
    fn across<S: Simd, T: Number>([a, b]: [Vector<T, S>; 2], _: Vector<T, S>) -> [Vector<T, S>; 2] {
        [a + b, b]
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

/// With a constant `distance` this compiles to one shuffle.
#[inline(always)]
fn exchange<S: Simd, V: SimdBase<S>>(simd: S, vector: V, distance: usize) -> V {
    vector.swizzle_dyn(exchange_indices::<S, V>(simd, distance))
}

#[inline(always)]
pub fn minus_one<S: Simd, T: Number>(simd: S) -> Vector<T, S> {
    SimdBase::splat(simd, std::hint::black_box(T::of(-1)))
}

/// One stage between the vectors that are `distance` apart.
#[inline(always)]
pub fn stage<S: Simd, T: Number, B: Butterfly, const R: usize>(
    vectors: &mut [Vector<T, S>; R],
    distance: usize,
    minus_one: Vector<T, S>,
) {
    for low in 0..R {
        if distance < R && low & distance == 0 {
            [vectors[low], vectors[low + distance]] =
                B::across::<S, T>([vectors[low], vectors[low + distance]], minus_one);
        }
    }
}

/// Every stage between up to 16 vectors.
#[inline(always)]
pub fn all_stages<S: Simd, T: Number, B: Butterfly, const R: usize>(
    vectors: &mut [Vector<T, S>; R],
    minus_one: Vector<T, S>,
) {
    stage::<S, T, B, R>(vectors, 1, minus_one);
    stage::<S, T, B, R>(vectors, 2, minus_one);
    stage::<S, T, B, R>(vectors, 4, minus_one);
    stage::<S, T, B, R>(vectors, 8, minus_one);
}
