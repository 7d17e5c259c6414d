"""The unit of work: a range of draw indices, which gives the same hits wherever it runs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kforr import _core
from kforr.generation.recipe import Recipe


class Batch(NamedTuple):
    start: int
    stop: int
    labels: tuple[int, ...]


class Hits(NamedTuple):
    """The draws of a batch that had one of its labels, in order."""

    stop: int
    packed: NDArray[np.uint8]
    phi: NDArray[np.float64]
    y: NDArray[np.int8]
    indices: NDArray[np.uint64]
    fingerprints: NDArray[np.uint64]
    parents: NDArray[np.uint64]
    largest_phi: float


def run_batch(recipe: Recipe, batch: Batch, n_jobs: int | None) -> Hits:
    wanted = (1 in batch.labels, -1 in batch.labels)
    packed, *rest = _core.search(recipe, batch[:2], wanted, recipe.threads(n_jobs))
    return Hits(batch.stop, packed.reshape(-1, recipe.problem.row_bytes), *rest)  # type: ignore[arg-type]


def run_here(recipe: Recipe, batches: Iterable[Batch], n_jobs: int | None) -> Iterator[Hits]:
    return (run_batch(recipe, batch, n_jobs) for batch in batches)
