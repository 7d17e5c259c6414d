//! Floating-point estimates of Φ, with a proven bound on their error.

mod lanes;
mod policy;

use std::marker::PhantomData;

use fearless_simd::dispatch;

use crate::error::Result;
use crate::job::Job;
use crate::problem::{Problem, Space};
use crate::simd::{Real, level};
use crate::wave::Wave;

/// Up to this n, each SIMD lane holds an instance of its own.
pub const MAX_N_ACROSS_LANES: usize = 6;

pub trait Kernel {
    /// Writes Φ of each instance.
    fn estimate(&mut self, instances: &[u64], phi: &mut [f64], job: Job) -> Result<()>;
}

/// The fastest kernel for `problem` that computes in `T`.
pub fn kernel<T: Real>(problem: &Problem) -> Result<Box<dyn Kernel>> {
    let problem = *problem;
    Ok(match problem.space {
        _ if problem.n <= MAX_N_ACROSS_LANES => Box::new(lanes::AcrossLanes::<T>(problem, PhantomData)),
        Space::General => Box::new(Recursion { problem, wave: Wave::<T>::new(problem.n)? }),
        Space::Policy => dispatch!(level(), simd => policy::simulator::<_, T>(simd, problem))?,
    })
}

/// No estimate in `T` is further than this from Φ.
///
/// Every step is orthogonal up to an exact scale, so relative errors in the 2-norm add up. A stage
/// of a transform adds one unit roundoff u. A reflection on three bits adds at most 7u: three
/// stages of sums, doubled, and one subtraction. The last sum and scaling take less than two more
/// layers. For m such errors, (1 + u)^m - 1 < 1.3mu while mu < 1/2, and 2mu also covers underflow.
pub fn error_bound<T: Real>(problem: &Problem) -> f64 {
    let first_order = ((problem.k + 2) * problem.n.max(7)) as f64 * T::UNIT_ROUNDOFF;
    if first_order < 0.5 { 2.0 * first_order } else { f64::INFINITY }
}

/// The defining recursion, one transform a function.
struct Recursion<T> {
    problem: Problem,
    wave: Wave<T>,
}

impl<T: Real> Kernel for Recursion<T> {
    fn estimate(&mut self, instances: &[u64], phi: &mut [f64], job: Job) -> Result<()> {
        for (instance, phi) in instances.chunks_exact(self.problem.instance_words()).zip(phi) {
            self.wave.run(instance.chunks_exact(self.problem.table_words()), job)?;
            *phi = self.wave.values()[0].into() * self.wave.scale() + 0.0;
        }
        Ok(())
    }
}
