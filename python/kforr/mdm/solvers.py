"""The point of a convex hull that is nearest to a trial, by three solvers."""

import itertools
import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from kforr._arguments import as_int, as_threads, one_of
from kforr.mdm.programs import Programs, SimplexPrograms
from kforr.mdm.qaoa import MAX_REPS, MAX_SHOTS, QAOA, Diagnostics
from kforr.mdm.validation import Floats, Integers

Method = Literal["qaoa", "exact", "exhaustive"]
METHODS: tuple[Method, ...] = ("qaoa", "exact", "exhaustive")
MAX_UPPER_BOUND = 2**20
MAX_GRID_ENTRIES = 20_000_000
TUNING_STEPS = 30
_BATCH_ENTRIES = 1 << 20


@dataclass(frozen=True)
class Solution:
    """For each trial, the mix of vertices found nearest to it.

    Attributes
    ----------
    weights : ndarray of shape (n_trials, n_vertices)
        Not negative, and summing to 1.
    distance : ndarray of shape (n_trials,)
        The log-Euclidean distance from the trial to that mix.
    diagnostics : Diagnostics or None
        None unless QAOA ran.
    """

    weights: Floats
    distance: Floats
    diagnostics: Diagnostics | None


@dataclass(frozen=True)
class Solver:
    """A method with its validated settings."""

    method: Method
    bound: int
    qaoa: QAOA

    @classmethod
    def checked(
        cls,
        solver: str,
        upper_bound: int,
        reps: int,
        shots: int,
        tuning_steps: int,
        backend: Any,
        seed: int,
        n_jobs: int | None,
    ) -> "Solver":
        qaoa = QAOA(
            as_int("reps", reps, 1, MAX_REPS),
            as_int("shots", shots, 1, MAX_SHOTS),
            as_int("tuning_steps", tuning_steps, 0, 10**6),
            backend,
            seed,
            as_threads(n_jobs),
        )
        bound = as_int("upper_bound", upper_bound, 1, MAX_UPPER_BOUND)
        return cls(one_of("solver", solver, METHODS), bound, qaoa)

    def check_size(self, n_vertices: int, what: str) -> None:
        """Refuse a hull that is too large; `what` names the user's way to set its size."""
        way_out = (
            f'lower upper_bound ({self.bound}) or {what} ({n_vertices}), or use solver="exact"'
        )
        if self.method == "qaoa":
            self.qaoa.check_size((n_vertices - 1) * self.bound.bit_length(), way_out)
        elif self.method == "exhaustive":
            limit = MAX_GRID_ENTRIES // n_vertices
            if math.comb(self.bound + n_vertices - 1, self.bound) > limit:
                raise ValueError(f"the grid would have more than {limit:,} points: {way_out}")

    def project(self, points: Floats, vertices: Floats, chosen: NDArray[np.intp]) -> Solution:
        """Project each row of `points` on the hull of the vertices in its row of `chosen`."""
        weights, distance, diagnostics = np.ones(chosen.shape), np.empty(len(points)), []
        n_vertices = chosen.shape[1]
        grid = _grid(n_vertices - 1, self.bound) if self.method == "exhaustive" else None
        # A batch has work for every thread, however large the matrices are.
        size = max(self.qaoa.threads, _BATCH_ENTRIES // (n_vertices * points.shape[1]))
        for start in range(0, len(points), size):
            batch = slice(start, start + size)
            offsets = vertices[chosen[batch]] - points[batch, None]
            if n_vertices > 1 and self.method == "exact":
                weights[batch] = [_least_norm_weights(trial) for trial in offsets]
            elif n_vertices > 1:
                programs = SimplexPrograms.from_offsets(offsets, self.bound)
                if grid is None:
                    integers, report = self.qaoa.minimise(programs)
                    diagnostics.append(report)
                else:
                    integers = _search(programs, grid)
                weights[batch] = programs.weights(integers)
            distance[batch] = np.linalg.norm(weights[batch, None] @ offsets, axis=2)[:, 0]
        return Solution(
            weights, distance, Diagnostics.concatenate(diagnostics) if diagnostics else None
        )


def _least_norm_weights(offsets: Floats) -> Floats:
    # Any u ≥ 0 is t·w with w on the simplex, and |offsetsᵀu|² + (Σu − 1)² is least at the best w.
    scale = np.linalg.norm(offsets, axis=1).max() or 1.0
    system = np.vstack([offsets.T / scale, np.ones(len(offsets))])
    target = np.zeros(len(system))
    target[-1] = 1
    solution, _ = nnls(system, target, maxiter=100 * len(offsets))
    return np.asarray(solution / solution.sum())


def _grid(n_integers: int, bound: int) -> Floats:
    """Every row of integers that sum to at most `bound`, as the gaps between bars among stars."""
    bars = itertools.combinations(range(bound + n_integers), n_integers)
    places = np.fromiter(itertools.chain.from_iterable(bars), np.float64)
    return np.diff(places.reshape(-1, max(n_integers, 1)), axis=1, prepend=-1) - 1


def _search(programs: Programs, grid: Floats) -> Integers:
    best = [
        np.einsum("gi,gi->g", grid @ quadratic + linear, grid).argmin()
        for quadratic, linear in zip(programs.quadratic, programs.linear, strict=True)
    ]
    return np.asarray(grid[best], dtype=np.int64)
