//! The statevector QAOA.

use kforr_core::qaoa::{self, MAX_QUBITS, Outcome, Register, Settings};
use numpy::{PyArray1, PyReadonlyArray2, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::run::run;

/// Returns one flat array for each field of the outcomes; a missing answer is −1.
#[pyfunction]
#[allow(clippy::too_many_arguments)]
fn qaoa_solve<'py>(
    py: Python<'py>,
    qubos: PyReadonlyArray3<f64>,
    place_values: Vec<u32>,
    start: Vec<f64>,
    sharpness: f64,
    max_iterations: usize,
    attempts: Vec<u64>,
    seed: u64,
    threads: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let integers = qubos.shape()[1] / place_values.len().max(1);
    let qubos = qubos.as_slice()?;
    let settings = Settings { start: &start, sharpness, max_iterations, attempts: &attempts, seed };
    let outcomes =
        run(py, threads, |job| qaoa::solve(&Register::new(&place_values, integers)?, qubos, &settings, job))?;
    let counts = |field: fn(&Outcome) -> i64| PyArray1::from_iter(py, outcomes.iter().map(field));
    let fields = PyDict::new(py);
    fields.set_item("answer", counts(|outcome| outcome.answer.map_or(-1, |state| state as i64)))?;
    fields.set_item("shots", counts(|outcome| outcome.shots as i64))?;
    fields.set_item("feasible_shots", counts(|outcome| outcome.feasible_shots as i64))?;
    fields.set_item("probability", PyArray1::from_iter(py, outcomes.iter().map(|one| one.probability)))?;
    fields.set_item("angles", PyArray1::from_iter(py, outcomes.into_iter().flat_map(|one| one.angles)))?;
    Ok(fields)
}

#[pyfunction]
fn qaoa_probabilities<'py>(
    py: Python<'py>,
    qubo: PyReadonlyArray2<f64>,
    angles: Vec<f64>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (qubits, qubo) = (qubo.shape()[0], qubo.as_slice()?);
    Ok(PyArray1::from_vec(py, run(py, 1, |job| qaoa::probabilities(qubits, qubo, &angles, job))?))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("QAOA_MAX_QUBITS", MAX_QUBITS)?;
    module.add_function(wrap_pyfunction!(qaoa_solve, module)?)?;
    module.add_function(wrap_pyfunction!(qaoa_probabilities, module)?)
}
