//! The recursion for small n, with one instance in each SIMD lane.
//!
//! Entry x of all the states is one vector, so butterflies need no shuffles, and bit x of each
//! lane's truth table is that entry's sign.

use std::marker::PhantomData;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::Kernel;
use crate::error::Result;
use crate::job::Job;
use crate::policy::TABLE_WORDS;
use crate::problem::{Problem, Space};
use crate::simd::{MAX_LANES, Real, Vector, inverse_sqrt_power, level};
use crate::transform::butterfly::{Hadamard, all_stages, minus_one};

/// The layers between rescalings: their growth, 2^96 at most, fits an `f32`.
const RUN: usize = 32;

/// The truth tables of one place, as `[part of the table][lane]`.
type Signs<T> = [[<T as Real>::Word; MAX_LANES]; 2];

pub struct AcrossLanes<T> {
    problem: Problem,
    real: PhantomData<T>,
}

impl<T> AcrossLanes<T> {
    pub fn new(problem: Problem) -> Self {
        Self { problem, real: PhantomData }
    }
}

impl<T: Real> Kernel for AcrossLanes<T> {
    fn estimate(&mut self, instances: &[u64], phi: &mut [f64], job: Job) -> Result<()> {
        let run = match self.problem.n {
            1 => estimate::<T, 2, 1>,
            2 => estimate::<T, 4, 1>,
            3 => estimate::<T, 8, 1>,
            4 => estimate::<T, 4, 4>,
            5 => estimate::<T, 8, 4>,
            _ => estimate::<T, 8, 8>,
        };
        run(&self.problem, instances, phi, job)
    }
}

/// A state is `HIGH` rows of `LOW` entries, so that a row or a column fits the registers.
fn estimate<T: Real, const LOW: usize, const HIGH: usize>(
    problem: &Problem,
    instances: &[u64],
    phi: &mut [f64],
    job: Job,
) -> Result<()> {
    dispatch!(level(), simd => estimate_with::<_, T, LOW, HIGH>(simd, problem, instances, phi, job))
}

#[inline(always)]
fn estimate_with<S: Simd, T: Real, const LOW: usize, const HIGH: usize>(
    simd: S,
    problem: &Problem,
    instances: &[u64],
    phi: &mut [f64],
    job: Job,
) -> Result<()> {
    let (n, k, lanes, minus_one) = (problem.n, problem.k, Vector::<T, S>::LEN, minus_one::<S, T>(simd));
    let mut signs: [Signs<T>; RUN] = bytemuck::Zeroable::zeroed();
    for (instances, phi) in instances.chunks(lanes * k).zip(phi.chunks_mut(lanes)) {
        let mut state = [[Vector::<T, S>::splat(simd, T::of(1)); LOW]; HIGH];
        for first in (0..k).step_by(RUN) {
            let signs = &mut signs[..RUN.min(k - first)];
            for (lane, instance) in (0..lanes).zip(instances.chunks_exact(k)) {
                for (signs, &function) in signs.iter_mut().zip(&instance[first..]) {
                    let table = match problem.space {
                        Space::Policy => TABLE_WORDS[function as usize % 64],
                        Space::General => function,
                    };
                    for (part, signs) in signs.iter_mut().enumerate().take((LOW * HIGH).div_ceil(T::BITS)) {
                        signs[lane] = T::word(table >> (32 * part));
                    }
                }
            }
            for signs in &*signs {
                layer::<S, T, LOW, HIGH>(simd, &mut state, signs, minus_one);
            }
            if signs.len() == RUN {
                for entry in state.as_flattened_mut() {
                    *entry *= T::from_f64(inverse_sqrt_power(RUN * n));
                }
                if first % (RUN << 10) == RUN << 9 {
                    job.check()?;
                }
            }
        }
        let scale = inverse_sqrt_power((k % RUN + 1) * n);
        for (phi, &value) in phi.iter_mut().zip(state[0][0].as_slice()) {
            *phi = value.into() * scale + 0.0;
        }
    }
    Ok(())
}

#[inline(always)]
fn layer<S: Simd, T: Real, const LOW: usize, const HIGH: usize>(
    simd: S,
    state: &mut [[Vector<T, S>; LOW]; HIGH],
    signs: &Signs<T>,
    minus_one: Vector<T, S>,
) {
    for (index, row) in state.iter_mut().enumerate() {
        let first = index * LOW;
        let words = T::Words::<S>::from_slice(simd, &signs[first / T::BITS][..Vector::<T, S>::LEN]);
        let words = words >> (first % T::BITS) as u32;
        let mut entries = *row;
        for (bit, entry) in entries.iter_mut().enumerate() {
            *entry = T::flip::<S>(*entry, words, bit);
        }
        all_stages::<S, T, Hadamard, LOW>(&mut entries, minus_one);
        *row = entries;
    }
    for index in 0..LOW {
        let mut column = [minus_one; HIGH];
        for (entry, row) in column.iter_mut().zip(&*state) {
            *entry = row[index];
        }
        all_stages::<S, T, Hadamard, HIGH>(&mut column, minus_one);
        for (entry, row) in column.iter().zip(&mut *state) {
            row[index] = *entry;
        }
    }
}
