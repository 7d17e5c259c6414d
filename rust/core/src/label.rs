//! Labels of exact arithmetic: estimate in floating point, and settle only what is in doubt.

use crate::error::Result;
use crate::exact::{ExactPhi, grid_exponent};
use crate::job::Job;
use crate::phi::{Kernel, error_bound, kernel};
use crate::problem::Problem;
use crate::simd::inverse_sqrt_power;

pub const POSITIVE: i8 = 1;
pub const NEGATIVE: i8 = -1;

/// One thread's kernels for one problem.
pub struct Labeller {
    problem: Problem,
    fine: Box<dyn Kernel>,
    /// Made on first use, because it holds a state vector of its own.
    coarse: Option<Box<dyn Kernel>>,
}

impl Labeller {
    pub fn new(problem: &Problem) -> Result<Self> {
        Ok(Self { problem: *problem, fine: kernel::<f64>(problem)?, coarse: None })
    }

    /// Writes Φ in single precision, at twice the speed.
    pub fn screen(&mut self, instances: &[u64], phi: &mut [f64], job: Job) -> Result<()> {
        let coarse = match &mut self.coarse {
            Some(coarse) => coarse,
            none => none.insert(kernel::<f32>(&self.problem)?),
        };
        coarse.estimate(instances, phi, job)
    }

    /// Writes each exact label, and a value of Φ that is on its side of both thresholds.
    pub fn label(&mut self, instances: &[u64], phi: &mut [f64], labels: &mut [i8], job: Job) -> Result<()> {
        let problem = &self.problem;
        let bound = error_bound::<f64>(problem);
        self.fine.estimate(instances, phi, job)?;
        for ((instance, phi), label) in instances.chunks_exact(problem.instance_words()).zip(phi).zip(labels)
        {
            (*phi, *label) = match is_in_doubt(problem, *phi, bound) {
                true => settle(problem, instance, *phi, bound, job)?,
                false => labelled(problem, *phi),
            };
        }
        Ok(())
    }

    pub fn label_one(&mut self, instance: &[u64], job: Job) -> Result<(f64, i8)> {
        let (mut phi, mut label) = ([0.0], [0]);
        self.label(instance, &mut phi, &mut label, job)?;
        Ok((phi[0], label[0]))
    }
}

#[inline]
fn labelled(problem: &Problem, phi: f64) -> (f64, i8) {
    (phi, i8::from(phi >= problem.positive_threshold) - i8::from(phi.abs() <= problem.negative_threshold))
}

#[inline]
fn is_in_doubt(problem: &Problem, estimate: f64, bound: f64) -> bool {
    ((estimate - problem.positive_threshold).abs() <= bound)
        | ((estimate.abs() - problem.negative_threshold).abs() <= bound)
}

/// The exact label, and a float next to Φ that has it too.
fn settle(problem: &Problem, instance: &[u64], estimate: f64, bound: f64, job: Job) -> Result<(f64, i8)> {
    // Most ties have few enough digits that the nearest point of Φ's grid is Φ itself.
    let exponent = grid_exponent(problem, instance);
    let spacing = inverse_sqrt_power(exponent);
    if spacing > 4.0 * bound {
        let steps = (estimate / spacing).round();
        if exponent.is_multiple_of(2) || steps == 0.0 {
            return Ok(labelled(problem, steps * spacing + 0.0));
        }
    }
    let exact = ExactPhi::compute(problem, instance, job)?;
    let (positive, negative) = (problem.positive_threshold, problem.negative_threshold);
    let rounded = exact.to_f64();
    Ok(if exact.compare_magnitude(negative).is_le() {
        (rounded.clamp(-negative, negative) + 0.0, NEGATIVE)
    } else if !exact.is_positive() {
        (rounded.min(-negative.next_up()), 0)
    } else if exact.compare_magnitude(positive).is_ge() {
        (rounded.max(positive), POSITIVE)
    } else {
        (rounded.max(negative.next_up()).min(positive.next_down()), 0)
    })
}
