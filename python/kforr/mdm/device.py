"""The Qiskit side: programs and circuits to hand out, and QAOA on a backend or sampler.

qiskit-optimization is used here and nowhere else.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import QuantumCircuit
from qiskit.circuit.library import qaoa_ansatz
from qiskit.primitives import BackendSamplerV2, BaseSamplerV2
from qiskit.providers import BackendV2
from qiskit.transpiler import PassManager, generate_preset_pass_manager
from qiskit_optimization import QuadraticProgram, minimum_eigensolvers
from qiskit_optimization.optimizers import COBYLA, OptimizerResult
from scipy.special import logsumexp

from kforr import _core
from kforr.circuits.execution import device_of
from kforr.mdm.programs import Programs
from kforr.mdm.qaoa import QAOA, SHARPNESS
from kforr.mdm.validation import Floats

_MAX_QUBITS = 62  # a sample is held in one integer
_FIRST_STEP = 0.15


def integer_program(gram: Floats, bound: int) -> QuadraticProgram:
    program = QuadraticProgram("nearest mix")
    program.integer_var_list(len(gram), 0, bound, name="z")
    program.minimize(quadratic=gram / bound**2)
    program.linear_constraint(np.ones(len(gram)), "==", bound, name="simplex")
    return program


def binary_program(qubo: Floats) -> QuadraticProgram:
    program = QuadraticProgram("qubo")
    program.binary_var_list(len(qubo), name="x")
    program.minimize(linear=np.diag(qubo), quadratic=qubo - np.diag(np.diag(qubo)))
    return program


def circuit(qubo: Floats, angles: Floats) -> QuantumCircuit:
    operator, _ = binary_program(qubo).to_ising()
    return qaoa_ansatz(operator, len(angles) // 2).assign_parameters(_betas_first(angles))


def _betas_first(angles: Floats) -> Floats:
    """Qiskit sorts parameters by name."""
    return np.concatenate([angles[1::2], angles[::2]])


def qubit_limit(backend: Any) -> int:
    if not isinstance(backend, BackendV2 | BaseSamplerV2):
        raise TypeError(
            "backend must be a Qiskit BackendV2, such as qiskit_aer.AerSimulator(), "
            f"or a BaseSamplerV2, not {backend!r}"
        )
    qubits = getattr(_device(backend), "num_qubits", None)
    return min(qubits or _core.QAOA_MAX_QUBITS, _MAX_QUBITS)


def _device(backend: Any) -> Any:
    return backend if isinstance(backend, BackendV2) else device_of(backend)


class _Session(BaseSamplerV2):  # type: ignore[misc]
    """Runs one trial's circuit on the user's backend, and keeps the latest samples.

    It transpiles too: given a pass manager, qiskit-optimization moves the cost to the physical
    qubits but leaves the measured bits in place, so their energies come out wrong.
    """

    def __init__(self, qaoa: QAOA, transpiler: Any) -> None:
        self._qaoa, self._transpiler = qaoa, transpiler
        self._seeds = np.random.default_rng(qaoa.seed)
        self._compiled: QuantumCircuit | None = None
        self.samples = np.empty(0, dtype=np.int64)

    def run(self, pubs: Iterable[Any], *, shots: int | None = None) -> Any:
        ((ansatz, values),) = pubs
        if self._compiled is None:
            self._compiled = self._transpiler.run(ansatz)
        bound = self._compiled.assign_parameters(
            dict(zip(ansatz.parameters, values, strict=True)), strict=False
        )
        job = self._sampler().run([bound], shots=shots or self._qaoa.shots)
        counts = job.result()[0].join_data().get_int_counts()
        self.samples = np.repeat(list(counts), list(counts.values()))
        return job

    def _sampler(self) -> Any:
        backend = self._qaoa.backend
        if isinstance(backend, BaseSamplerV2):
            return backend
        # A device has no seed, and a simulator that was given one keeps it.
        seed = getattr(backend.options, "seed_simulator", None)
        if seed is None and hasattr(backend.options, "seed_simulator"):
            seed = int(self._seeds.integers(2**31))
        return BackendSamplerV2(backend=backend, options={"seed_simulator": seed})


def solve(programs: Programs, qaoa: QAOA, attempts: list[int]) -> dict[str, NDArray[Any]]:
    """The same arrays as `_core.qaoa_solve` returns."""
    device = _device(qaoa.backend)
    # A sampler that shows no device gets plain gates, which every simulator takes.
    gates = ["h", "rx", "rz", "cx"] if device is None else None
    transpiler = generate_preset_pass_manager(1, device, basis_gates=gates, seed_transpiler=0)
    outcomes = [
        _solve_one(programs, qubo, qaoa, attempts, _Session(qaoa, transpiler))
        for qubo in programs.qubos()
    ]
    return {field: np.array([outcome[field] for outcome in outcomes]) for field in outcomes[0]}


def _solve_one(
    programs: Programs, qubo: Floats, qaoa: QAOA, attempts: list[int], session: _Session
) -> dict[str, Any]:
    def costs() -> Floats:
        """Of the latest samples, and infinite for the infeasible ones."""
        bits = programs.bits(session.samples)
        feasible = programs.integers(session.samples).sum(axis=1) <= programs.bound
        return np.where(feasible, np.einsum("si,si->s", bits @ qubo, bits), np.inf)

    def objective(_: Any) -> float:
        # Qiskit passes energies alone, which do not show what is feasible.
        capped = np.minimum(costs(), np.abs(qubo).sum())
        return float(np.log(len(capped)) - logsumexp(-SHARPNESS * capped))

    operator, _ = binary_program(qubo).to_ising()
    start = _betas_first(qaoa.start())
    # COBYLA spends its first evaluations on a simplex round the start.
    cobyla = COBYLA(maxiter=len(start) + 1 + qaoa.tuning_steps, rhobeg=_FIRST_STEP)
    result = minimum_eigensolvers.QAOA(
        session,
        cobyla if qaoa.tuning_steps else _keep_start,
        reps=qaoa.reps,
        initial_point=start,
        aggregation=objective,
        pass_manager=PassManager(),
    ).compute_minimum_eigenvalue(operator)
    # Its last run was the first attempt with the tuned angles.
    shots = len(session.samples)
    for more in attempts[1:]:
        if np.isfinite(costs()).any():
            break
        session.run([(result.optimal_circuit, result.optimal_point)], shots=more)
        shots += len(session.samples)
    final = costs()
    best, feasible_shots = final.argmin(), np.isfinite(final).sum()
    integers = programs.integers(session.samples)
    betas, gammas = np.split(np.asarray(result.optimal_point), 2)
    return {
        "answer": session.samples[best] if feasible_shots else -1,
        "shots": shots,
        "feasible_shots": feasible_shots,
        "probability": (integers == integers[best]).all(axis=1).sum() / shots,
        "angles": np.column_stack([gammas, betas]),
    }


def _keep_start(fun: Any, x0: Floats, jac: Any = None, bounds: Any = None) -> OptimizerResult:
    result = OptimizerResult()
    result.x, result.fun, result.nfev = x0, fun(x0), 1
    return result
