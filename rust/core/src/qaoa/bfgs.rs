//! BFGS with a backtracking line search, for the few angles of a circuit.

use crate::error::Result;
use crate::job::Job;

/// The objective is a logarithm, so this is a relative gain too small to matter to sampling.
const TOLERANCE: f64 = 2e-3;
const SUFFICIENT_DECREASE: f64 = 1e-4;
const MAX_BACKTRACKS: usize = 8;

/// A function whose gradient is cheaper straight after its value.
pub trait Objective {
    fn value(&mut self, point: &[f64], job: Job) -> Result<f64>;
    /// `point` is the one last passed to [`Self::value`].
    fn gradient(&mut self, point: &[f64], job: Job) -> Result<Vec<f64>>;
    /// The size of a modest step along a coordinate.
    fn scale(&self, coordinate: usize) -> f64;
}

/// A point near a local minimum, and no worse than `start`.
pub fn minimise(
    start: &[f64],
    iterations: usize,
    objective: &mut dyn Objective,
    job: Job,
) -> Result<Vec<f64>> {
    let size = start.len();
    let mut point = start.to_vec();
    if iterations == 0 {
        return Ok(point);
    }
    let mut inverse_hessian = vec![0.0; size * size];
    (0..size).for_each(|i| inverse_hessian[i * size + i] = objective.scale(i).powi(2));
    let mut value = objective.value(&point, job)?;
    let mut gradient = objective.gradient(&point, job)?;
    for _ in 0..iterations {
        let ascent = product(&inverse_hessian, &gradient);
        let slope = dot(&ascent, &gradient);
        if !slope.is_finite() || slope < TOLERANCE {
            break;
        }
        let reach = (0..size).map(|i| (ascent[i] / objective.scale(i)).abs()).fold(1.0, f64::max);
        let mut length = 1.0 / reach;
        let mut accepted = None;
        for _ in 0..MAX_BACKTRACKS {
            let next = subtract(&point, length, &ascent);
            let next_value = objective.value(&next, job)?;
            if next_value <= value - SUFFICIENT_DECREASE * length * slope {
                accepted = Some((next, next_value));
                break;
            }
            length *= 0.4;
        }
        let Some((next, next_value)) = accepted else { break };
        let next_gradient = objective.gradient(&next, job)?;
        update(
            &mut inverse_hessian,
            &subtract(&next, 1.0, &point),
            &subtract(&next_gradient, 1.0, &gradient),
        );
        (point, value, gradient) = (next, next_value, next_gradient);
    }
    Ok(point)
}

fn update(inverse_hessian: &mut [f64], step: &[f64], change: &[f64]) {
    let curvature = dot(step, change);
    if curvature < 1e-12 {
        return; // this update would make the estimate indefinite
    }
    let image = product(inverse_hessian, change);
    let factor = 1.0 + dot(change, &image) / curvature;
    for (i, row) in inverse_hessian.chunks_exact_mut(step.len()).enumerate() {
        for (j, entry) in row.iter_mut().enumerate() {
            *entry += (factor * step[i] * step[j] - image[i] * step[j] - step[i] * image[j]) / curvature;
        }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn product(matrix: &[f64], vector: &[f64]) -> Vec<f64> {
    matrix.chunks_exact(vector.len()).map(|row| dot(row, vector)).collect()
}

fn subtract(a: &[f64], factor: f64, b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - factor * b).collect()
}
