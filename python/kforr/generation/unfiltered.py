"""Draws as a sampler gives them, whatever their labels."""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kforr import _core
from kforr._arguments import RandomState, as_int
from kforr._memory import require_memory
from kforr._progress import Progress, track
from kforr.dataset import Dataset
from kforr.generation.recipe import Recipe, Sampler
from kforr.problem import NEGATIVE_THRESHOLD, POSITIVE_THRESHOLD, Problem, Space


def draw(
    n: int,
    k: int,
    n_draws: int,
    *,
    space: Space = "policy",
    sampler: Sampler = "random",
    positive_threshold: float = POSITIVE_THRESHOLD,
    negative_threshold: float = NEGATIVE_THRESHOLD,
    weights: ArrayLike | None = None,
    random_state: RandomState = None,
    n_jobs: int | None = -1,
    progress: Progress = None,
) -> Dataset:
    """Return every draw in order, duplicates included, labelled +1, -1 or 0.

    The arguments are those of `generate`. With ``space="general"``, ``sampler="fourier"`` and
    ``k=2`` this is Aaronson's generator of forrelated pairs.

    Examples
    --------
    >>> ds = draw(6, 21, 1000, random_state=0)
    >>> sum(ds.counts().values())
    1000
    """
    problem = Problem(n, k, space, positive_threshold, negative_threshold)
    recipe = Recipe.checked(problem, sampler, "sampled", weights, random_state)
    packed, phi, y = _draw(recipe, n_draws, problem.row_bytes, n_jobs, progress)
    shares = {label: int(np.count_nonzero(y == label)) / len(y) for label in (1, -1) if len(y)}
    provenance = dataclasses.replace(recipe.provenance(len(y), shares), negatives=None)
    return Dataset(problem, packed, y, phi, provenance)


def sample_phi(
    n: int,
    k: int,
    n_draws: int,
    *,
    space: Space = "policy",
    sampler: Sampler = "random",
    positive_threshold: float = POSITIVE_THRESHOLD,
    negative_threshold: float = NEGATIVE_THRESHOLD,
    weights: ArrayLike | None = None,
    random_state: RandomState = None,
    n_jobs: int | None = -1,
    progress: Progress = None,
) -> NDArray[np.float64]:
    """Return ``draw(...).phi`` without keeping the rows.

    Examples
    --------
    >>> round(float(sample_phi(6, 21, 100_000, random_state=0).mean()), 2)
    0.09
    """
    problem = Problem(n, k, space, positive_threshold, negative_threshold)
    recipe = Recipe.checked(problem, sampler, "sampled", weights, random_state)
    return _draw(recipe, n_draws, 0, n_jobs, progress)[1]


def _draw(
    recipe: Recipe, n_draws: int, row_bytes: int, n_jobs: int | None, progress: Progress
) -> tuple[NDArray[np.uint8], NDArray[np.float64], NDArray[np.int8]]:
    count, threads = as_int("n_draws", n_draws), recipe.threads(n_jobs)
    require_memory(count * (row_bytes + 9), f"{count:,} draws", "ask for fewer")
    packed = np.empty((count, row_bytes), np.uint8)
    phi, y = np.empty(count), np.empty(count, np.int8)
    step = threads * max(8, int(0.25 / recipe.seconds_per_draw())) if progress else max(count, 1)
    with track(progress, "drawing", "draws") as report:
        for start in range(0, count, step):
            part = slice(start, start + step)
            _core.draw_into(recipe, start, packed[part], phi[part], y[part], threads)
            report(min(start + step, count), count)
    return packed, phi, y
