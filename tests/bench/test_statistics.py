import numpy as np
import pytest
from scipy import stats

from kforr.bench.statistics import effective_rows, holm, paired_p_value, wilson_interval


@pytest.mark.parametrize("right", [0, 1, 60, 100])
def test_the_interval_is_scipys(right):
    expected = stats.binomtest(right, 100).proportion_ci(method="wilson")
    assert wilson_interval(right / 100, 100) == pytest.approx(tuple(expected), abs=1e-12)


@pytest.mark.parametrize(("wins", "losses"), [(30, 15), (100, 130), (20, 20)])
def test_one_split_agrees_with_the_exact_sign_test(wins, losses):
    first = np.repeat([[True, False, True]], [wins, losses, 50], axis=1)
    second = np.repeat([[False, True, True]], [wins, losses, 50], axis=1)
    exact = stats.binomtest(wins, wins + losses).pvalue
    assert paired_p_value(first, second) == pytest.approx(exact, abs=0.003)


def test_repeating_a_split_adds_no_confidence():
    first, second = np.random.default_rng(0).random((2, 1, 200)) < [[[0.7]], [[0.6]]]
    repeated = [outcomes.repeat(10, axis=0) for outcomes in (first, second)]
    assert paired_p_value(*repeated) == pytest.approx(paired_p_value(first, second))
    assert effective_rows(repeated[0]) == 200


def test_seeds_that_disagree_lower_the_confidence():
    erratic = np.arange(1000) < np.array([[500], [990], [510]])
    steady = np.arange(1000) < np.full((3, 1), 600)
    assert effective_rows(erratic) < 20
    assert paired_p_value(erratic, steady) > 0.5


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert holm([0.6, 0.7]).tolist() == [1, 1]
