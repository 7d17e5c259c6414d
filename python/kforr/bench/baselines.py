"""The built-in models, by name."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted, validate_data

from kforr._arguments import one_of
from kforr.bench.features import count_features
from kforr.bench.svm import CompositeKernelSVC, TunedRBFSVC
from kforr.circuits.classifier import ForrelationClassifier
from kforr.circuits.kernel import fidelity_kernel
from kforr.problem import Problem, Space


class FidelityKernelSVC(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """An SVM on `kforr.circuits.fidelity_kernel`, the overlap of two rows' circuit states.

    Parameters
    ----------
    n : int
    space : {"policy", "general"}
    C : float
    n_jobs : int or None

    Examples
    --------
    >>> import kforr
    >>> ds = kforr.generate(5, 9, 200, positive_threshold=0.6, random_state=0)
    >>> FidelityKernelSVC(5).fit(ds.X[:150], ds.y[:150]).score(ds.X[150:], ds.y[150:]) > 0.9
    True
    """

    def __init__(
        self, n: int, *, space: Space = "policy", C: float = 10.0, n_jobs: int | None = -1
    ) -> None:
        self.n = n
        self.space = space
        self.C = C
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train on encoded rows, shape (n_rows, width)."""
        self.rows_, labels = validate_data(self, X, y, copy=True)
        self.svc_ = SVC(kernel="precomputed", C=self.C).fit(self._kernel(self.rows_, None), labels)
        self.classes_, self.n_qubits_ = self.svc_.classes_, self.n
        return self

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Signed margins, as `sklearn.svm.SVC` gives them."""
        overlaps = self._overlaps(X)
        return np.asarray(self.svc_.decision_function(overlaps))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class of each row, shape (n_rows,)."""
        overlaps = self._overlaps(X)
        return np.asarray(self.svc_.predict(overlaps))

    def _overlaps(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self._kernel(validate_data(self, X, reset=False), self.rows_)

    def _kernel(self, X: ArrayLike, Y: ArrayLike | None) -> NDArray[np.float64]:
        return fidelity_kernel(X, Y, n=self.n, space=self.space, n_jobs=self.n_jobs)


def _trees_on_counts(problem: Problem) -> Any:
    counts = FunctionTransformer(count_features, kw_args={"n": problem.n, "space": problem.space})
    return make_pipeline(counts, HistGradientBoostingClassifier())


def _qaoa_mdm(problem: Problem) -> Any:
    from kforr.mdm import QAOAMDM, ForrelationCovariances

    matrices = ForrelationCovariances(problem.n, space=problem.space)
    return make_pipeline(matrices, QAOAMDM(n_jobs=1))


# One thread each: `evaluate` spreads the runs over the cores.
_BUILDERS: dict[str, Callable[[Problem], Any]] = {
    "logistic": lambda _: make_pipeline(StandardScaler(), LogisticRegression(max_iter=300)),
    "rbf-svm": lambda _: TunedRBFSVC(n_jobs=1),
    "composite-svm": lambda _: CompositeKernelSVC(n_jobs=1),
    "mlp": lambda _: make_pipeline(StandardScaler(), MLPClassifier((128, 64), early_stopping=True)),
    "boosted-trees": lambda _: HistGradientBoostingClassifier(),
    "trees-on-counts": _trees_on_counts,
    "qaoa-mdm": _qaoa_mdm,
    "fidelity-svm": lambda problem: FidelityKernelSVC(problem.n, space=problem.space, n_jobs=1),
    "forrelation": lambda problem: ForrelationClassifier(problem.n, space=problem.space, n_jobs=1),
}
BASELINES = tuple(_BUILDERS)


def baseline(name: str, problem: Problem) -> Any:
    """Build one of the `BASELINES`, unfitted, for the rows of `problem`.

    Examples
    --------
    >>> baseline("fidelity-svm", Problem(6, 21))
    FidelityKernelSVC(n=6, n_jobs=1)
    """
    return _BUILDERS[one_of("a model's name", name, BASELINES)](problem)
