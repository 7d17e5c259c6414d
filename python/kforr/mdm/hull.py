"""The convex class model: a class is the convex hull of its training matrices."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist
from scipy.special import softmax

from kforr._arguments import RandomState, as_int
from kforr.mdm.base import HullClassifier, as_points
from kforr.mdm.solvers import TUNING_STEPS, Solution, Solver
from kforr.mdm.trial import TrialProblem
from kforr.mdm.validation import Floats, Integers, Trials

_DEFAULT_QUBITS = 9
_BATCH_ENTRIES = 1 << 22
_LEAST_GAIN = 1e-9  # relative; less is rounding


@dataclass(frozen=True)
class HullSolution(Solution):
    """A `Solution` for one class, with the diagnostics of each trial's first round.

    Attributes
    ----------
    members : ndarray of shape (n_members,)
        The training trial, by its index in `fit`, that each column of `weights` belongs to.
        Of equal matrices only the first is a member.
    rounds : ndarray of shape (n_trials,)
        The number of problems solved.
    """

    members: NDArray[np.intp]
    rounds: Integers


class NearestConvexHull(HullClassifier):
    """Classify covariance matrices by the nearest convex hull of training matrices.

    The distance from a trial Y to a class with matrices Xᵢ is the least ‖Σ wᵢ log Xᵢ − log Y‖
    with w ≥ 0 and Σw = 1 [1]_. A hull has no use for the size of a `sample_weight`, only for
    whether it is 0.

    A whole class would take too many qubits, so its hull is searched in rounds. The first mixes
    the matrices nearest to the trial. Each later one mixes the best point so far with the
    matrices towards which the distance falls fastest, until that brings no gain.

    Parameters
    ----------
    solver, upper_bound, reps, shots, backend, random_state, tuning_steps, n_jobs
        As in `QAOAMDM`.
    n_vertices : int or None, default=None
        How many points one round mixes. None means the whole class for the exact solver, and
        otherwise as many as fit 9 qubits (four, with the default `upper_bound`) but at least two.
    max_rounds : int, default=10
        With 1, a class is the hull of its `n_vertices` matrices nearest to the trial.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_features_in_ : int
        The number of channels.
    seed_ : int
        The seed drawn from `random_state`.

    References
    ----------
    .. [1] K. Zhao et al., arXiv:1806.05343.

    Examples
    --------
    >>> X = [np.diag(d) for d in ([1, 1], [100, 1], [8, 3], [9, 4])]
    >>> model = NearestConvexHull(random_state=0).fit(X, ["wide", "wide", "near", "near"])
    >>> model.predict([np.diag([10, 1])]).tolist()
    ['wide']
    """

    def __init__(
        self,
        solver: str = "qaoa",
        upper_bound: int = 7,
        reps: int = 3,
        shots: int = 1024,
        backend: Any = None,
        random_state: RandomState = None,
        *,
        n_vertices: int | None = None,
        max_rounds: int = 10,
        tuning_steps: int = TUNING_STEPS,
        n_jobs: int | None = -1,
    ) -> None:
        self.solver = solver
        self.upper_bound = upper_bound
        self.reps = reps
        self.shots = shots
        self.backend = backend
        self.random_state = random_state
        self.n_vertices = n_vertices
        self.max_rounds = max_rounds
        self.tuning_steps = tuning_steps
        self.n_jobs = n_jobs

    def _fit(
        self, trials: Trials, members: list[NDArray[np.intp]], weights: Floats, solver: Solver
    ) -> None:
        points = as_points(trials)
        # A repeated matrix adds nothing to a hull, and would take up a vertex.
        members = [
            rows[np.sort(np.unique(points[rows], return_index=True, axis=0)[1])] for rows in members
        ]
        self._search(solver, members)
        self._vertices, self._members = [points[rows] for rows in members], members

    def _search(self, solver: Solver, members: list[NDArray[np.intp]]) -> "_Search":
        size = max(map(len, members))
        if self.n_vertices is not None:
            size = min(size, as_int("n_vertices", self.n_vertices, 1))
        elif solver.method != "exact":
            size = min(size, 1 + max(1, _DEFAULT_QUBITS // solver.bound.bit_length()))
        solver.check_size(size, "n_vertices")
        return _Search(solver, size, as_int("max_rounds", self.max_rounds, 1))

    def solve(self, X: ArrayLike) -> list[HullSolution]:
        """For each of `classes_`, the nearest point of its hull to each trial.

        `X` has shape (n_trials, n_channels, n_channels), here and in the other methods.
        """
        return self._solve(self._points(X))

    def _solve(self, points: Floats) -> list[HullSolution]:
        search = self._search(self._solver(self.seed_), self._members)
        hulls = zip(self._vertices, self._members, strict=True)
        return [search.run(points, vertices, members) for vertices, members in hulls]

    def _distances(self, X: ArrayLike) -> Floats:
        points = self._points(X)
        # In batches, because a solution has a weight for every pair of trial and training trial.
        size = max(1, _BATCH_ENTRIES // sum(map(len, self._members)))
        batches = (
            self._solve(points[start : start + size]) for start in range(0, len(points), size)
        )
        return np.vstack([np.column_stack([one.distance for one in batch]) for batch in batches])

    def transform(self, X: ArrayLike) -> Floats:
        """The log-Euclidean distances to the hulls, of shape (n_trials, n_classes)."""
        return self._distances(X)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The softmax of the negated squared distances, of shape (n_trials, n_classes)."""
        return np.asarray(softmax(-(self._distances(X) ** 2), axis=1))

    def trial_problem(self, trial: ArrayLike, label: Any) -> TrialProblem:
        """The program, QUBO and circuit of one matrix's first round with the class `label`."""
        point, labels = self._point(trial), list(self.classes_)
        if label not in labels:
            raise ValueError(f"label must be one of {self.classes_.tolist()}, not {label!r}")
        search = self._search(self._solver(self.seed_), self._members)
        vertices = self._vertices[labels.index(label)]
        return TrialProblem(point, vertices[search.first(point[None], vertices)[0]], search.solver)


