"""The statistics of the Hadamard test, whose ancilla reads 0 with probability (1 + Φ)/2."""

import numpy as np
from numpy.typing import NDArray

from kforr._arguments import as_int

MAX_SHOTS = 10**12


def as_shots(shots: int | None) -> int | None:
    return None if shots is None else as_int("shots", shots, 1, MAX_SHOTS)


def sample_zeros(
    phi: NDArray[np.float64], shots: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """How often an ideal device reads 0 for each Φ."""
    return rng.binomial(shots, np.clip((1 + phi) / 2, 0, 1))


def phi_from_zeros(zeros: NDArray[np.int64], shots: int) -> NDArray[np.float64]:
    return np.asarray(2 * zeros / shots - 1, dtype=np.float64)
