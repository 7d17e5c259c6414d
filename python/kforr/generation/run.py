"""One run: the first distinct rows of each class in the order of the draws, then shuffled."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kforr import _core
from kforr._memory import require_memory
from kforr._progress import Progress, track
from kforr.dataset import Dataset, Provenance
from kforr.generation.batches import Hits, run_here
from kforr.generation.budget import Budget
from kforr.generation.cluster import count_threads, run_on_cluster
from kforr.generation.queues import Queue, Rows
from kforr.generation.recipe import Recipe

FINGERPRINT_BYTES = 12


@dataclass
class Run:
    recipe: Recipe
    counts: dict[int, int]
    max_draws: int | None
    n_jobs: int | None
    progress: Progress
    checkpoint: str | os.PathLike[str] | None
    client: Any
    any_seed: bool

    @property
    def n_rows(self) -> int:
        return self.counts[1] + self.counts[-1]

    @property
    def block_rows(self) -> int:
        """The rows that are shuffled together; each block has both classes in proportion."""
        return 2 * min(2**15, max(1, 2**24 // self.recipe.problem.row_bytes))

    def require_memory(self, bytes_per_row: int, way_out: str) -> None:
        size = self.n_rows * (bytes_per_row + FINGERPRINT_BYTES)
        require_memory(size, f"{self.n_rows:,} rows", way_out)

    def collect(self, queues: Sequence[Queue]) -> Provenance:
        """Fill the queues of the positives and of the negatives."""
        budget = Budget(self.recipe, self.counts, self.max_draws)
        parents = self.counts[-1] if self.recipe.negatives == "matched" else 0
        distinct = _core.Distinct(self.n_rows + parents)
        with track(self.progress, "generating") as report, contextlib.ExitStack() as stack:
            report(0, self.n_rows)
            for hits in self._hits(budget, stack):
                room = [tally.missing for tally in budget.tallies]
                admitted = distinct.admit(hits.fingerprints, hits.parents, hits.y, room)
                for queue, rows in zip(queues, admitted, strict=True):
                    if len(rows):
                        queue.put((hits.packed.take(rows, axis=0), hits.phi.take(rows)))
                budget.record(hits, admitted)
                report(sum(tally.kept for tally in budget.tallies), self.n_rows)
                if not budget.unfilled:
                    break
        return self.recipe.provenance(budget.n_draws, budget.frequencies())

    def _hits(self, budget: Budget, stack: contextlib.ExitStack) -> Iterator[Hits]:
        """Yield batches in order; the caller records each in `budget` before it asks again."""
        threads, checkpoint = self.recipe.threads(self.n_jobs), None
        if self.checkpoint is not None:
            from kforr.generation.checkpoint import Checkpoint

            checkpoint = Checkpoint(self.checkpoint, self.recipe, self.counts, self.any_seed)
            stack.callback(checkpoint.close)
            self.recipe = checkpoint.recipe
            yield from checkpoint.finished()
        budget.check()
        # A plan may end while the budget is not spent, when a class fills behind it on a cluster.
        while budget.unfilled:
            if self.client is None:
                batches = budget.batches(threads, seconds=0.25 if checkpoint is None else 1)
                results = run_here(self.recipe, batches, self.n_jobs)
            else:
                batches = budget.batches(1, seconds=1, at_once=count_threads(self.client))
                results = run_on_cluster(self.recipe, batches, self.client)
                stack.callback(results.close)
            for hits in results:
                if checkpoint is not None:
                    checkpoint.keep(budget.next_index, hits)
                yield hits
                budget.check()

    def allocate(self, count: int) -> Rows:
        return np.empty((count, self.recipe.problem.row_bytes), np.uint8), np.empty(count)

    def blocks(self, rows: range) -> Iterator[tuple[slice, slice]]:
        """The shares of the positives and of the negatives in each block, before it is shuffled."""
        for start in rows[:: self.block_rows]:
            stop = min(start + self.block_rows, rows.stop)
            middle = start + self._positives_before(stop) - self._positives_before(start)
            yield slice(start, middle), slice(middle, stop)

    def assemble(
        self, queues: Sequence[Queue], rows: range, into: Rows, provenance: Provenance
    ) -> Dataset:
        """Take the next `rows` of the dataset from the queues, starting at a whole block."""
        (packed, phi), y = into, np.empty(len(rows), np.int8)
        sorted_packed, sorted_phi = self.allocate(min(self.block_rows, len(rows)))
        for positives, negatives in self.blocks(rows):
            start, stop = positives.start, negatives.stop
            for queue, share in zip(queues, (positives, negatives), strict=True):
                part = slice(share.start - start, share.stop - start)
                queue.take((sorted_packed[part], sorted_phi[part]))
            order = _core.permutation(stop - start, self.recipe.seed, start // self.block_rows)
            block = slice(start - rows.start, stop - rows.start)
            sorted_packed.take(order, axis=0, out=packed[block], mode="clip")
            sorted_phi.take(order, out=phi[block], mode="clip")
            y[block] = 2 * (order < positives.stop - start).view(np.int8) - 1
        return Dataset(self.recipe.problem, packed, y, phi, provenance)

    def _positives_before(self, row: int) -> int:
        return row * self.counts[1] // self.n_rows