@dataclass(frozen=True)
class _Search:
    """Simplicial decomposition: a large hull searched through hulls of `size` points."""

    solver: Solver
    size: int
    max_rounds: int

    def first(self, points: Floats, vertices: Floats) -> NDArray[np.intp]:
        return _smallest(cdist(points, vertices, "sqeuclidean"), min(self.size, len(vertices)))

    def run(self, points: Floats, vertices: Floats, members: NDArray[np.intp]) -> HullSolution:
        chosen = self.first(points, vertices)
        first = self.solver.project(points, vertices, chosen)
        weights, distance = np.zeros((len(points), len(vertices))), first.distance
        np.put_along_axis(weights, chosen, first.weights, axis=1)
        rounds = np.ones(len(points), dtype=np.int64)
        active = np.arange(len(points) if 1 < self.size < len(vertices) else 0)
        while active.size and rounds[active[0]] < self.max_rounds:
            mixes = weights[active] @ vertices
            chosen = _smallest((mixes - points[active]) @ vertices.T, self.size - 1)
            with_mix = np.column_stack([len(vertices) + np.arange(active.size), chosen])
            step = self.solver.project(points[active], np.vstack([vertices, mixes]), with_mix)
            rounds[active] += 1
            # A step that keeps all the weight on the mix gains nothing but rounding.
            gains = (step.weights[:, 0] < 1) & (
                step.distance < distance[active] * (1 - _LEAST_GAIN)
            )
            active, shares = active[gains], step.weights[gains]
            weights[active] *= shares[:, :1]
            weights[active[:, None], chosen[gains]] += shares[:, 1:]
            distance[active] = step.distance[gains]
        return HullSolution(weights, distance, first.diagnostics, members, rounds)


def _smallest(scores: Floats, count: int) -> NDArray[np.intp]:
    """The columns of each row's `count` smallest scores, in ascending order of column."""
    return np.sort(scores.argpartition(count - 1)[:, :count])
