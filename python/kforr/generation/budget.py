"""The count of a run so far: how much to draw next, and when to give up."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kforr.generation.batches import Batch, Hits
from kforr.generation.recipe import Recipe

DEFAULT_SECONDS = 600.0
BATCH_BYTES = 2**24
# Each row of a class has had this many chances before the class counts as used up.
CHANCES = 50
# Beyond the largest Φ seen, the chance of Φ ≥ t is taken to fall at least as fast as t**-6.
TAIL_POWER = 6


class InfeasibleError(RuntimeError):
    """The rows asked for are too rare for the budget, or there are not that many."""


@dataclass
class Tally:
    """One class, counted up to the draw that filled it."""

    label: int
    needed: int
    kept: int = 0
    hits: int = 0
    draws: int = 0
    # Since the last batch that had a new row:
    barren_hits: int = 0
    barren_draws: int = 0

    @property
    def missing(self) -> int:
        return self.needed - self.kept

    @property
    def name(self) -> str:
        return "positive" if self.label > 0 else "negative"


class Budget:
    def __init__(self, recipe: Recipe, counts: dict[int, int], max_draws: int | None) -> None:
        self.recipe = recipe
        self.tallies = [Tally(label, counts[label]) for label in (1, -1)]
        self.next_index = 0
        self._largest_phi = 0.0
        # Work is counted in draws under `max_draws`, and otherwise in estimated seconds.
        self._max_draws = max_draws
        self._limit = DEFAULT_SECONDS if max_draws is None else max_draws
        self._seconds = {label: recipe.seconds_per_draw(label) for label in counts}
        self._costs = self._seconds if max_draws is None else dict.fromkeys(counts, 1.0)
        self._positive_bound = recipe.bound_positive_rate() if counts[1] else 1
        self._instances = recipe.count_instances()
        if sum(counts.values()) > self._instances:
            raise InfeasibleError(
                f"{sum(counts.values()):,} distinct rows were asked for, but the space has only "
                f"{self._instances:,} in all: ask for fewer, or raise n or k"
            )

    @property
    def unfilled(self) -> list[Tally]:
        return [tally for tally in self.tallies if tally.missing]

    @property
    def n_draws(self) -> int:
        return int(self._combine({tally.label: tally.draws for tally in self.tallies}))

    def frequencies(self) -> dict[int, float]:
        return {tally.label: tally.hits / tally.draws for tally in self.tallies if tally.draws}

    def record(self, hits: Hits, admitted: list[NDArray[np.int64]]) -> None:
        """Count a batch, given the positions of the rows that each class took from it."""
        for tally, rows in zip(self.tallies, admitted, strict=True):
            if not tally.missing:
                continue
            tally.kept += len(rows)
            end = len(hits.y) if tally.missing else int(rows[-1]) + 1
            stop = hits.stop if tally.missing else int(hits.indices[end - 1]) + 1
            new_hits = int(np.count_nonzero(hits.y[:end] == tally.label))
            new_draws = self.recipe.draws_before(stop, tally.label) - tally.draws
            tally.hits += new_hits
            tally.draws += new_draws
            tally.barren_hits = 0 if len(rows) else tally.barren_hits + new_hits
            tally.barren_draws = 0 if len(rows) else tally.barren_draws + new_draws
        self.next_index = hits.stop
        self._largest_phi = max(self._largest_phi, hits.largest_phi)

    def batches(self, threads: int, seconds: float, at_once: int = 1) -> Iterator[Batch]:
        """Plan batches of about `seconds` on `threads`, of which `at_once` run side by side.

        Their sizes have no effect on the rows.
        """
        start, step = self.next_index, 2 if self.recipe.is_paired else 1
        while unfilled := self.unfilled:
            cost = self._combine({tally.label: self._seconds[tally.label] for tally in unfilled})
            share = sum((tally.hits + 1) / (tally.draws + 1) for tally in unfilled)
            by_memory = BATCH_BYTES / (self.recipe.problem.row_bytes + 32) / min(share, 1)
            by_time = threads * max(seconds / cost, min(8, 10 / cost))
            # Stopping where the first class fills spares the work of keeping more of it.
            by_need = min(self._expected_draws(tally) for tally in unfilled) / at_once
            draws = max(min(by_need, by_time, by_memory), threads, min(1e-4 / cost, by_memory))
            stop = min(start + step * math.ceil(draws), self._last_index())
            if stop <= start:
                return
            yield Batch(start, stop, tuple(tally.label for tally in unfilled))
            start = stop

    def check(self) -> None:
        """Raise InfeasibleError if the run cannot end within the budget."""
        for tally in self.unfilled:
            seen_enough = tally.barren_hits > CHANCES * tally.kept > 0
            tried_enough = tally.barren_draws > CHANCES * self._instances
            barren_seconds = tally.barren_draws * self._seconds[tally.label]
            if (seen_enough or tried_enough) and barren_seconds > 1:
                raise self._used_up(tally)
        draws = {t.label: t.draws + t.missing / self._best_rate(t) for t in self.tallies}
        work = self._combine({label: draws[label] * self._costs[label] for label in draws})
        if self.unfilled and (work > self._limit or self.next_index >= self._last_index()):
            raise self._too_rare(
                max(self.unfilled, key=lambda t: draws[t.label] * self._costs[t.label])
            )

    def _combine(self, by_label: dict[int, float]) -> float:
        """Classes with their own draws add up; classes that share them take the larger."""
        return sum(by_label.values()) if self.recipe.is_paired else max(by_label.values())

    def _last_index(self) -> int:
        cost = self._combine({tally.label: self._costs[tally.label] for tally in self.unfilled})
        if not self.recipe.is_paired:
            return int(self._limit / cost)
        spent = sum(t.draws * self._costs[t.label] for t in self.tallies if not t.missing)
        return int(2 * (self._limit - spent) / cost)

    def _expected_draws(self, tally: Tally) -> float:
        if not tally.kept or tally.barren_draws:
            return max(tally.missing, tally.barren_draws)
        return min(tally.missing * tally.draws / tally.kept, max(16 * tally.draws, tally.missing))

    def _best_rate(self, tally: Tally) -> float:
        """A rate of new rows that the true one is very unlikely to pass."""
        rate = min(1, (tally.kept + 4 * math.sqrt(tally.kept) + 10) / max(tally.draws, 1))
        # The absence of positives alone would take the whole budget to rule out a small request.
        reach = self._largest_phi / self.recipe.problem.positive_threshold
        patient = tally.draws > max(100, DEFAULT_SECONDS / 100 / self._seconds[1])
        if tally.label > 0 and patient and 0 < reach < 1 and self.recipe.sampler != "anneal":
            rate *= reach**TAIL_POWER
        return min(rate, self._positive_bound) if tally.label > 0 else rate

    def _used_up(self, tally: Tally) -> InfeasibleError:
        return InfeasibleError(
            f"there seem to be too few distinct {tally.name} rows: {tally.needed:,} were asked "
            f"for, and {tally.draws:,} draws gave {tally.kept:,}, with none new in the last "
            f"{tally.barren_draws:,}. Ask for fewer, raise n or k, or loosen the threshold"
        )

    def _too_rare(self, tally: Tally) -> InfeasibleError:
        allowed = f"{self._limit / self._costs[tally.label]:,.0f} draws"
        budget = "max_draws" if self._max_draws is not None else "about ten minutes of one core"
        seen = "each takes at least one draw"
        ways = ["ask for fewer rows", "raise max_draws"]
        if tally.kept:
            rate = tally.kept / tally.draws
            seen = f"{tally.draws:,} draws gave {tally.kept:,}, a rate of {rate:.2g}"
            affordable = max(tally.kept, 0.8 * rate * self._limit / self._combine(self._costs))
            needed = self._combine(dict.fromkeys(self._costs, 1.3 * tally.needed / rate))
            ways = [
                f"ask for at most about {affordable:,.0f} a class",
                f"raise max_draws to about {needed:,.0f}",
            ]
        elif tally.label > 0 and not tally.draws and self._positive_bound < 1:
            seen = f"the variance of Φ keeps their rate below {self._positive_bound:.2g}"
            ways = ["lower positive_threshold", 'use sampler="anneal"']
        elif tally.draws:
            seen, ways = (
                f"{tally.draws:,} draws gave none, a rate below {3 / tally.draws:.2g}",
                ways[1:],
            )
        if tally.draws:
            ways = self._other_settings(tally) + ways
        return InfeasibleError(
            f"{tally.needed:,} distinct {tally.name} rows are out of reach of {allowed} "
            f"({budget}): {seen}. What would work: {'; or '.join(ways)}"
        )

    def _other_settings(self, tally: Tally) -> list[str]:
        ways, is_reached = [], self._largest_phi >= self.recipe.problem.positive_threshold
        if self.recipe.negatives == "matched" and is_reached:
            ways.append('use negatives="sampled", as swaps may not lower Φ enough')
        if tally.label < 0:
            if self.recipe.sampler == "fourier":
                ways.append('use sampler="anneal" or "random", as Fourier draws lean positive')
            return [*ways, "raise negative_threshold"]
        if self.recipe.sampler != "anneal":
            ways.append('use sampler="anneal", which reaches high thresholds')
        return [*ways, f"lower positive_threshold (the largest Φ seen was {self._largest_phi:.3g})"]
