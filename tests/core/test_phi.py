import functools
import itertools

import numpy as np
import oracle
import pytest

import kforr
from kforr.encoding import pack_rows
from kforr.evaluation import final_states

SPACES = ["policy", "general"]


@functools.cache
def exact_case(n, k, space):
    rows = oracle.random_rows(np.random.default_rng([n, k]), 19 if n < 7 else 5, n, k, space)
    return rows, [oracle.exact_phi(row, n, space) for row in rows]


@functools.cache
def float_case(n, k, space):
    rows = oracle.random_rows(np.random.default_rng([n, k]), 3 if n < 17 else 1, n, k, space)
    return rows, [oracle.float_phi(row, n, space) for row in rows]


@pytest.mark.parametrize(("n", "k"), [(1, 4), (2, 3), (3, 2), (3, 3), (2, 4)])
def test_the_oracle_is_the_defining_sum(n, k):
    for row in oracle.random_rows(np.random.default_rng(0), 4, n, k, "general"):
        tables, total = oracle.tables_of(row, n, "general"), 0
        for path in itertools.product(range(2**n), repeat=k):
            parity = sum((x & y).bit_count() for x, y in itertools.pairwise(path))
            total += (-1) ** parity * int(tables[range(k), path].prod())
        assert oracle.exact_phi(row, n, "general") == pytest.approx(total / 2 ** ((k + 1) * n / 2))


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("n", range(1, 10))
def test_phi_equals_exact_integers(n, space, simd_level):
    for k in (1, 2, 3, 4, 7, 12, 32, 33, 70):
        rows, expected = exact_case(n, k, space)
        np.testing.assert_allclose(kforr.phi(rows, n, space=space), expected, rtol=0, atol=1e-14)


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize(
    ("n", "k"),
    [(10, 99), (11, 6), (12, 60), (13, 169), (14, 51), (15, 64), (17, 61), (18, 9), (19, 40)],
)
def test_phi_of_large_states(n, k, space, simd_level):
    rows, expected = float_case(n, k, space)
    np.testing.assert_allclose(kforr.phi(rows, n, space=space), expected, rtol=0, atol=1e-13)


@pytest.mark.parametrize(("n", "k"), [(16, 130), (20, 101), (21, 70)])
def test_the_two_kernels_agree_on_any_number_of_threads(n, k):
    row = oracle.random_rows(np.random.default_rng(n), 1, n, k)
    expected = kforr.phi(kforr.decode(row, n), n, space="general", n_jobs=2)
    assert kforr.phi(row, n, n_jobs=1) == kforr.phi(row, n, n_jobs=3)
    assert kforr.phi(row, n) == pytest.approx(expected, abs=1e-14)


def test_very_many_functions():
    row = oracle.random_rows(np.random.default_rng(0), 1, 7, 2500).reshape(-1, 7)
    there_and_back = np.concatenate([row, np.zeros((1, 7)), row[::-1]]).ravel()
    assert kforr.phi(there_and_back, 7) == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("space", SPACES)
def test_final_states_and_tables(space):
    rows = oracle.random_rows(np.random.default_rng(1), 3, 7, 6, space)
    tables = kforr.Dataset.from_rows(rows, 7, space=space).tables()
    for row, flat, state in zip(
        rows, tables, final_states(*pack_rows(rows, 7, space)), strict=True
    ):
        expected = np.full(128, 128**-0.5)
        for table in oracle.tables_of(row, 7, space):
            expected = oracle.hadamard(expected * table) * 128**-0.5
        np.testing.assert_allclose(state, expected, atol=1e-14)
        np.testing.assert_array_equal(flat, oracle.tables_of(row, 7, space).ravel())


@pytest.mark.parametrize("n", [1, 2, 4, 7])
def test_closest_policy_is_nearest(n):
    tables = oracle.random_rows(np.random.default_rng(n), 40, n, 2, "general")
    found = kforr.decode(kforr.closest_policy(tables, n), n).reshape(-1, 2**n)
    every = oracle.tables_of(kforr.policy_functions(n).ravel(), n)
    tables = tables.reshape(-1, 2**n).astype(int)
    np.testing.assert_array_equal((found * tables).sum(axis=1), (tables @ every.T).max(axis=1))
