import itertools

import numpy as np
import oracle
import pytest

from kforr.moments import phi_moments


@pytest.mark.parametrize(
    ("n", "k", "mean", "variance"),
    [
        (3, 9, 0.1426081080, 0.1259786932),
        (4, 11, 0.1386157070, 0.0719268118),
        (4, 12, 0.1208714568, 0.0624371964),
        (6, 21, 0.0902873519, 0.0232921248),
        (8, 63, 0.0166894006, 0.0045508395),
    ],
)
def test_known_values(n, k, mean, variance):
    assert phi_moments(n, k) == pytest.approx((mean, variance), abs=1e-10)


@pytest.mark.parametrize(("n", "k"), [(3, 3), (3, 4), (4, 3)])
def test_equals_the_moments_of_every_instance(n, k):
    blocks = [block for block in itertools.product((0, 1), repeat=n) if sum(block) <= 3]
    rows = (row for row in itertools.product(blocks, repeat=k) if 3 in map(sum, row))
    values = [oracle.float_phi(np.ravel(row), n) for row in rows]
    assert phi_moments(n, k) == pytest.approx((np.mean(values), np.var(values)), abs=1e-13)


def test_general_space_equals_the_moments_of_every_instance():
    rows = itertools.product((-1, 1), repeat=8)
    values = [oracle.float_phi(row, 2, "general") for row in rows]
    assert phi_moments(2, 2, space="general") == pytest.approx((np.mean(values), np.var(values)))


@pytest.mark.parametrize(("n", "k"), [(30, 899), (3, 10**6), (12, 10**6 - 1)])
def test_long_instances_approach_a_random_unit_vector(n, k):
    mean, variance = phi_moments(n, k)
    assert abs(mean) < 2 ** (-n / 2)
    assert variance * 2**n == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(("n", "k"), [(2, 9), (4, 2), (31, 9), (0, 3)])
def test_sizes_outside_the_space_are_refused(n, k):
    with pytest.raises(ValueError, match=r"n must|n >= 3"):
        phi_moments(n, k)
