import numpy as np
import oracle
import pytest

import kforr


def with_palindrome(row, n, length, rng, space="policy"):
    """Append a constant and a palindrome around another, which keeps Φ but defeats rounding."""
    width = n if space == "policy" else 2**n
    constant = np.full((1, width), 0 if space == "policy" else 1)
    half = oracle.random_rows(rng, 1, n, length, space).reshape(length, width)
    return np.concatenate([row, constant, half, constant, half[::-1]], axis=None)


def labels(rows, n, space, positive, negative):
    ds = kforr.Dataset.from_rows(
        rows, n, space=space, positive_threshold=positive, negative_threshold=negative
    )
    np.testing.assert_array_equal(ds.phi >= positive, ds.y == 1)
    np.testing.assert_array_equal(np.abs(ds.phi) <= negative, ds.y == -1)
    return ds.y


@pytest.mark.parametrize("space", ["policy", "general"])
@pytest.mark.parametrize(
    ("n", "k"), [(1, 6), (2, 5), (3, 9), (3, 60), (4, 12), (5, 8), (5, 71), (7, 5), (8, 90)]
)
def test_thresholds_at_and_beside_phi(n, k, space, simd_level):
    rows = oracle.random_rows(np.random.default_rng([n, k]), 6, n, k, space)
    for row in rows:
        value = abs(oracle.exact_phi(row, n, space))
        for near in (np.nextafter(value, 0), value, np.nextafter(value, 1)):
            for positive, negative in ((near, 0.0), (1.0, near)):
                if negative < positive:
                    expected = oracle.exact_label(row, n, space, positive, negative)
                    assert labels([row], n, space, positive, negative) == [expected]


@pytest.mark.parametrize(
    ("n", "length", "space"), [(5, 1000, "policy"), (9, 150, "policy"), (4, 300, "general")]
)
def test_long_ties(n, length, space, simd_level):
    rng = np.random.default_rng(n)
    short = oracle.random_rows(rng, 3000, n, 3, "policy")
    values = kforr.phi(short, n)
    short = np.concatenate([short[values == 0.5][:8], short[values == 0][:4]])
    short = short if space == "policy" else kforr.decode(short, n)
    rows = [with_palindrome(row, n, length, rng, space) for row in short]
    assert labels(rows, n, space, 0.5, 0.0).tolist() == [1] * 8 + [-1] * 4
    assert labels(rows, n, space, np.nextafter(0.5, 1), 0.5).tolist() == [-1] * 12
    assert labels(rows, n, space, np.nextafter(0.5, 1), 5e-324).tolist() == [0] * 8 + [-1] * 4


def test_a_large_negative_phi_is_outside_the_promise():
    assert kforr.label([-1, -1], 1, space="general", positive_threshold=0.5) == 0


def test_published_files(outside_data):
    from scipy.io import loadmat

    paths = sorted((outside_data / "published").glob("*.mat"))
    assert len(paths) == 7
    for path in paths:
        file = loadmat(path)
        for prefix, expected in (("POS", 1), ("NEG", -1)):
            for suffix, space in (("dataset", "policy"), ("storage", "general")):
                rows = file[f"{prefix}_{suffix}"]
                found = kforr.label(rows, file["n"][0, 0], space=space, positive_threshold=0.5)
                assert (found == expected).all()
