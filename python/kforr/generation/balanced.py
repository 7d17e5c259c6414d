"""Datasets with a chosen number of distinct rows in each class."""

import inspect
import os
from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kforr._arguments import RandomState, as_int
from kforr._memory import require_memory
from kforr._progress import Progress
from kforr.dataset import Dataset
from kforr.generation.queues import DiskQueue, InPlaceQueue
from kforr.generation.recipe import Negatives, Recipe, Sampler
from kforr.generation.run import Run
from kforr.problem import NEGATIVE_THRESHOLD, POSITIVE_THRESHOLD, Problem, Space, guideline

# The columns in one part of a streamed set, unless a single block has more.
PART_COLUMNS = 2**27


def generate(
    n: int,
    k: int | None = None,
    n_samples: int | Mapping[int, int] = 1000,
    *,
    space: Space = "policy",
    sampler: Sampler = "random",
    negatives: Negatives | None = None,
    positive_threshold: float = POSITIVE_THRESHOLD,
    negative_threshold: float = NEGATIVE_THRESHOLD,
    weights: ArrayLike | None = None,
    max_draws: int | None = None,
    random_state: RandomState = None,
    n_jobs: int | None = -1,
    progress: Progress = None,
    checkpoint: str | os.PathLike[str] | None = None,
    client: Any = None,
) -> Dataset:
    """Generate distinct k-Forrelation instances with exact labels, in shuffled order.

    Parameters
    ----------
    n : int
        The input bits of each function, which is the number of qubits.
    k : int, optional
        The number of functions; by default the largest odd number up to ``n**2``.
    n_samples : int or mapping
        A total, split evenly (an odd row is positive), or counts by label such as ``{+1: 500}``.
    space : {"policy", "general"}
        Functions of at most three bits, or any truth tables.
    sampler : {"random", "fourier", "anneal"}
        "anneal" is the one that reaches high thresholds at large `n`.
    negatives : {"sampled", "matched"}, optional
        Matched negatives are positives with a few functions swapped, so counting functions does
        not tell the classes apart. They are the default for "anneal" alone.
    positive_threshold, negative_threshold : float
        The label is +1 if Φ ≥ `positive_threshold`, and -1 if |Φ| ≤ `negative_threshold`.
    weights : array-like, optional
        For "random" in the policy space, the chance of each row of ``policy_functions(n)``.
    max_draws : int, optional
        The budget; by default the draws that take one core about ten minutes.
    random_state : int, RandomState, Generator or None
        One seed gives the same rows whatever `n_jobs`, `checkpoint`, `client` or the CPU is.
    n_jobs : int or None
        Threads, counted as in scikit-learn.
    progress : bool or callable, optional
        True for a bar on a terminal, or a function of (rows kept, rows asked for).
    checkpoint : path, optional
        A folder for finished work. The same call goes on from it after a kill.
    client : dask.distributed.Client, optional
        A cluster to draw on.

    Raises
    ------
    InfeasibleError
        As soon as the rate seen shows that the budget is too small, or the rows too few.

    Examples
    --------
    >>> ds = generate(6, 21, 100, positive_threshold=0.5, random_state=0)
    >>> ds.X.shape, ds.counts()
    ((100, 126), {1: 50, -1: 50, 0: 0})
    """
    run = _plan(**locals())
    run.require_memory(
        run.recipe.problem.row_bytes + 9,
        "ask for fewer, or stream them with generate_parts or to a folder of Parquet parts",
    )
    rows, result = range(run.n_rows), run.allocate(run.n_rows)
    queues = [InPlaceQueue(result, (block[side] for block in run.blocks(rows))) for side in (0, 1)]
    return run.assemble(queues, rows, result, run.collect(queues))


def generate_parts(
    *arguments: Any, spool: str | os.PathLike[str] | None = None, **options: Any
) -> Iterator[Dataset]:
    """Yield the rows that `generate` would return, in order, as datasets of bounded size.

    It takes the arguments of `generate`. Each part has both classes in proportion, and the whole
    run's provenance. Memory is 12 bytes a row, to know duplicates; the rows themselves wait in
    temporary files in the folder `spool` (by default the system's) until both classes are full.

    Examples
    --------
    >>> [len(part) for part in generate_parts(6, 21, 100, random_state=0)]
    [100]
    """
    call = inspect.signature(generate).bind(*arguments, **options)
    call.apply_defaults()
    run = _plan(**call.arguments)
    run.require_memory(0, "ask for fewer")
    return _parts(run, spool)


def _parts(run: Run, spool: str | os.PathLike[str] | None) -> Iterator[Dataset]:
    blocks = max(1, PART_COLUMNS // (run.block_rows * (run.recipe.problem.width + 9)))
    part_rows = blocks * run.block_rows
    with closing(DiskQueue(spool)) as positives, closing(DiskQueue(spool)) as negatives:
        provenance = run.collect((positives, negatives))
        for start in range(0, max(run.n_rows, 1), part_rows):
            rows = range(start, min(start + part_rows, run.n_rows))
            yield run.assemble((positives, negatives), rows, run.allocate(len(rows)), provenance)


def make_forrelation(
    n_samples: int | Mapping[int, int] = 1000, *, n: int, k: int | None = None, **options: Any
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Return (X, y) in the types of ``sklearn.datasets.make_*``; `options` go to `generate`.

    Examples
    --------
    >>> X, y = make_forrelation(20, n=4, random_state=0)
    >>> X.shape, int(y.sum())
    ((20, 60), 0)
    """
    width = Problem(n, _default_k(n, k), options.get("space", "policy")).width
    size = 9 * width * sum(_counts(n_samples).values())
    require_memory(size, "these rows as floats", "use generate, which holds them packed")
    dataset = generate(n, k, n_samples, **options)
    return dataset.X.astype(np.float64), dataset.y.astype(np.int64)


def _plan(**given: Any) -> Run:
    """Check the arguments of `generate`, given by name."""
    counts, negatives, max_draws = (
        _counts(given["n_samples"]),
        given["negatives"],
        given["max_draws"],
    )
    problem = Problem(
        given["n"],
        _default_k(given["n"], given["k"]),
        given["space"],
        given["positive_threshold"],
        given["negative_threshold"],
    )
    if negatives is None:
        negatives = "matched" if given["sampler"] == "anneal" and counts[-1] else "sampled"
    return Run(
        Recipe.checked(
            problem, given["sampler"], negatives, given["weights"], given["random_state"]
        ),
        counts,
        max_draws=None if max_draws is None else as_int("max_draws", max_draws, 1, 10**300),
        n_jobs=given["n_jobs"],
        progress=given["progress"],
        checkpoint=given["checkpoint"],
        client=given["client"],
        any_seed=given["random_state"] is None,
    )


def _default_k(n: int, k: int | None) -> int:
    return guideline(n)["k"] if k is None else k


def _counts(n_samples: int | Mapping[int, int]) -> dict[int, int]:
    if not isinstance(n_samples, Mapping):
        total = as_int("n_samples", n_samples)
        return {1: total - total // 2, -1: total // 2}
    for label in n_samples:
        if label not in (1, -1):
            raise ValueError(
                f"n_samples has the label {label!r}, but the labels are +1 and -1; "
                "kforr.draw gives rows outside the promise too"
            )
    return {label: as_int(f"n_samples[{label:+}]", n_samples.get(label, 0)) for label in (1, -1)}
