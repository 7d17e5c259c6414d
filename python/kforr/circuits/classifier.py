"""The classifier that runs the Forrelation circuit itself."""

import zlib
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from kforr._arguments import RandomState, as_seed
from kforr._optional import needs_extra
from kforr.circuits.shots import as_shots, phi_from_zeros, sample_zeros
from kforr.encoding import pack_rows
from kforr.evaluation import evaluate_packed
from kforr.problem import Problem, Space

_SIMULATED_ESTIMATES = 2**16


class ForrelationClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classify a row by comparing its circuit's Φ with a learned cut.

    It knows the circuit, so it is the ceiling for classifiers that have to learn from the rows.
    With shots, Φ is estimated as 2·P(0) - 1 from the Hadamard test.

    Parameters
    ----------
    n : int
        The number of input bits of each function.
    space : {"policy", "general"}
    shots : int, optional
        Shots a row. None means exact values, or 1,024 shots on a backend that cannot give them.
    backend : BackendV2 or BaseSamplerV2, optional
        Where the circuits run. By default Φ comes from kforr's core and shots are drawn from the
        binomial law of an ideal device, which needs no Qiskit.
    pass_manager : PassManager, optional
        Replaces the default transpilation for `backend`.
    random_state : int, RandomState, Generator or None
        Seeds the shots, unless `backend` is a sampler, which has its own seed. A fitted
        classifier gives the same answer for the same `X`, and fresh shots for any other.
    n_jobs : int or None
        Threads of the core.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
    positive_class_
        The one of `classes_` that lies above the cut.
    threshold_ : float
        The cut on Φ with the best expected accuracy on the training rows.
    shots_ : int or None
        The shots used a row; None if Φ is exact.

    Examples
    --------
    >>> import kforr
    >>> train, test = kforr.generate(4, 11, 200, positive_threshold=0.5, random_state=0).split()
    >>> ForrelationClassifier(4).fit(train.X, train.y).score(test.X, test.y)
    1.0
    """

    def __init__(
        self,
        n: int,
        *,
        space: Space = "policy",
        shots: int | None = None,
        backend: Any = None,
        pass_manager: Any = None,
        random_state: RandomState = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n = n
        self.space = space
        self.shots = shots
        self.backend = backend
        self.pass_manager = pass_manager
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the cut from encoded rows, shape (n_rows, width), and labels of two classes."""
        rows, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) != 2:
            raise ValueError(
                f"y must hold two classes, but holds {len(classes)}: give rows of both classes, "
                "and leave out those outside the promise (label 0)"
            )
        problem, packed = pack_rows(rows, self.n, self.space, n_jobs=self.n_jobs)
        self._seed = as_seed(self.random_state)
        rng = np.random.default_rng(self._seed)
        phi, shots = self._evaluate(problem, packed, rng)
        if shots is not None:
            if self.backend is not None:
                for code in range(2):
                    phi[codes == code] = _without_shot_variance(phi[codes == code], shots)
            # One estimate a row would leave the cut to the luck of a few rows in the tails.
            repeats = -(-_SIMULATED_ESTIMATES // len(phi))
            phi = phi_from_zeros(sample_zeros(np.tile(phi, repeats), shots, rng), shots)
            codes = np.tile(codes, repeats)
        above = int(phi[codes == 1].mean() >= phi[codes == 0].mean())
        self.threshold_ = _best_cut(phi, codes == above)
        self.classes_, self.positive_class_, self.shots_ = classes, classes[above], shots
        return self

    def estimate_phi(self, X: ArrayLike) -> NDArray[np.float64]:
        """Φ of each row as the classifier measures it, shape (n_rows,)."""
        check_is_fitted(self, "threshold_")
        rows = validate_data(self, X, reset=False)
        problem, packed = pack_rows(rows, self.n, self.space, n_jobs=self.n_jobs)
        # With the seed alone, rows predicted one at a time would all share one shot error.
        rng = np.random.default_rng([self._seed, zlib.crc32(packed.data)])
        phi, shots = self._evaluate(problem, packed, rng)
        if self.backend is None and shots is not None:
            return phi_from_zeros(sample_zeros(phi, shots, rng), shots)
        return phi

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """The distance of Φ from the cut, shape (n_rows,); positive stands for ``classes_[1]``."""
        margin = self.estimate_phi(X) - self.threshold_
        return margin if self.positive_class_ == self.classes_[1] else -margin

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of each row, shape (n_rows,)."""
        is_second = self.decision_function(X) > 0
        return np.where(is_second, self.classes_[1:], self.classes_[:1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.non_deterministic = self.shots is not None or self.backend is not None
        return tags

    def _evaluate(
        self, problem: Problem, packed: NDArray[np.uint8], rng: np.random.Generator
    ) -> tuple[NDArray[np.float64], int | None]:
        """The best available Φ (the core's, or else the backend's), and the shots a row."""
        if self.backend is None:
            if self.pass_manager is not None:
                raise ValueError("pass_manager needs a backend to run on: give one, or neither")
            return evaluate_packed(problem, packed, self.n_jobs)[0], as_shots(self.shots)
        with needs_extra("quantum"):
            from kforr.circuits.execution import Executor

        executor = Executor(problem, self.backend, self.shots, self.pass_manager, rng)
        return executor.estimate_phi(packed), executor.shots


def _without_shot_variance(estimates: NDArray[np.float64], shots: int) -> NDArray[np.float64]:
    """Shrink estimates to their mean, so that drawing shots again does not count noise twice."""
    mean, variance = float(estimates.mean()), float(estimates.var())
    from_shots = float(np.mean(1 - estimates**2)) / max(1, shots - 1)
    kept: float = (1 - from_shots / variance) ** 0.5 if variance > from_shots else 0
    return mean + kept * (estimates - mean)


def _best_cut(phi: NDArray[np.float64], belongs_above: NDArray[np.bool_]) -> float:
    """The middle of the widest gap between values among those that misplace the fewest rows."""
    # Equal values of Φ differ by rounding, and a cut between them would be noise.
    values, places = np.unique(phi.round(11), return_inverse=True)
    if len(values) == 1:
        return float(values[0] + (-2 if belongs_above.mean() > 0.5 else 2))
    extra_errors = np.bincount(places, weights=np.where(belongs_above, 1, -1)).cumsum()[:-1]
    best = np.where(extra_errors == extra_errors.min(), np.diff(values), 0).argmax()
    return float(values[best : best + 2].mean())
