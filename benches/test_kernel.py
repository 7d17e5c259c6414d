"""The fidelity kernel of 500 rows at n=6, k=21, against qiskit-machine-learning's."""

import numpy as np
import pytest
from qiskit_aer import AerSimulator
from qiskit_machine_learning.kernels import FidelityStatevectorKernel

import kforr
from kforr.circuits import feature_map, fidelity_kernel, forrelation_circuit

N, K, ROWS = 6, 21, 500
CASE = f"fidelity kernel, {ROWS} rows at ({N},{K})"


@pytest.fixture(scope="module")
def X():
    return kforr.generate(N, K, ROWS, random_state=0).X


def test_kforr(measure, X):
    measure(CASE, "kforr", lambda: fidelity_kernel(X, n=N, n_jobs=1), target=100, rounds=20)


def test_fidelity_statevector_kernel(measure, X):
    peer = FidelityStatevectorKernel(feature_map=feature_map(N, K))
    kernel = measure(
        CASE, "FidelityStatevectorKernel", lambda: peer.evaluate(X), rounds=1, warmup=0
    )
    np.testing.assert_allclose(fidelity_kernel(X, n=N), kernel, rtol=0, atol=1e-10)


def test_aer_states_and_one_product(measure, X):
    """Qiskit at its best: only the gates that a row needs, and building them is not timed."""
    simulator = AerSimulator(method="statevector", max_parallel_threads=1)
    circuits = [forrelation_circuit(row, N) for row in X]
    for circuit in circuits:
        circuit.save_statevector()

    def evaluate():
        result = simulator.run(circuits, shots=1).result()
        states = np.array([result.get_statevector(row).data.real for row in range(ROWS)])
        return (states @ states.T) ** 2

    kernel = measure(CASE, "Aer states + NumPy", evaluate, rounds=3, reference=True)
    np.testing.assert_allclose(fidelity_kernel(X, n=N), kernel, rtol=0, atol=1e-10)
