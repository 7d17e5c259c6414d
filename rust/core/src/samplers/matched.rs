//! Turns a positive into a negative with the same functions, by swapping a few of them.
//!
//! Swaps are between places of the same parity, so counts of degrees and bits cannot tell the
//! classes apart. In the policy space they also leave the same places idle from each end.

use crate::buffer::zeroed;
use crate::error::Result;
use crate::job::Job;
use crate::label::{Labeller, NEGATIVE};
use crate::policy::scan_idle;
use crate::problem::{Problem, Space};
use crate::rng::Rng;

/// The swaps that are compared in one round, and the rounds after which a parent is given up.
const CANDIDATES: usize = 16;
const ROUNDS: usize = 24;
/// The random swaps tried in search of one that is allowed.
const TRIES: usize = 32;

pub struct Matcher {
    problem: Problem,
    /// As many candidates as are evaluated at once.
    candidates: Vec<u64>,
    /// For each place of the parent, whether it is idle from the start and from the end.
    idle: [Vec<bool>; 2],
}

impl Matcher {
    pub fn new(problem: Problem) -> Result<Self> {
        let candidates = zeroed(problem.group_len().min(CANDIDATES) * problem.instance_words())?;
        Ok(Self { problem, candidates, idle: [vec![false; problem.k], vec![false; problem.k]] })
    }

    /// Swaps functions of `instance` until it is a negative, and returns its Φ if that worked.
    pub fn lower(
        &mut self,
        instance: &mut [u64],
        labeller: &mut Labeller,
        rng: &mut Rng,
        job: Job,
    ) -> Result<Option<f64>> {
        if self.problem.space == Space::Policy {
            for (from_end, idle) in [false, true].into_iter().zip(&mut self.idle) {
                scan_idle(instance, from_end, |place, is_idle| idle[place] = is_idle);
            }
        }
        let mut magnitude = f64::INFINITY;
        for _ in 0..ROUNDS {
            let swaps: Vec<_> = (0..CANDIDATES).filter_map(|_| self.draw_swap(instance, rng)).collect();
            let (mut phi, mut bound) = ([0.0; CANDIDATES], 0.0);
            let at_once = self.candidates.len() / instance.len();
            for (swaps, phi) in swaps.chunks(at_once).zip(phi.chunks_mut(at_once)) {
                let candidates = &mut self.candidates[..swaps.len() * instance.len()];
                for (candidate, &places) in candidates.chunks_exact_mut(instance.len()).zip(swaps) {
                    candidate.copy_from_slice(instance);
                    swap(&self.problem, candidate, places);
                }
                bound = labeller.screen(candidates, &mut phi[..swaps.len()], job)?;
                job.check()?;
            }
            let lowest = swaps.iter().zip(phi.map(f64::abs)).min_by(|a, b| a.1.total_cmp(&b.1));
            let Some((&places, lowest)) = lowest else { break };
            if lowest < magnitude {
                swap(&self.problem, instance, places);
                magnitude = lowest;
                if magnitude <= self.problem.negative_threshold + bound
                    && let (phi, NEGATIVE) = labeller.label_one(instance, job)?
                {
                    return Ok(Some(phi));
                }
            }
        }
        Ok(None)
    }

    fn draw_swap(&self, instance: &mut [u64], rng: &mut Rng) -> Option<[usize; 2]> {
        let (k, words) = (self.problem.k, self.problem.function_words());
        (0..TRIES).find_map(|_| {
            let first = rng.below(k);
            let places = [first, first % 2 + 2 * rng.below((k + 1 - first % 2) / 2)];
            let differ = instance[first * words..][..words] != instance[places[1] * words..][..words];
            (differ && self.keeps_idle_places(instance, places)).then_some(places)
        })
    }

    fn keeps_idle_places(&self, instance: &mut [u64], [first, second]: [usize; 2]) -> bool {
        let mut same = true;
        if self.problem.space == Space::Policy {
            instance.swap(first, second);
            for (from_end, idle) in [false, true].into_iter().zip(&self.idle) {
                scan_idle(instance, from_end, |place, is_idle| same &= idle[place] == is_idle);
            }
            instance.swap(first, second);
        }
        same
    }
}

fn swap(problem: &Problem, instance: &mut [u64], places: [usize; 2]) {
    let words = problem.function_words();
    (0..words).for_each(|word| instance.swap(places[0] * words + word, places[1] * words + word));
}
