//! Long's Fourier sampler, which for k = 2 in the general space is Aaronson's generator.
//!
//! Each function is the sign of the transform of a Gaussian vector that has the signs of Ω so far,
//! or in the policy space the function nearest to that.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::Sampler;
use super::nearest::Nearest;
use super::normals::Normals;
use super::random::Random;
use crate::buffer::{Aligned, zeroed};
use crate::error::Result;
use crate::job::Job;
use crate::phi::error_bound;
use crate::policy::{self, is_cubic};
use crate::problem::{Problem, Space};
use crate::rng::Rng;
use crate::simd::level;
use crate::transform::butterfly::Hadamard;
use crate::transform::source::InPlace;
use crate::transform::transform;
use crate::wave::Wave;

pub struct Fourier {
    problem: Problem,
    first: Random,
    omega: Wave<f64>,
    /// The bound on the rounding error in Ω as a unit vector.
    noise: f64,
    normals: Normals,
    gaussian: Aligned<f32>,
    /// In the policy space, the search for the nearest function and room for its truth table.
    policy: Option<(Nearest, Vec<u64>)>,
}

impl Fourier {
    pub fn new(problem: Problem) -> Result<Self> {
        Ok(Self {
            problem,
            first: Random::new(problem, None)?,
            omega: Wave::new(problem.n)?,
            noise: error_bound::<f64>(&problem),
            normals: Normals::default(),
            gaussian: Aligned::new(problem.size())?,
            policy: match problem.space {
                Space::Policy => Some((Nearest::new(problem.n)?, zeroed(problem.table_words())?)),
                Space::General => None,
            },
        })
    }

    #[inline(always)]
    fn attempt<S: Simd>(&mut self, simd: S, rng: &mut Rng, instance: &mut [u64], job: Job) -> Result<()> {
        let problem = self.problem;
        self.normals.seed(rng, (problem.k - 1) * problem.size());
        self.omega.reset(job)?;
        for (place, function) in instance.chunks_exact_mut(problem.function_words()).enumerate() {
            if place == 0 {
                self.first.fill(rng, function);
            } else {
                self.draw_gaussian(simd, job)?;
                self.omega.step(None, job)?;
                match &mut self.policy {
                    None => pack_signs(simd, &self.gaussian, function),
                    Some((nearest, _)) => {
                        for (sign, &value) in nearest.signs().iter_mut().zip(&*self.gaussian) {
                            *sign = if value < 0.0 { -1 } else { 1 };
                        }
                        function[0] = nearest.find(simd, rng, job)?;
                    }
                }
            }
            match &mut self.policy {
                None => self.omega.flip(function, job)?,
                Some((_, table)) => {
                    policy::write_table(function[0], table);
                    self.omega.flip(table, job)?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn draw_gaussian<S: Simd>(&mut self, simd: S, job: Job) -> Result<()> {
        // Ω is often exactly zero, whose sign is +1: rounding noise must not turn that into -1.
        let (scale, noise, lanes) = (self.omega.scale(), self.noise, S::f32s::LEN);
        let pieces =
            self.gaussian.chunks_mut(Normals::MAX_LEN).zip(self.omega.values().chunks(Normals::MAX_LEN));
        for (piece, (gaussian, omega)) in pieces.enumerate() {
            let normals = self.normals.take(omega.len());
            let inputs = omega.chunks_exact(lanes).zip(normals.chunks_exact(lanes));
            for (values, (omega, normals)) in gaussian.chunks_exact_mut(lanes).zip(inputs) {
                let low = S::f64s::from_slice(simd, &omega[..lanes / 2]) * scale + noise;
                let high = S::f64s::from_slice(simd, &omega[lanes / 2..]) * scale + noise;
                S::f32s::from_slice(simd, normals).copysign(low.narrow(high)).store_slice(values);
            }
            if omega.len() < lanes {
                for ((value, omega), normal) in gaussian.iter_mut().zip(omega).zip(normals) {
                    *value = normal.copysign((omega * scale + noise) as f32);
                }
            }
            if piece % 1024 == 1023 {
                job.check()?;
            }
        }
        transform::<f32, Hadamard>(&mut self.gaussian, self.problem.n, &InPlace, job)
    }
}

impl Sampler for Fourier {
    fn draw(&mut self, rng: &mut Rng, instance: &mut [u64], job: Job) -> Result<()> {
        loop {
            dispatch!(level(), simd => self.attempt(simd, rng, instance, job))?;
            if self.policy.is_none() || instance.iter().any(|&set| is_cubic(set)) {
                return Ok(());
            }
        }
    }
}

/// Sets the bit of each negative value.
#[inline(always)]
pub fn pack_signs<S: Simd>(simd: S, values: &[f32], table: &mut [u64]) {
    let lanes = S::f32s::LEN;
    for (word, values) in table.iter_mut().zip(values.chunks(64)) {
        *word = 0;
        for (index, vector) in values.chunks_exact(lanes).enumerate() {
            *word |= S::f32s::from_slice(simd, vector).simd_lt(0.0).to_bitmask() << (index * lanes);
        }
        if values.len() < lanes {
            *word = values.iter().rev().fold(0, |word, &value| word << 1 | u64::from(value < 0.0));
        }
    }
}
