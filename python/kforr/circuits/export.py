"""Circuits as OpenQASM 3."""

from qiskit import qasm3, transpile
from qiskit.circuit import QuantumCircuit

# The gates of OpenQASM's stdgates.inc that kforr's circuits come down to.
_STANDARD_GATES = ["h", "z", "p", "ry", "rz", "cx", "cz", "cp", "ccx"]


def to_qasm(circuit: QuantumCircuit) -> str:
    """Write one of kforr's circuits as an OpenQASM 3 program of standard gates.

    Use it in place of ``qiskit.qasm3.dumps``, which refuses the general space's diagonal gates
    and leaves out the global phase, and with it the sign of Φ.

    Examples
    --------
    >>> from kforr.circuits import forrelation_circuit
    >>> to_qasm(forrelation_circuit([1, 1], n=2)).splitlines()[2:6]
    ['qubit[2] q;', 'h q[0];', 'h q[1];', 'cz q[1], q[0];']
    """
    if not isinstance(circuit, QuantumCircuit):
        raise TypeError(f"circuit must be a QuantumCircuit, not {type(circuit).__name__}")
    standard = transpile(
        circuit, basis_gates=_STANDARD_GATES, optimization_level=0, qubits_initially_zero=False
    )
    # Qiskit would otherwise round an angle that is near a fraction of π.
    program: str = qasm3.dumps(standard, disable_constants=True)
    return program + (f"gphase({standard.global_phase});\n" if standard.global_phase else "")
