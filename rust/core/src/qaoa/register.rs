//! What the basis states mean: integers in binary, whose sum is bounded.

use crate::ensure;
use crate::error::Result;

pub const MAX_QUBITS: usize = 21;
const INFEASIBLE: u32 = u32::MAX;

/// Some integers, each the sum of the place values whose qubits are set.
///
/// A state is feasible if together they do not exceed the largest value of one of them.
pub struct Register {
    /// For each basis state, its integers as the digits of one number.
    points: Vec<u32>,
}

impl Register {
    pub fn new(place_values: &[u32], integers: usize) -> Result<Self> {
        let qubits = place_values.len().saturating_mul(integers);
        ensure!((1..=MAX_QUBITS).contains(&qubits), "a register has 1 to {MAX_QUBITS} qubits, not {qubits}");
        let binary = place_values.iter().enumerate().all(|(bit, &value)| value <= 1 << bit);
        ensure!(binary, "place values cannot exceed those of binary digits");
        let bound: u32 = place_values.iter().sum();
        let (mut sums, mut points) = (vec![0], vec![0]);
        for digit in (0..integers as u32).map(|integer| (bound + 1).pow(integer)) {
            for &value in place_values {
                for state in 0..sums.len() {
                    let sum = sums[state] + value;
                    sums.push(sum);
                    points.push(if sum <= bound { points[state] + value * digit } else { INFEASIBLE });
                }
            }
        }
        Ok(Self { points })
    }

    pub fn qubits(&self) -> usize {
        self.points.len().ilog2() as usize
    }

    pub fn is_feasible(&self, state: usize) -> bool {
        self.points[state] != INFEASIBLE
    }

    /// Unless the bound is one less than a power of two, some integers have two encodings.
    pub fn same_integers(&self, state: usize, feasible_state: usize) -> bool {
        self.points[state] == self.points[feasible_state]
    }
}
