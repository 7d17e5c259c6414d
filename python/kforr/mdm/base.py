"""What the two classifiers share as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from kforr._arguments import RandomState, as_seed
from kforr.mdm.solvers import Solver
from kforr.mdm.validation import (
    Floats,
    Trials,
    as_classes,
    as_trials,
    as_weights,
    refuse_continuous,
)


class HullClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that projects the logarithm of a trial on a convex hull."""

    solver: str
    upper_bound: int
    reps: int
    shots: int
    tuning_steps: int
    backend: Any
    random_state: RandomState
    n_jobs: int | None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the classes.

        Parameters
        ----------
        X : array-like of shape (n_trials, n_channels, n_channels)
            Symmetric positive definite matrices.
        y : array-like of shape (n_trials,)
            Labels of any type.
        sample_weight : array-like of shape (n_trials,), optional
            A trial of weight 0 is left out, and so is a class that has no other.

        Returns
        -------
        self
        """
        trials = as_trials(X)
        classes, indices = as_classes(y, len(trials.matrices))
        refuse_continuous(classes, len(indices))
        weights = as_weights(sample_weight, len(indices))
        present = np.unique(indices[weights > 0])
        if len(present) < 2:
            raise ValueError("y has only one class with any weight, and needs at least two")
        members = [np.flatnonzero((indices == index) & (weights > 0)) for index in present]
        # Drawn once, so that predict and predict_proba see the same samples.
        seed = as_seed(self.random_state)
        self._fit(trials, members, weights, self._solver(seed))
        self.classes_, self.seed_ = classes[present], seed
        self.n_features_in_ = trials.matrices.shape[1]
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The labels, of shape (n_trials,)."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy, also for labels that scikit-learn's metrics refuse, such as 8.57."""
        predicted = self.predict(X)
        classes, indices = as_classes(y, len(predicted))
        correct = predicted.astype(object) == classes.astype(object)[indices]
        return float(np.average(correct, weights=as_weights(sample_weight, len(predicted))))

    def _fit(
        self, trials: Trials, members: list[NDArray[np.intp]], weights: Floats, solver: Solver
    ) -> None:
        raise NotImplementedError

    def _solver(self, seed: int) -> Solver:
        """Built at each call, so that a fitted model can change its solver or backend."""
        return Solver.checked(
            self.solver,
            self.upper_bound,
            self.reps,
            self.shots,
            self.tuning_steps,
            self.backend,
            seed,
            self.n_jobs,
        )

    def _points(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        trials = as_trials(X)
        if (channels := trials.matrices.shape[1]) != self.n_features_in_:
            raise ValueError(
                f"X has {channels} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input: use the same channels as in fit"
            )
        return as_points(trials)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """The names of the columns of `transform`, one for each class."""
        check_is_fitted(self)
        return np.array([f"distance_{label}" for label in self.classes_], dtype=object)

    def _point(self, trial: ArrayLike) -> Floats:
        if np.ndim(trial) != 2:
            raise ValueError(f"a trial is one matrix, but this has shape {np.shape(trial)}")
        return np.asarray(self._points(np.asarray(trial)[None])[0])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


def as_points(trials: Trials) -> Floats:
    """Rows whose Euclidean distances are the matrices' log-Euclidean ones."""
    return trials.logarithms().reshape(len(trials.matrices), -1)
