"""Slow, obvious twins of the kernels, which share no code with them."""

import itertools
from fractions import Fraction

import numpy as np


def tables_of(row, n, space="policy"):
    """The k truth tables of a row, shape (k, 2**n)."""
    row = np.asarray(row, dtype=np.int64)
    if space == "general":
        return row.reshape(-1, 2**n)
    masks = (row.reshape(-1, n) @ (1 << np.arange(n)[::-1]))[:, None]
    return np.where((np.arange(2**n) & masks == masks) & (masks != 0), -1, 1)


def hadamard(values):
    """The unnormalised transform along the last axis, in the array's own arithmetic."""
    shape, half = values.shape, 1
    while half < shape[-1]:
        pairs = values.reshape(-1, 2, half)
        values = np.stack([pairs[:, 0] + pairs[:, 1], pairs[:, 0] - pairs[:, 1]], axis=1)
        half *= 2
    return values.reshape(shape)


def exact_signed_square(row, n, space="policy"):
    """Φ·|Φ| as a fraction, from the recursion in Python's integers."""
    tables = tables_of(row, n, space).astype(object)
    omega = tables[0]
    for table in tables[1:]:
        omega = hadamard(omega) * table
    total = int(omega.sum())
    return Fraction(total * abs(total), 2 ** ((len(tables) + 1) * n))


def exact_phi(row, n, space="policy"):
    square = exact_signed_square(row, n, space)
    return float(np.copysign(np.sqrt(float(abs(square))), float(square)))


def exact_label(row, n, space="policy", positive_threshold=0.02, negative_threshold=0.01):
    square = exact_signed_square(row, n, space)
    if square >= Fraction(positive_threshold) ** 2:
        return 1
    return -1 if abs(square) <= Fraction(negative_threshold) ** 2 else 0


def float_phi(row, n, space="policy"):
    """Φ in float64, for sizes at which integers are too slow."""
    state = np.full(2**n, 2 ** (-n / 2))
    for table in tables_of(row, n, space):
        state = hadamard(state * table) * 2 ** (-n / 2)
    return state[0]


def random_rows(rng, count, n, k, space="policy"):
    if space == "general":
        return rng.choice(np.array([-1, 1], dtype=np.int8), size=(count, k * 2**n))
    ranks = rng.random((count, k, n)).argsort(axis=2)
    sizes = rng.choice(4, size=(count, k, 1), p=[0.05, 0.15, 0.3, 0.5])
    return (ranks < sizes).astype(np.int8).reshape(count, k * n)


def fourier_phi(rng, count, n, k, space="policy"):
    """Φ of Fourier-sampled instances; exact signs while k is small enough for float64."""
    sets = [s for size in range(4) for s in itertools.combinations(range(n), size)]
    tables = tables_of([[bit in s for bit in range(n)] for s in sets], n)
    has_cubic = np.zeros(count, bool)
    omega = None
    for _ in range(k):
        if omega is None:
            wanted, scores = rng.choice([-1, 1], (count, 2**n)), np.zeros((count, len(sets)))
        else:
            gaussian = np.where(omega < 0, -1, 1) * np.abs(rng.standard_normal(omega.shape))
            wanted = np.where(hadamard(gaussian) < 0, -1, 1)
            scores = wanted @ tables.T.astype(float)
        chosen = (scores + rng.random(scores.shape)).argmax(axis=1)
        has_cubic |= (np.array([len(s) for s in sets])[chosen] == 3) | (space == "general")
        table = tables[chosen] if space == "policy" else wanted
        omega = table * (1.0 if omega is None else hadamard(omega))
    return omega.sum(axis=1)[has_cubic] / 2 ** ((k + 1) * n / 2)
