//! The samplers, behind one interface. Every draw depends on the seed and its own index alone.

mod anneal;
pub mod driver;
mod fourier;
pub mod hits;
mod matched;
pub mod nearest;
mod normals;
mod profile;
mod random;
pub mod search;

use crate::ensure;
use crate::error::Result;
use crate::job::Job;
use crate::problem::{Problem, Space};
use crate::rng::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Random,
    Fourier,
    Anneal,
}

/// Everything that fixes the sequence of draws.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub problem: Problem,
    pub method: Method,
    /// Whether negatives are made from positives by swapping functions.
    pub matched: bool,
    /// One for each policy function, for the random sampler.
    pub weights: Option<Vec<f64>>,
    pub seed: u64,
}

trait Sampler {
    /// Writes one instance.
    fn draw(&mut self, rng: &mut Rng, instance: &mut [u64], job: Job) -> Result<()>;
}

impl Recipe {
    /// Whether the classes come from separate draws: positives at even indices, negatives at odd.
    pub fn is_paired(&self) -> bool {
        self.matched || self.method == Method::Anneal
    }

    /// How many draws make one piece of work for a thread.
    fn piece_len(&self) -> usize {
        match self.method {
            Method::Random => self.problem.group_len(),
            Method::Fourier => self.problem.group_len().div_ceil(4),
            Method::Anneal => self.problem.group_len().div_ceil(64),
        }
    }

    fn sampler(&self, method: Method) -> Result<Box<dyn Sampler>> {
        let problem = self.problem;
        ensure!(
            problem.space == Space::General || problem.n.min(problem.k) >= 3,
            "n and k must be at least 3"
        );
        Ok(match method {
            Method::Random => Box::new(random::Random::new(problem, self.weights.as_deref())?),
            Method::Fourier => Box::new(fourier::Fourier::new(problem)?),
            Method::Anneal => anneal::sampler(problem)?,
        })
    }
}
