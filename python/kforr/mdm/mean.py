"""Means of positive definite matrices: pyRiemann's, or by QAOA one entry at a time."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pyriemann.geometry.base import expm
from pyriemann.geometry.mean import gmean, mean_functions

from kforr._arguments import RandomState, as_float, as_seed, one_of
from kforr.mdm.programs import Programs
from kforr.mdm.solvers import TUNING_STEPS, Solver
from kforr.mdm.validation import Floats, Trials, as_trials, as_weights

_TOLERANCE = 1e-6
_KEPT_STEPS = 0.6  # the mean is within half a step of the best grid point
_MAX_MISSES = 20  # in a row, for one entry
_MAX_RECURSIVE = 4


def qaoa_mean(
    X: ArrayLike,
    *,
    metric: str = "logeuclid",
    sample_weight: ArrayLike | None = None,
    tol: float = _TOLERANCE,
    upper_bound: int = 7,
    reps: int = 3,
    shots: int = 1024,
    tuning_steps: int = TUNING_STEPS,
    backend: Any = None,
    random_state: RandomState = None,
    n_jobs: int | None = -1,
) -> Floats:
    """The mean of symmetric positive definite matrices, found by QAOA.

    The mean minimises Σ wᵢ‖M − Xᵢ‖², on the matrices or on their logarithms. That separates by
    entry: QAOA picks each from a grid over the data's range, which then narrows round the pick.
    Both means have closed forms, so this is for studying QAOA and is no faster way to them.

    Parameters
    ----------
    X : array-like of shape (n_matrices, n_channels, n_channels)
    metric : {"logeuclid", "euclid"}, default="logeuclid"
    sample_weight : array-like of shape (n_matrices,), optional
    tol : float, default=1e-6
        A bound on the relative error, below 1. It holds for the smallest eigenvalue too,
        as far as double precision goes.
    upper_bound : int, default=7
        The steps of each round's grid, at least 2, on ``upper_bound.bit_length()`` qubits.
    reps, shots, tuning_steps, backend, random_state, n_jobs
        As in `QAOAMDM`.

    Returns
    -------
    ndarray of shape (n_channels, n_channels)
        Symmetric and positive definite.

    Examples
    --------
    >>> qaoa_mean([np.diag([1, 2]), np.diag([9, 8])], random_state=0).round(4)
    array([[3., 0.],
           [0., 4.]])
    """
    if not 0 < as_float("tol", tol) < 1:
        raise ValueError(f"tol must be between 0 and 1, not {tol}")
    seed = as_seed(random_state)
    solver = Solver.checked("qaoa", upper_bound, reps, shots, tuning_steps, backend, seed, n_jobs)
    trials = as_trials(X)
    weights = as_weights(sample_weight, len(trials.matrices))
    return refine_mean(trials[weights > 0], weights[weights > 0], metric, solver, tol)


def refine_mean(
    trials: Trials, weights: Floats, metric: Any, solver: Solver, tol: float = _TOLERANCE
) -> Floats:
    logarithmic = one_of("the metric of a QAOA mean", metric, ("logeuclid", "euclid")) != "euclid"
    if solver.bound < 2:
        raise ValueError("upper_bound must be at least 2 for a mean, or its range cannot narrow")
    solver.qaoa.check_size(solver.bound.bit_length(), "lower upper_bound")
    weights = weights / weights.sum()
    matrices = trials.logarithms() if logarithmic else trials.matrices
    channels = matrices.shape[1]
    # An error matrix has a norm of at most `channels` times its largest entry. The Euclidean mean
    # has no eigenvalue below the mean of the smallest ones, so it stays positive definite.
    precision = tol / channels * (0.5 if logarithmic else weights @ trials.eigenvalues[:, 0])
    rows, columns = np.triu_indices(channels)
    mean = np.empty((channels, channels))
    entries = _refine(matrices[:, rows, columns], weights, precision, solver)
    mean[rows, columns] = mean[columns, rows] = entries
    if logarithmic:
        mean = expm(mean)
    return np.asarray(mean / 2 + mean.T / 2)


def _refine(values: Floats, weights: Floats, precision: float, solver: Solver) -> Floats:
    """For each column of `values`, the x that minimises Σ w·(x − value)²."""
    low, high = values.min(axis=0), values.max(axis=0)
    goal = np.maximum(precision, 32 * np.spacing(np.maximum(-low, high)))
    misses = np.zeros(len(low), dtype=np.int64)
    for turn in itertools.count():
        (active,) = np.nonzero(high - low > 2 * goal)
        if not active.size:
            break
        step = (high - low)[active] / solver.bound
        # With x = low + step·z, the objective is step²·(z² + 2·slope·z) and a constant.
        slope = weights @ (low[active] - values[:, active]) / step
        programs = Programs(np.ones((active.size, 1, 1)), 2 * slope[:, None], solver.bound)
        qaoa = replace(solver.qaoa, seed=(solver.qaoa.seed + turn) % 2**64)
        picks = qaoa.minimise(programs)[0][:, 0]
        # A pick that the objective still falls away from would lose the mean: sample again.
        kept = np.abs(np.clip(slope, -solver.bound, 0) + picks) <= _KEPT_STEPS
        misses[active] = np.where(kept, 0, misses[active] + 1)
        if misses.max() > _MAX_MISSES:
            raise RuntimeError("QAOA keeps missing the best grid point: raise shots or reps")
        narrowed, step = active[kept], step[kept]
        centre = low[narrowed] + step * picks[kept]
        low[narrowed], high[narrowed] = centre - _KEPT_STEPS * step, centre + _KEPT_STEPS * step
    return np.asarray(low / 2 + high / 2)


def classical_mean(trials: Trials, weights: Floats, metric: str | Callable[..., Floats]) -> Floats:
    if not callable(metric):
        one_of("metric", metric, mean_functions)
    if metric in ("power", "poweuclid"):
        raise ValueError(
            f"the {metric} mean needs an exponent: pass a function as metric, such as "
            f"functools.partial(pyriemann.geometry.mean.mean_{metric}, p=0.5)"
        )
    if metric in ("alm", "bmp") and len(weights) > _MAX_RECURSIVE:
        raise ValueError(
            f"the time of the {metric} mean grows factorially, so it takes {_MAX_RECURSIVE} trials "
            f'a class and not {len(weights)}: use metric="riemann"'
        )
    if metric in ("alm", "bmp", "cheap", "thompson") and np.ptp(weights):
        raise ValueError(f'the {metric} mean does not follow sample_weight: use metric="riemann"')
    # Some iterative means stop at an absolute tolerance, which assumes entries near 1.
    scale = np.exp(np.average(np.log(trials.eigenvalues).mean(axis=1), weights=weights))
    try:
        mean = gmean(trials.matrices / scale, metric=metric, sample_weight=weights)
    except ValueError as error:
        raise ValueError(
            f"pyRiemann's {metric} mean failed on matrices that are positive definite: "
            'use another metric, such as "riemann"'
        ) from error
    return np.asarray(scale * mean)
