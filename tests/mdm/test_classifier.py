from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyriemann.classification import MDM
from pyriemann.geometry.base import logm
from pyriemann.geometry.mean import mean_power
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score

from kforr.mdm import QAOAMDM

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
SOLVERS = ["qaoa", "exhaustive", "exact"]


@pytest.mark.parametrize(("name", "least"), [("ssvep_exo_s12", 0.92), ("ssvep_muse", 0.99)])
def test_accuracy_on_eeg(eeg, name, least):
    assert cross_val_score(QAOAMDM(random_state=0), *eeg(name), cv=FOLDS).mean() >= least


@pytest.mark.parametrize("name", ["ssvep_exo_s12", "ssvep_muse"])
def test_two_classes_of_eeg_are_labelled_as_by_pyriemann(eeg, name):
    ours, theirs = (
        cross_val_predict(model, *eeg(name, 2), cv=FOLDS)
        for model in (QAOAMDM(random_state=0), MDM("logeuclid"))
    )
    assert_array_equal(ours, theirs)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("upper_bound", [1, 2, 7, 10])
def test_two_overlapping_classes_are_labelled_as_by_pyriemann(blobs, solver, upper_bound):
    X, y = blobs(2, 200, noise=5)
    ours = QAOAMDM(solver, upper_bound, random_state=0).fit(X, y)
    theirs = MDM("logeuclid").fit(X, y)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert_allclose(ours.transform(X), theirs.transform(X))


@pytest.mark.parametrize("n_classes", [2, 3, 4])
def test_qaoa_finds_the_grid_optimum_on_eeg(eeg, grid_optimum, n_classes):
    X, y = eeg(n_classes=n_classes)
    model = QAOAMDM(random_state=0).fit(X, y)
    solution = model.solve(X)
    assert (solution.weights == grid_optimum(model.covmeans_, X)).all(axis=1).mean() >= 0.99
    assert np.median(solution.diagnostics.lift) >= {2: 4, 3: 10, 4: 50}[n_classes]


@pytest.mark.parametrize("solver", ["qaoa", "exhaustive"])
@pytest.mark.parametrize(
    ("n_classes", "upper_bound", "channels"), [(3, 10, 3), (4, 7, 2), (4, 7, 6), (5, 3, 3)]
)
def test_grid_solvers_find_the_optimum(
    blobs, grid_optimum, solver, n_classes, upper_bound, channels
):
    X, y = blobs(n_classes, 100, channels, noise=2)
    model = QAOAMDM(solver, upper_bound, random_state=0).fit(X, y)
    assert_array_equal(model.predict_weights(X), grid_optimum(model.covmeans_, X, upper_bound))


@pytest.mark.parametrize(("n_classes", "channels"), [(4, 5), (12, 2)])
def test_exact_weights_meet_the_optimality_conditions(blobs, n_classes, channels):
    X, y = blobs(n_classes, 60, channels, noise=2)
    model = QAOAMDM("exact").fit(X, y)
    solution, means = model.solve(X), logm(model.covmeans_)
    residuals = np.tensordot(solution.weights, means, 1) - logm(X)
    slopes = np.einsum("tab,cab->tc", residuals, means)
    assert solution.weights.min() >= 0
    assert_allclose(solution.weights.sum(axis=1), 1)
    assert_allclose((slopes * solution.weights).sum(axis=1), slopes.min(axis=1), atol=1e-10)
    assert_allclose(solution.distance, np.linalg.norm(residuals, axis=(1, 2)), atol=1e-10)
    assert solution.diagnostics is None


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_largest_weight_wins_and_then_the_nearer_mean(blobs, solver):
    X, y = blobs(4, 200, noise=4)
    model = QAOAMDM(solver, random_state=0).fit(X, y)
    weights, probabilities = model.predict_weights(X), model.predict_proba(X)
    largest = weights == weights.max(axis=1, keepdims=True)
    assert solver == "exact" or (largest.sum(axis=1) > 1).any()
    expected = np.where(largest, model.transform(X), np.inf).argmin(axis=1)
    assert_array_equal(model.predict(X), expected)
    assert_array_equal(probabilities.argmax(axis=1), expected)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.min() > 0


@pytest.mark.parametrize("solver", SOLVERS)
def test_equal_means_and_trials_on_a_mean(solver):
    X = np.array([np.eye(2), np.eye(2), np.diag([3.0, 1])])
    assert QAOAMDM(solver).fit(X[:2], [0, 1]).predict(X).tolist() == [0, 0, 0]
    assert QAOAMDM(solver).fit(X[1:], [0, 1]).predict(X).tolist() == [0, 0, 1]


@pytest.mark.filterwarnings("ignore:Convergence not reached")
@pytest.mark.parametrize(
    "metric",
    [
        "riemann",
        "euclid",
        "harmonic",
        "logdet",
        "wasserstein",
        "logchol",
        partial(mean_power, p=0.5),
    ],
)
def test_class_means_are_pyriemanns_at_any_scale(blobs, metric):
    X, y = blobs()
    weights = np.linspace(1, 3, len(y))
    theirs = MDM({"mean": metric, "distance": "logeuclid"}).fit(X, y, weights)
    ours = QAOAMDM(metric=metric).fit(X * 1e-12, y, weights)
    assert_allclose(ours.covmeans_ * 1e12, theirs.covmeans_, atol=1e-4)


def test_class_means_by_qaoa(blobs):
    X, y = blobs()
    weights = np.linspace(1, 3, len(y))
    by_qaoa = QAOAMDM(mean_solver="qaoa", random_state=0).fit(X, y, weights).covmeans_
    classical = QAOAMDM().fit(X, y, weights).covmeans_
    assert_allclose(by_qaoa, classical, atol=1e-5)
    assert not np.allclose(by_qaoa, classical, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("power", "needs an exponent"),
        ("alm", "factorially"),
        ("thompson", "does not follow sample_weight"),
        (partial(mean_power, p=9), "mean failed"),
        ("nope", "metric must be one of"),
        ({"mean": "riemann"}, "metric must be one of"),
    ],
)
def test_means_that_cannot_work_are_refused(blobs, metric, message):
    X, y = blobs()
    with pytest.raises(ValueError, match=message):
        QAOAMDM(metric=metric).fit(X, y, np.linspace(1, 3, len(y)))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (QAOAMDM(), r"33 qubits.*lower upper_bound \(7\) or the number of classes \(12\)"),
        (QAOAMDM("exhaustive", 1000), "the grid would have more than.*lower upper_bound"),
    ],
)
def test_too_large_a_problem_is_refused_at_fit_and_at_predict(blobs, model, message):
    X, y = blobs(12)
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
    with pytest.raises(ValueError, match=message):
        QAOAMDM("exact").fit(X, y).set_params(**model.get_params()).predict(X)
