//! Redraws a policy function with probability in proportion to max(Φ, 0)^β.

use fearless_simd::dispatch;

use super::{Moves, Plateau, TOLERANCE};
use crate::error::Result;
use crate::job::Job;
use crate::policy::{self, is_cubic};
use crate::problem::Problem;
use crate::rng::Rng;
use crate::samplers::random::pick;
use crate::simd::level;
use crate::transform::butterfly::SupersetSum;
use crate::transform::source::InPlace;
use crate::transform::transform;

fn tune(name: &str, default: f32) -> f32 {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
}

pub struct HeatBath {
    n: usize,
    goal: f32,
    functions: Vec<u64>,
    first_cubic: usize,
    /// Φ with each function in the current place.
    outcomes: Vec<f32>,
    weights: Vec<f32>,
    squares: Vec<f32>,
    cubics: usize,
    beta: u32,
    plateau: Plateau,
    tune: [f32; 5],
}

impl HeatBath {
    pub fn new(problem: &Problem) -> Self {
        let functions = policy::functions(problem.n);
        Self {
            n: problem.n,
            // Ties are common in this space, and count as positives.
            goal: (problem.positive_threshold as f32 - TOLERANCE).max(TOLERANCE),
            first_cubic: functions.partition_point(|&set| !is_cubic(set)),
            outcomes: vec![0.0; functions.len()],
            weights: vec![0.0; functions.len()],
            squares: vec![0.0; functions.len()],
            functions,
            cubics: 0,
            beta: 0,
            plateau: Plateau::default(),
            tune: [
                tune("BETA", 32.0),
                tune("GROWTH", 1.02),
                tune("STEP", 4.0),
                tune("EVERY", 4.0),
                tune("GIVEUP", 30.0),
            ],
        }
    }

    /// Weighs the functions from `first` on.
    #[inline(always)]
    fn weigh(&mut self, sums: &[f32], first: usize, arrived: bool) {
        for (outcome, &set) in self.outcomes.iter_mut().zip(&self.functions) {
            *outcome = sums[0] - 2.0 * sums[set as usize];
        }
        self.outcomes[0] = sums[0];
        let (outcomes, weights) = (&self.outcomes[first..], &mut self.weights[first..]);
        // Positive floats are ordered like their bits, whose maximum vectorises.
        let best =
            f32::from_bits(outcomes.iter().fold(0, |best, phi| (phi.to_bits() as i32).max(best)) as u32);
        if arrived || best < TOLERANCE {
            let least = if arrived { self.goal.min(best) } else { -TOLERANCE };
            return weights
                .iter_mut()
                .zip(outcomes)
                .for_each(|(weight, &phi)| *weight = f32::from(phi >= least));
        }
        // Powers by repeated squaring; those that would be subnormal, and slow, become zero.
        let squares = &mut self.squares[first..];
        let flush = |value: f32| if value > 1e-12 { value } else { 0.0 };
        squares.iter_mut().zip(outcomes).for_each(|(square, phi)| *square = flush(phi * best.recip()));
        weights.fill(1.0);
        for bit in 0..=self.beta.ilog2() {
            let in_power = self.beta >> bit & 1 == 1;
            for (weight, square) in weights.iter_mut().zip(&mut *squares) {
                *weight = if in_power { flush(*weight * *square) } else { *weight };
                *square = flush(*square * *square);
            }
        }
    }
}

impl Moves for HeatBath {
    fn goal(&self) -> f32 {
        self.goal
    }

    fn start(&mut self, _: &mut Rng, instance: &[u64]) {
        self.cubics = instance.iter().filter(|&&set| is_cubic(set)).count();
        (self.beta, self.plateau) = (self.tune[0] as u32, Plateau::default());
    }

    fn redraw(
        &mut self,
        w: &mut [f32],
        function: &mut [u64],
        arrived: bool,
        rng: &mut Rng,
        job: Job,
    ) -> Result<f32> {
        transform::<f32, SupersetSum>(w, self.n, &InPlace, job)?;
        // The last cubic function of an instance may only become another.
        self.cubics -= usize::from(is_cubic(function[0]));
        let first = if self.cubics == 0 { self.first_cubic } else { 0 };
        dispatch!(level(), _ => self.weigh(w, first, arrived));
        let chosen = first + pick_in_two_steps(&self.weights[first..], rng);
        function[0] = self.functions[chosen];
        self.cubics += usize::from(is_cubic(function[0]));
        Ok(self.outcomes[chosen])
    }

    fn persists(&mut self, phi: f32) -> bool {
        let stalled = self.plateau.length(phi, self.tune[1]);
        if stalled > 0 && stalled.is_multiple_of(self.tune[3] as usize) {
            self.beta += self.tune[2] as u32;
        }
        stalled < self.tune[4] as usize
    }
}

/// Picks a column of the weights, laid out sixteen to a row, and then one of its rows.
fn pick_in_two_steps(weights: &[f32], rng: &mut Rng) -> usize {
    let (rows, rest) = weights.as_chunks::<16>();
    let mut columns = [0.0; 16];
    columns[..rest.len()].copy_from_slice(rest);
    for row in rows {
        columns = std::array::from_fn(|column| columns[column] + row[column]);
    }
    let column = pick(columns.iter().map(|&weight| f64::from(weight)), rng);
    column + 16 * pick(weights[column..].iter().step_by(16).map(|&weight| f64::from(weight)), rng)
}
