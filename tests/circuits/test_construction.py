import numpy as np
import oracle
import pytest
from qiskit import qasm3
from qiskit.quantum_info import Operator, Statevector
from qiskit_aer import AerSimulator

import kforr
from kforr.circuits import forrelation_circuit, hadamard_test_circuit, to_qasm

SPACES = pytest.mark.parametrize("space", ["policy", "general"])


def aer_state(circuit):
    circuit = circuit.copy()
    circuit.save_statevector()
    return AerSimulator(method="statevector").run(circuit).result().get_statevector()


@SPACES
@pytest.mark.parametrize("n", [1, 2, 3, 5, 8, 12])
@pytest.mark.parametrize("k", [1, 2, 7, 8])
def test_the_amplitude_is_phi(space, n, k):
    rows = oracle.random_rows(np.random.default_rng([n, k]), 3, n, k, space)
    amplitudes = [aer_state(forrelation_circuit(row, n, space=space))[0] for row in rows]
    np.testing.assert_allclose(amplitudes, kforr.phi(rows, n, space=space), rtol=0, atol=1e-10)
    expected = [oracle.float_phi(row, n, space) for row in rows]
    np.testing.assert_allclose(amplitudes, expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("k", [143, 144])
def test_the_amplitude_is_phi_at_the_guideline_depth(k):
    row = oracle.random_rows(np.random.default_rng(k), 1, 12, k)[0]
    phi = kforr.phi(row, 12)
    assert abs(phi) > 1e-5
    assert aer_state(forrelation_circuit(row, 12))[0] == pytest.approx(phi, abs=1e-10)


@SPACES
def test_the_full_state_is_indexed_like_the_truth_tables(space):
    n = 5
    row = oracle.random_rows(np.random.default_rng(1), 1, n, 12, space)[0]
    expected = np.full(2**n, 2 ** (-n / 2))
    for table in oracle.tables_of(row, n, space):
        expected = oracle.hadamard(expected * table) * 2 ** (-n / 2)
    state = Statevector(forrelation_circuit(row, n, space=space))
    np.testing.assert_allclose(state.data, expected, atol=1e-12)
    assert not np.allclose(state.reverse_qargs().data, expected)


def test_column_zero_is_the_most_significant_bit():
    assert Statevector(forrelation_circuit([1, 0, 0], 3))[0b100] == pytest.approx(1)


@SPACES
@pytest.mark.parametrize("k", [1, 2, 3, 4, 9, 10])
def test_the_hadamard_test_gives_phi_with_its_sign(space, k):
    rows = oracle.random_rows(np.random.default_rng(k), 20, 3, k, space)
    expected = np.array([oracle.exact_phi(row, 3, space) for row in rows])
    assert k < 9 or expected.min() < -0.1
    for row, phi in zip(rows, expected, strict=True):
        state = aer_state(hadamard_test_circuit(row, 3, space=space, measure=False))
        assert state.probabilities([3])[0] == pytest.approx((1 + phi) / 2, abs=1e-10)


@pytest.mark.parametrize(("k", "controlled"), [(5, 3), (4, 2 + 3)])
def test_only_every_other_function_is_controlled(k, controlled):
    circuit = hadamard_test_circuit([1, 0, 0] * k, 3)
    on_ancilla = [gate.name for gate in circuit.data if circuit.qubits[3] in gate.qubits]
    assert on_ancilla == ["h", *["cz"] * controlled, "h", "measure"]


@SPACES
@pytest.mark.parametrize("k", [3, 4])
def test_qasm_keeps_the_operator_with_its_phase(space, k):
    for row in oracle.random_rows(np.random.default_rng(k), 2, 3, k, space):
        plain = forrelation_circuit(row, 3, space=space)
        test = hadamard_test_circuit(row, 3, space=space, measure=False)
        for circuit in plain, test:
            assert Operator(qasm3.loads(to_qasm(circuit))) == Operator(circuit)


def test_qasm_keeps_the_sign_of_a_constant_function():
    program = to_qasm(forrelation_circuit([-1, -1], 1, space="general"))
    assert Statevector(qasm3.loads(program))[0] == pytest.approx(-1)


@pytest.mark.parametrize("build", [forrelation_circuit, hadamard_test_circuit])
@pytest.mark.parametrize(
    ("x", "message"),
    [(np.zeros((2, 4)), "one row"), ([], "one row"), ([1, 0], "columns"), ([1] * 4, "row 0")],
)
def test_a_bad_row_is_refused(build, x, message):
    with pytest.raises(ValueError, match=message):
        build(x, 4)
