//! A statevector QAOA for small integer programs, whose answer is the best of its own samples.
//!
//! The circuit is the standard one: from |+…+⟩, each layer applies exp(−iγ·cost) and then
//! exp(−iβ·ΣX). Angles are held as γ₁, β₁, γ₂, β₂, …, and qubit j is bit j of a basis state.

mod bfgs;
mod gates;
mod register;
mod simulator;

pub use register::{MAX_QUBITS, Register};

use crate::ensure;
use crate::error::Result;
use crate::job::Job;
use crate::rng::{Rng, mix};
use simulator::Simulator;

const RANDOM_STREAM: u64 = u64::from_le_bytes(*b"qaoashot");
/// Fewer amplitudes than this are not worth a thread.
const AMPLITUDES_PER_THREAD: usize = 128;
const SHOTS_PER_CHECK: u64 = 1 << 12;

/// How to tune and measure every circuit of a batch.
pub struct Settings<'a> {
    /// The angles that tuning starts from.
    pub start: &'a [f64],
    /// η in the tuning objective −ln ⟨feasible · exp(−η·cost)⟩.
    pub sharpness: f64,
    pub max_iterations: usize,
    /// The shots of each attempt; the next is made only while no sample is feasible.
    pub attempts: &'a [u64],
    pub seed: u64,
}

/// What one circuit gave.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The feasible sample of least cost.
    pub answer: Option<usize>,
    /// The chance that one shot encodes the same integers as the answer.
    pub probability: f64,
    pub angles: Vec<f64>,
    pub shots: u64,
    pub feasible_shots: u64,
}

/// Minimises xᵀQx over the feasible bit strings x, for each square matrix Q in `qubos`.
///
/// An outcome depends on its own matrix and the seed, and not on the rest of the batch.
pub fn solve(register: &Register, qubos: &[f64], settings: &Settings, job: Job) -> Result<Vec<Outcome>> {
    check(register.qubits(), qubos, settings.start)?;
    let qubos = qubos.chunks_exact(register.qubits().pow(2));
    let mut outcomes = vec![Outcome::default(); qubos.len()];
    job.limit((qubos.len() << register.qubits()) / AMPLITUDES_PER_THREAD).for_each_with(
        qubos.zip(&mut outcomes),
        || Simulator::new(register.qubits()),
        |simulator, (qubo, outcome)| {
            simulator.set_cost(qubo);
            simulator.set_reward(register, settings.sharpness);
            outcome.angles = bfgs::minimise(settings.start, settings.max_iterations, simulator, job)?;
            simulator.evolve(&outcome.angles, job)?;
            let fingerprint = qubo.iter().fold(0, |hash, value| mix(hash ^ (value + 0.0).to_bits()));
            let rng = Rng::new(settings.seed, RANDOM_STREAM, fingerprint);
            measure(simulator, register, settings.attempts, rng, outcome, job)
        },
    )?;
    Ok(outcomes)
}

/// The probability of each basis state after the circuit with the given angles.
pub fn probabilities(qubits: usize, qubo: &[f64], angles: &[f64], job: Job) -> Result<Vec<f64>> {
    check(qubits, qubo, angles)?;
    ensure!(qubo.len() == qubits * qubits, "expected one QUBO");
    let mut simulator = Simulator::new(qubits)?;
    simulator.set_cost(qubo);
    simulator.evolve(angles, job)?;
    Ok(simulator.probabilities().collect())
}

fn check(qubits: usize, qubos: &[f64], angles: &[f64]) -> Result<()> {
    ensure!((1..=MAX_QUBITS).contains(&qubits), "the simulator takes 1 to {MAX_QUBITS} qubits, not {qubits}");
    ensure!(qubos.len().is_multiple_of(qubits * qubits), "a QUBO must be {qubits} by {qubits}");
    ensure!(!angles.is_empty() && angles.len().is_multiple_of(2), "each layer needs two angles");
    ensure!(qubos.iter().chain(angles).all(|value| value.is_finite()), "costs and angles must be finite");
    Ok(())
}

fn measure(
    simulator: &mut Simulator,
    register: &Register,
    attempts: &[u64],
    mut rng: Rng,
    outcome: &mut Outcome,
    job: Job,
) -> Result<()> {
    let (cost, cumulative) = simulator.cost_and_cumulative();
    let (&total, bounds) = cumulative.split_last().expect("a register has states");
    for &shots in attempts {
        for shot in 1..=shots {
            if shot.is_multiple_of(SHOTS_PER_CHECK) {
                job.check()?;
            }
            let draw = rng.uniform() * total;
            let sample = bounds.partition_point(|&bound| bound <= draw);
            if register.is_feasible(sample) {
                outcome.feasible_shots += 1;
                if outcome.answer.is_none_or(|best| (cost[sample], sample) < (cost[best], best)) {
                    outcome.answer = Some(sample);
                }
            }
        }
        outcome.shots += shots;
        if let Some(answer) = outcome.answer {
            let states = simulator.probabilities().enumerate();
            outcome.probability =
                states.filter(|&(state, _)| register.same_integers(state, answer)).map(|(_, p)| p).sum();
            break;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcomes(qubos: &[f64], threads: usize) -> Vec<Outcome> {
        let register = Register::new(&[1, 2, 4], 2).unwrap();
        let settings =
            Settings { start: &[0.5, -0.4], sharpness: 3.0, max_iterations: 9, attempts: &[64], seed: 1 };
        solve(&register, qubos, &settings, Job::new(threads, None)).unwrap()
    }

    #[test]
    fn an_outcome_depends_on_neither_the_batch_nor_the_threads() {
        let mut rng = Rng::new(0, 0, 0);
        let qubos: Vec<f64> = (0..36 * 12).map(|_| rng.uniform() - 0.5).collect();
        let all = outcomes(&qubos, 1);
        assert_eq!(all, outcomes(&qubos, 3));
        assert_eq!(all[5..], outcomes(&qubos[36 * 5..], 1));
    }

    #[test]
    fn the_answer_is_feasible_when_the_cheapest_state_is_not() {
        let qubo: Vec<f64> = (0..36).map(|entry| if entry % 7 == 0 { -0.5 } else { 0.0 }).collect();
        let answer = outcomes(&qubo, 1)[0].answer.unwrap();
        assert!((answer & 7) + (answer >> 3) <= 7);
    }
}
