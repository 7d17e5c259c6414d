"""The circuits of one row.

Column j of a block is qubit n-1-j, so Qiskit's state vectors are indexed like the truth tables.
"""

import functools

import numpy as np
from numpy.typing import ArrayLike, NDArray
from qiskit.circuit import CircuitInstruction, ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit.library import DiagonalGate, HGate

from kforr._memory import require_memory
from kforr.encoding import pack_rows
from kforr.problem import Problem, Space

OUTCOME = "outcome"


def forrelation_circuit(x: ArrayLike, n: int, *, space: Space = "policy") -> QuantumCircuit:
    """Build H U_k H … H U_1 H, whose amplitude of |0…0⟩ is the row's Φ.

    Parameters
    ----------
    x : array-like of shape (width,)
        One encoded row, as for `kforr.phi`.
    n : int
        The number of qubits.
    space : {"policy", "general"}
        A policy function becomes Z, CZ, CCZ or nothing, and a truth table a `DiagonalGate`.

    Returns
    -------
    QuantumCircuit
        On `n` qubits, without measurements. Column j of a block is qubit ``n - 1 - j``.

    Examples
    --------
    >>> from qiskit.quantum_info import Statevector
    >>> circuit = forrelation_circuit([1, 1, 1, 0, 0, 0, 0, 0, 0], n=3)
    >>> print(Statevector(circuit)[0].real.round(10))
    0.75
    """
    return build_forrelation(*_one_row(x, n, space))


def hadamard_test_circuit(
    x: ArrayLike, n: int, *, space: Space = "policy", measure: bool = True
) -> QuantumCircuit:
    """Build a circuit whose ancilla reads 0 with probability (1 + Φ)/2, which shows Φ's sign.

    Only the first, third, … functions are controlled, and for even k the last Hadamard layer.

    Parameters
    ----------
    x, n, space
        As for `forrelation_circuit`.
    measure : bool
        Whether to measure the ancilla, into the one-bit register "outcome".

    Returns
    -------
    QuantumCircuit
        On ``n + 1`` qubits, of which the last is the ancilla.

    Examples
    --------
    >>> from qiskit.quantum_info import Statevector
    >>> circuit = hadamard_test_circuit([1, 1, 1, 0, 0, 0, 0, 0, 0], n=3, measure=False)
    >>> Statevector(circuit).probabilities([3]).round(10)
    array([0.875, 0.125])
    """
    return build_hadamard_test(*_one_row(x, n, space), measure=measure)


def build_forrelation(problem: Problem, packed_row: NDArray[np.uint8]) -> QuantumCircuit:
    qubits = QuantumRegister(problem.n, "q")
    circuit = QuantumCircuit(qubits, name="forrelation")
    _apply_hadamards(circuit, qubits)
    for block in _blocks(problem, packed_row):
        _apply_function(circuit, problem, block)
        _apply_hadamards(circuit, qubits)
    return circuit


def build_hadamard_test(
    problem: Problem, packed_row: NDArray[np.uint8], measure: bool = True
) -> QuantumCircuit:
    # With the controlled functions off, the Hadamard layers around each cancel, so the others
    # meet |0…0⟩ and only multiply it by f(0). That branch is the reference, at no further cost.
    blocks = _blocks(problem, packed_row)
    qubits, ancilla = QuantumRegister(problem.n, "q"), QuantumRegister(1, "ancilla")
    circuit = QuantumCircuit(qubits, ancilla, name="hadamard_test")
    circuit.h(ancilla)
    for place, block in enumerate(blocks):
        _apply_hadamards(circuit, qubits)
        _apply_function(circuit, problem, block, controlled=place % 2 == 0)
    # A closing gate that acts on both branches alike is left out, as the ancilla cannot see it:
    # for odd k the last layer, and for even k the end of CH = RY(π/4) CZ RY(-π/4).
    if problem.k % 2 == 0:
        circuit.ry(-np.pi / 4, qubits)
        circuit.cz(ancilla[0], qubits)
    if problem.space == "general" and np.count_nonzero(blocks[1::2, 0]) % 2:
        circuit.z(ancilla)
    circuit.h(ancilla)
    if measure:
        outcome = ClassicalRegister(1, OUTCOME)
        circuit.add_register(outcome)
        circuit.measure(ancilla, outcome)
    return circuit


def circuit_bytes(problem: Problem) -> int:
    """Roughly the memory of a row's circuit, with the copies that running it makes."""
    return 256 * (problem.width + problem.k + problem.n)


def _one_row(x: ArrayLike, n: int, space: Space) -> tuple[Problem, NDArray[np.uint8]]:
    problem, packed = pack_rows(x, n, space)
    if len(packed) != 1:
        raise ValueError(f"a circuit is built from one row, but x has {len(packed)}: pass X[i]")
    return problem, packed[0]


def _blocks(problem: Problem, packed_row: NDArray[np.uint8]) -> NDArray[np.uint8]:
    require_memory(circuit_bytes(problem), "the circuit", "lower n or k")
    # NumPy unpacks, so that verification shares no code with the core.
    bits = np.unpackbits(packed_row, count=problem.width, bitorder="little")
    return bits.reshape(problem.k, problem.block_width)


def _apply_hadamards(circuit: QuantumCircuit, qubits: QuantumRegister) -> None:
    # Most gates are these, and `_append` is Qiskit's documented way to skip its checks on them.
    for instruction in _hadamard_layer(qubits):
        circuit._append(instruction)


@functools.cache
def _hadamard_layer(qubits: QuantumRegister) -> list[CircuitInstruction]:
    return [CircuitInstruction(HGate(), (qubit,)) for qubit in qubits]


def _apply_function(
    circuit: QuantumCircuit, problem: Problem, block: NDArray[np.uint8], controlled: bool = False
) -> None:
    """Append one function's phase flip; the control is qubit n."""
    if not block.any():
        return
    if problem.space == "general":
        signs = [1.0] * (len(block) * controlled) + (1.0 - 2.0 * block).tolist()
        circuit.append(DiagonalGate(signs), range(problem.n + controlled))
        return
    qubits = [problem.n] * controlled + (problem.n - 1 - np.flatnonzero(block)).tolist()
    if len(qubits) <= 3:
        (circuit.z, circuit.cz, circuit.ccz)[len(qubits) - 1](*qubits)
    else:
        circuit.mcp(np.pi, qubits[:-1], qubits[-1])
