"""Batches on a dask.distributed cluster, which does the scheduling and redoes lost work."""

import collections
import itertools
from collections.abc import Generator, Iterator
from typing import Any

from kforr import _core
from kforr.generation.batches import Batch, Hits, run_batch
from kforr.generation.recipe import Recipe


def count_threads(client: Any) -> int:
    """The cluster's threads just now; at least one, as workers may be yet to start."""
    if not (hasattr(client, "submit") and hasattr(client, "nthreads")):
        raise TypeError(f"client must be a dask.distributed.Client, not {client!r}")
    return max(1, int(sum(client.nthreads().values())))


def run_on_cluster(
    recipe: Recipe, batches: Iterator[Batch], client: Any
) -> Generator[Hits, None, None]:
    """Yield each batch's hits in order, with enough batches under way to keep every thread busy."""
    under_way: collections.deque[Any] = collections.deque()
    try:
        while True:
            for batch in itertools.islice(
                batches, max(0, 2 * count_threads(client) - len(under_way))
            ):
                under_way.append(client.submit(_run, recipe, batch, _core.__version__, pure=False))
            if not under_way:
                return
            hits = under_way[0].result()
            under_way.popleft()
            yield hits
    finally:
        client.cancel(list(under_way))


def _run(recipe: Recipe, batch: Batch, version: str) -> Hits:
    if version != _core.__version__:
        raise ImportError(
            f"a worker has kforr {_core.__version__} and the client has {version}, so their rows "
            "could differ: install the same version on both"
        )
    return run_batch(recipe, batch, n_jobs=1)
