"""The answer is a sample of the circuit, and the diagnostics describe that circuit."""

import os
import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chisquare

from kforr.mdm import QAOAMDM
from kforr.mdm.programs import Programs
from kforr.mdm.qaoa import QAOA


def test_one_shot_answers_follow_the_feasible_part_of_the_distribution(blobs):
    X, y = blobs(3, noise=3)
    model = QAOAMDM(upper_bound=3, reps=1, shots=1, tuning_steps=0).fit(X, y)
    problem = model.trial_problem(X[0])
    weights, probabilities = problem.weights(range(16)), problem.probabilities()
    counts = np.zeros(16)
    for model.seed_ in range(600):
        counts += (weights == model.predict_weights(X[:1])).all(axis=1)
    feasible = weights.min(axis=1) >= 0
    assert counts[feasible].sum() == 600
    expected = 600 * probabilities[feasible] / probabilities[feasible].sum()
    assert chisquare(counts[feasible], expected).pvalue > 1e-3


@pytest.mark.parametrize("upper_bound", [7, 10])
def test_diagnostics_agree_with_the_statevector(blobs, upper_bound):
    X, y = blobs(3, 9, noise=2)
    model = QAOAMDM(upper_bound=upper_bound, shots=20_000, random_state=0).fit(X, y)
    solution = model.solve(X)
    report = solution.diagnostics
    assert_array_equal(report.qubits, 2 * upper_bound.bit_length())
    assert_array_equal(report.shots, 20_000)
    for trial, matrix in enumerate(X):
        problem = model.trial_problem(matrix)
        probabilities = problem.probabilities(report.gammas[trial], report.betas[trial])
        weights = problem.weights(range(len(probabilities)))
        is_answer = (weights == solution.weights[trial]).all(axis=1)
        assert_allclose(probabilities, problem.probabilities())
        assert_allclose(report.probability[trial], probabilities[is_answer].sum())
        assert_allclose(report.lift[trial], probabilities[is_answer].sum() / is_answer.mean())
        feasible = probabilities[weights.min(axis=1) >= 0].sum()
        assert abs(report.feasible_share[trial] - feasible) < 0.015


def test_tuning_and_depth_raise_the_lift(blobs):
    X, y = blobs(4, 40)
    lifts = [
        np.median(QAOAMDM(random_state=0, **options).fit(X, y).solve(X).diagnostics.lift)
        for options in ({"tuning_steps": 0}, {}, {"reps": 6})
    ]
    assert 1.2 * lifts[0] < lifts[1] < lifts[2] / 1.2


def test_infeasible_samples_are_drawn_again(blobs):
    X, y = blobs(4, 200, noise=3)
    solution = QAOAMDM(reps=1, shots=1, tuning_steps=0, random_state=0).fit(X, y).solve(X)
    assert solution.weights.min() >= 0
    assert {1, 5} <= set(solution.diagnostics.shots) <= {1, 5, 21, 85}


def test_no_feasible_sample_is_an_error():
    # The cost pulls all twelve bits to 1, and at most one may be.
    programs = Programs(np.zeros((1, 12, 12)), -np.ones((1, 12)), bound=1)
    with pytest.raises(RuntimeError, match="no feasible sample in 85 shots"):
        QAOA(reps=3, shots=1, tuning_steps=0, backend=None, seed=0, threads=1).minimise(programs)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_stops_a_long_run(blobs):
    X, y = blobs(4, 4000, channels=2)
    model = QAOAMDM(shots=10**7, n_jobs=2).fit(X, y)
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            model.predict(X)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
