"""Cheap summaries of a row, none of which simulates its circuit."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kforr.encoding import as_numeric, pack_rows
from kforr.problem import Space


def count_features(X: ArrayLike, n: int, *, space: Space = "policy") -> NDArray[np.float32]:
    """Count what the functions of each row are made of.

    In the policy space, for odd and even places apart: the functions of each degree, the uses of
    each bit (also sorted), and the pairs one and two places apart by the bits that they share.
    In the general space: the mean of each table and of its product with each of the next two.

    Parameters
    ----------
    X : array-like of shape (n_rows, width)
    n : int
    space : {"policy", "general"}

    Returns
    -------
    ndarray of float32, shape (n_rows, n_features)

    Examples
    --------
    The odd places of this row hold one function of degree 1 and one of degree 3:

    >>> count_features([[1, 1, 1, 0, 1, 1, 1, 0, 0]], n=3)[0, :4].tolist()
    [0.0, 1.0, 0.0, 1.0]
    """
    blocks = _as_blocks(X, n, space)
    if space == "general":
        products = [blocks, *(blocks[:, lag:] * blocks[:, :-lag] for lag in (1, 2))]
        return np.hstack([product.mean(axis=2, dtype=np.float32) for product in products])
    masks = _as_masks(blocks)
    columns = []
    for parity in (0, 1):
        uses = blocks[:, parity::2].sum(axis=1)
        columns += [_count_degrees(masks[:, parity::2]), uses, np.sort(uses, axis=1)]
        for lag in (1, 2):
            first, second = masks[:, :-lag][:, parity::2], masks[:, lag:][:, parity::2]
            columns += [_count_degrees(first & second), (first == second).sum(axis=1)]
    return np.column_stack(columns).astype(np.float32)


def idle_features(X: ArrayLike, n: int) -> NDArray[np.float32]:
    """Count, from each end of a policy row, the gates that provably do nothing.

    A function in an even place is idle while one of its bits has not appeared in an odd place.
    Reversing a row keeps Φ, so the same holds from the far end.

    Parameters
    ----------
    X : array-like of shape (n_rows, k * n)
    n : int

    Returns
    -------
    ndarray of float32, shape (n_rows, 21)
        Seven columns from the start, seven from the end, and their sums. The seven are: the idle
        gates; those of degree 1, 2 and 3; the gates before the first that acts; the gates met
        while some bit is unused; and the unused bits summed over those gates.

    Examples
    --------
    >>> idle_features([[1, 0, 0, 1, 1, 0, 1, 1, 1]], n=3)[0, [0, 7]].tolist()
    [1.0, 0.0]
    """
    masks = _as_masks(_as_blocks(X, n, "policy"))
    start, end = _idle_from_start(masks, int(n)), _idle_from_start(masks[:, ::-1], int(n))
    return np.hstack([start, end, start + end])


def _idle_from_start(masks: NDArray[np.int32], n: int) -> NDArray[np.float32]:
    gates = masks[:, 1::2]
    used = np.bitwise_or.accumulate(masks[:, ::2], axis=1)[:, : gates.shape[1]]
    idle = gates & ~used != 0
    unused = n - np.bitwise_count(used)
    columns = [
        idle.sum(axis=1),
        _count_degrees(gates * idle)[:, 1:],
        np.logical_and.accumulate(idle | (gates == 0), axis=1).sum(axis=1),
        np.count_nonzero(unused, axis=1),
        unused.sum(axis=1),
    ]
    return np.column_stack(columns).astype(np.float32)


def _as_blocks(X: ArrayLike, n: int, space: Space) -> NDArray[np.int8]:
    rows = as_numeric("X", X)
    problem, _ = pack_rows(rows, n, space)
    return rows.astype(np.int8, copy=False).reshape(-1, problem.k, problem.block_width)


def _as_masks(blocks: NDArray[np.int8]) -> NDArray[np.int32]:
    masks: NDArray[np.int32] = blocks @ (1 << np.arange(blocks.shape[2], dtype=np.int32))
    return masks


def _count_degrees(masks: NDArray[Any]) -> NDArray[np.intp]:
    degrees = np.bitwise_count(masks)
    return np.column_stack([(degrees == degree).sum(axis=1) for degree in range(4)])
