"""Running rows' circuits in batches, on Aer or on the user's backend or sampler."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit.circuit import QuantumCircuit
from qiskit.passmanager import BasePassManager
from qiskit.primitives import BaseSamplerV2
from qiskit.providers import BackendV2
from qiskit.transpiler import generate_preset_pass_manager
from qiskit_aer import AerSimulator
from qiskit_aer.library import SaveAmplitudes, SaveProbabilities

from kforr._memory import require_memory
from kforr._progress import Report
from kforr.circuits.construction import (
    OUTCOME,
    build_forrelation,
    build_hadamard_test,
    circuit_bytes,
)
from kforr.circuits.shots import as_shots, phi_from_zeros, sample_zeros
from kforr.problem import Problem

DEFAULT_SHOTS = 1024
_BATCH_ROWS = 100
_BATCH_BYTES = 2**27
_BATCH_AMPLITUDES = 2**22  # keeps progress and Ctrl-C alive when each row is slow
_BYTES_A_SHOT = 128  # simulators and samplers keep every shot, often as a string


class Executor:
    """Estimates Φ from circuits: as an amplitude if `shots` is None, else by Hadamard tests.

    `shots` becomes `DEFAULT_SHOTS` where it was None and the backend cannot give amplitudes.
    """

    def __init__(
        self,
        problem: Problem,
        backend: Any,
        shots: int | None,
        pass_manager: Any,
        rng: np.random.Generator,
    ) -> None:
        if not isinstance(backend, BackendV2 | BaseSamplerV2 | None):
            raise TypeError(
                "backend must be a Qiskit backend (BackendV2) or sampler (BaseSamplerV2), "
                f"such as qiskit_aer.AerSimulator(), not {backend!r}"
            )
        if not isinstance(pass_manager, BasePassManager | None):
            raise TypeError(f"pass_manager must be a Qiskit PassManager, not {pass_manager!r}")
        if backend is None and pass_manager is not None:
            raise ValueError("pass_manager needs a backend to run on: give one, or neither")
        self._problem, self._rng, self._pass_manager = problem, rng, pass_manager
        self._is_default = backend is None
        self._sampler = backend if isinstance(backend, BaseSamplerV2) else None
        self._device: Any = backend
        if backend is None:
            self._device = AerSimulator(method="statevector")
        elif self._sampler is not None:
            self._device = device_of(backend)

        self.shots = as_shots(shots)
        if shots is None and (self._sampler is not None or not _gives_amplitudes(self._device)):
            self.shots = DEFAULT_SHOTS
        self._check_size()
        # Aer builds its target anew each time that it is asked for it.
        target: Any = None if self._device is None else self._device.target
        is_unconstrained = target is not None and target.build_coupling_map() is None
        self._runs_as_is = set(target.operation_names) if is_unconstrained else set()
        self._transpiler: Any = None

    @property
    def rounding(self) -> float:
        """How far rounding may move an amplitude."""
        is_single = getattr(self._device.options, "precision", None) == "single"
        gates = self._problem.width + self._problem.n * (self._problem.k + 1)
        return max(1e-10, 2 * gates * float(np.finfo("f4" if is_single else "f8").eps))

    def estimate_phi(
        self, packed: NDArray[np.uint8], report: Report = lambda done, total: None
    ) -> NDArray[np.float64]:
        phi = np.empty(len(packed))
        step = self._batch_rows()
        report(0, len(packed))
        for start in range(0, len(packed), step):
            rows = packed[start : start + step]
            phi[start : start + step] = (
                self._amplitudes(rows)
                if self.shots is None
                else phi_from_zeros(self._count_zeros(rows, self.shots), self.shots)
            )
            report(start + len(rows), len(packed))
        return phi

    def _check_size(self) -> None:
        qubits = self._problem.n + (self.shots is not None)
        if self._is_default:
            require_memory(16 << qubits, f"Aer's state of {qubits} qubits", "lower n")
        else:
            require_memory(self._shot_bytes(), f"{self.shots} shots of one row", "lower shots")
        available = getattr(self._device, "num_qubits", None)
        if available is not None and available < qubits:
            raise ValueError(
                f"the circuits for n={self._problem.n} need {qubits} qubits, but "
                f"{self._device.name} has {available}: lower n or use a larger backend"
            )

    def _shot_bytes(self) -> int:
        return 0 if self._is_default else _BYTES_A_SHOT * (self.shots or 0)

    def _batch_rows(self) -> int:
        limits = [
            getattr(self._device, "max_circuits", None) or _BATCH_ROWS,
            _BATCH_BYTES // (circuit_bytes(self._problem) + self._shot_bytes()),
        ]
        if isinstance(self._device, AerSimulator):
            limits.append(_BATCH_AMPLITUDES >> self._problem.n)
        return max(1, min(_BATCH_ROWS, *limits))

    def _amplitudes(self, rows: NDArray[np.uint8]) -> NDArray[np.float64]:
        circuits = [self._compile(build_forrelation(self._problem, row)) for row in rows]
        for circuit in circuits:
            circuit.append(SaveAmplitudes(circuit.num_qubits, [0], label="saved"), circuit.qubits)
        return self._first_saved(circuits)

    def _count_zeros(self, rows: NDArray[np.uint8], shots: int) -> NDArray[np.int64]:
        circuits = [
            self._compile(build_hadamard_test(self._problem, row, measure=not self._is_default))
            for row in rows
        ]
        if self._is_default:
            # The same law as Aer's own sampling, at a cost that does not grow with the shots.
            for circuit in circuits:
                circuit.append(SaveProbabilities(1, label="saved"), [self._problem.n])
            return sample_zeros(2 * self._first_saved(circuits) - 1, shots, self._rng)
        if self._sampler is not None:
            results = self._sampler.run(circuits, shots=shots).result()
            counts = [result.data[OUTCOME].get_counts() for result in results]
        else:
            result = self._run(circuits, shots)
            counts = [result.get_counts(index) for index in range(len(circuits))]
        for count in counts:
            if (total := sum(count.values())) != shots:
                raise ValueError(
                    f"the backend returned {total} shots of the {shots} asked for: "
                    "choose a number of shots that it runs exactly"
                )
        return np.array([count.get("0", 0) for count in counts], dtype=np.int64)

    def _first_saved(self, circuits: list[QuantumCircuit]) -> NDArray[np.float64]:
        result = self._run(circuits, shots=1)
        return np.array([result.data(index)["saved"][0].real for index in range(len(circuits))])

    def _run(self, circuits: list[QuantumCircuit], shots: int) -> Any:
        options = {"shots": shots}
        # A device has no such option, and a simulator that was given a seed keeps it.
        if getattr(self._device.options, "seed_simulator", "absent") is None:
            options["seed_simulator"] = int(self._rng.integers(2**31))
        result = self._device.run(circuits, **options).result()
        if not result.success:
            raise RuntimeError(f"{self._device.name} could not run the circuits: {result.status}")
        return result

    def _compile(self, circuit: QuantumCircuit) -> QuantumCircuit:
        if self._pass_manager is not None:
            return self._pass_manager.run(circuit)
        if self._device is None or circuit.count_ops().keys() <= self._runs_as_is:
            return circuit
        if self._transpiler is None:
            # Fewer gates mean less noise. For amplitudes, optimising would only add rounding.
            level = 0 if self.shots is None or self._is_default else 2
            self._transpiler = generate_preset_pass_manager(level, self._device, seed_transpiler=0)
        return self._transpiler.run(circuit)


def device_of(sampler: BaseSamplerV2) -> Any:
    """The backend to transpile for, or None if the sampler shows none and so takes any gate."""
    # A property in Qiskit, a method in IBM's runtime, and only a private attribute in Aer.
    device = getattr(sampler, "backend", None) or getattr(sampler, "_backend", None)
    device = device() if callable(device) else device
    return device if isinstance(device, BackendV2) else None


def _gives_amplitudes(device: Any) -> bool:
    if not isinstance(device, AerSimulator):
        return False
    noise = device.options.noise_model
    return (
        device.options.method in ("automatic", "statevector")
        and (noise is None or noise.is_ideal())
        and device.coupling_map is None
    )
