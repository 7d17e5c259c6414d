"""Checking a dataset's labels against its circuits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kforr._arguments import RandomState, as_int, as_seed
from kforr._progress import Progress, track
from kforr.circuits.execution import Executor
from kforr.circuits.report import (
    CONFIDENCE,
    VerificationReport,
    shot_intervals,
    shots_needed,
    tail_probability,
)
from kforr.dataset import Dataset
from kforr.problem import Problem


def verify(
    ds: Dataset,
    *,
    shots: int | None = None,
    backend: Any = None,
    pass_manager: Any = None,
    sample: int | None = None,
    confidence: float = CONFIDENCE,
    random_state: RandomState = None,
    progress: Progress = None,
) -> VerificationReport:
    """Recompute Φ from each row's circuit, without kforr's core, and check the labels.

    A row disagrees only if its whole interval rules its label out, so a Φ that lies on a
    threshold raises no false alarm.

    Parameters
    ----------
    ds : Dataset
    shots : int, optional
        Shots of the Hadamard test a row. None reads amplitudes from the state vector, and then
        checks ``ds.phi`` too; on a backend that cannot give them, it means 1,024 shots.
    backend : BackendV2 or BaseSamplerV2, optional
        By default an ideal Aer simulator. Circuits are transpiled for it. Noise pulls Φ towards
        0 and is not corrected, so on a noisy backend a disagreement may be the backend's.
    pass_manager : PassManager, optional
        Replaces the default transpilation for `backend`.
    sample : int, optional
        Check at most this many rows, picked at random, instead of all.
    confidence : float
        With shots on an ideal backend, a correct dataset passes with at least this probability,
        however many rows are checked.
    random_state : int, RandomState, Generator or None
        Seeds the sample and the shots. A sampler, or a backend that has a seed, keeps its own.
    progress : bool or callable, optional
        True for a bar on the terminal, or a function of (done, total).

    Returns
    -------
    VerificationReport

    Examples
    --------
    >>> rows = [[1, 1, 1, 0, 0, 0, 0, 0, 0], [1, 0, 0, 0, 0, 0, 0, 0, 0]]
    >>> report = verify(Dataset.from_rows(rows, n=3, y=[1, 1]))
    >>> report.ok, report.mismatches
    (False, array([1]))
    """
    if not isinstance(ds, Dataset):
        raise TypeError(
            f"ds must be a Dataset, not {type(ds).__name__}: "
            "make one with kforr.load(path) or kforr.Dataset.from_rows(X, n, y=y)"
        )
    if not len(ds):
        raise ValueError("the dataset has no rows to verify")
    problem = ds.problem
    rng = np.random.default_rng(as_seed(random_state))
    if sample is None or as_int("sample", sample, 1) >= len(ds):
        rows = np.arange(len(ds), dtype=np.int64)
    else:
        rows = np.sort(rng.choice(len(ds), sample, replace=False))
    tail = tail_probability(confidence, len(rows))
    executor = Executor(problem, backend, shots, pass_manager, rng)
    with track(progress, "Verifying") as report:
        phi = executor.estimate_phi(ds.packed[rows], report)

    if executor.shots is None:
        lower, upper = phi - executor.rounding, phi + executor.rounding
        wrong, _ = _judge(problem, ds.y[rows], lower, upper)
        wrong |= ~(np.abs(ds.phi[rows] - phi) <= executor.rounding)
        undecided = np.zeros_like(wrong)
    else:
        lower, upper = shot_intervals(phi, executor.shots, tail)
        wrong, undecided = _judge(problem, ds.y[rows], lower, upper)
    needed = shots_needed(
        problem.positive_threshold, problem.negative_threshold, len(rows), confidence=confidence
    )
    return VerificationReport(
        rows, phi, lower, upper, rows[wrong], rows[undecided], executor.shots, confidence, needed
    )


def _judge(
    problem: Problem, y: NDArray[np.int8], lower: NDArray[np.float64], upper: NDArray[np.float64]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Masks of the labels that their interval rules out, and of those that it leaves open."""
    positive, negative = problem.positive_threshold, problem.negative_threshold
    may_be_positive = upper >= positive
    may_be_negative = (lower <= negative) & (upper >= -negative)
    may_be_outside = (lower < -negative) | ((upper > negative) & (lower < positive))
    allowed = np.select(
        [y == 1, y == -1, y == 0], [may_be_positive, may_be_negative, may_be_outside], False
    )
    # No number of shots parts a Φ on a threshold from label 0, so only the classes are rivals.
    has_rival = (may_be_positive & (y != 1)) | (may_be_negative & (y != -1))
    return ~allowed, allowed & has_rival
