"""Everything that fixes a sequence of draws, validated once."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from kforr import _core
from kforr._arguments import RandomState, as_seed, one_of
from kforr._memory import require_memory
from kforr.dataset import Provenance
from kforr.encoding import as_numeric
from kforr.evaluation import threads_that_fit
from kforr.moments import phi_moments
from kforr.problem import Problem, count_policy_functions

Sampler = Literal["random", "fourier", "anneal"]
Negatives = Literal["sampled", "matched"]
SAMPLERS: tuple[Sampler, ...] = ("random", "fourier", "anneal")
NEGATIVES: tuple[Negatives, ...] = ("sampled", "matched")


@dataclass(frozen=True)
class Recipe:
    problem: Problem
    sampler: Sampler
    negatives: Negatives
    weights: tuple[float, ...] | None
    seed: int

    @classmethod
    def checked(
        cls,
        problem: Problem,
        sampler: Sampler,
        negatives: Negatives,
        weights: ArrayLike | None,
        random_state: RandomState,
    ) -> "Recipe":
        sampler = one_of("sampler", sampler, SAMPLERS)
        negatives = one_of("negatives", negatives, NEGATIVES)
        if problem.space == "policy" and min(problem.n, problem.k) < 3:
            raise ValueError(
                f"sampling the policy space needs n >= 3 and k >= 3, not n={problem.n} and "
                f'k={problem.k}: raise them, or use space="general"'
            )
        if negatives == "matched" and problem.k < 4:
            raise ValueError(
                f"matched negatives need k >= 4, because at k={problem.k} no swap of functions "
                'changes Φ: use negatives="sampled"'
            )
        if weights is not None and (sampler, problem.space) != ("random", "policy"):
            raise ValueError(
                'weights are chances of policy functions: use them with sampler="random" and '
                'space="policy", or leave them out'
            )
        checked = None if weights is None else _checked_weights(weights, problem.n)
        return cls(problem, sampler, negatives, checked, as_seed(random_state))

    @property
    def is_paired(self) -> bool:
        """Whether the classes have their own draws: positives at even indices, negatives at odd."""
        return self.sampler == "anneal" or self.negatives == "matched"

    def draws_before(self, index: int, label: int) -> int:
        """How many of the draws before `index` could have given `label`."""
        return (index + (label > 0)) // 2 if self.is_paired else index

    def seconds_per_draw(self, label: int = 1) -> float:
        """An estimate for one core, from n and k alone, so that it is the same everywhere."""
        n, k, size = self.problem.n, self.problem.k, 1 << self.problem.n
        slow_memory = 1 + max(0, n - 14) / 4
        transform = size * (n + 3) * (0.025e-9 if n <= 6 else 0.05e-9) * slow_memory
        is_general = self.problem.space == "general"
        evaluation = 30e-9 + k * (
            transform if is_general or n <= 6 else 25e-9 + size * 0.04e-9 * slow_memory
        )
        if self.sampler == "fourier":
            cost = evaluation + k * (100e-9 + size * 1e-9 + 2 * transform)
        elif self.sampler == "anneal" and (label > 0 or self.negatives == "matched"):
            sweeps = 5 + 20 / k if is_general else 3 + n * n / 6
            cost = sweeps * k * (400e-9 + size * 0.5e-9 + 0.8 * transform)
            cost += 60 * evaluation * (self.negatives == "matched")
        else:
            cost = evaluation
        return cost

    def count_instances(self) -> float:
        """The number of different rows that can be drawn; infinite if there are above 2**200."""
        n, k = self.problem.n, self.problem.k
        if self.problem.space == "general":
            return 2**self.problem.width if self.problem.width <= 200 else math.inf
        used = np.ones(count_policy_functions(n)) if self.weights is None else self.weights
        everything = int(np.count_nonzero(used))
        if k * math.log2(everything) > 200:
            return math.inf
        return int(everything**k - int(np.count_nonzero(used[: -math.comb(n, 3)])) ** k)

    def bound_positive_rate(self) -> float:
        """Chebyshev's bound on the share of positives, where draws are too slow to find out."""
        problem = self.problem
        if self.sampler != "random" or self.weights or problem.n < 20 or problem.k > 1000:
            return 1
        mean, variance = phi_moments(problem.n, problem.k, space=problem.space)
        return min(
            1, (mean**2 + variance) / problem.positive_threshold / problem.positive_threshold
        )

    def threads(self, n_jobs: int | None) -> int:
        """The threads to use, given what each holds: state vectors and an instance or three."""
        instances = (4 if self.negatives == "matched" else 2) * self.problem.row_bytes
        require_memory(instances, f"one row at n={self.problem.n}", "lower n or k")
        states = {"random": 1.5, "fourier": 3.5, "anneal": 3}[self.sampler]
        return threads_that_fit(self.problem, n_jobs, states + instances / (8 << self.problem.n))

    def provenance(self, n_draws: int, frequencies: dict[int, float]) -> Provenance:
        return Provenance(
            sampler=self.sampler,
            negatives=self.negatives,
            weights=self.weights,
            seed=self.seed,
            version=_core.__version__,
            n_draws=n_draws,
            positive_frequency=frequencies.get(1),
            negative_frequency=frequencies.get(-1),
        )


def _checked_weights(weights: ArrayLike, n: int) -> tuple[float, ...]:
    values = as_numeric("weights", weights)
    expected = count_policy_functions(n)
    if values.shape != (expected,) or values.dtype.kind == "c":
        raise ValueError(
            f"weights must be {expected} real numbers, one for each row of "
            f"kforr.policy_functions({n}), but has shape {values.shape} and type {values.dtype}"
        )
    values = values.astype(np.float64)
    wrong = np.flatnonzero(~((values >= 0) & (values <= 1e300)))
    if wrong.size:
        raise ValueError(
            f"weights must lie between 0 and 1e300, but weights[{wrong[0]}] is {values[wrong[0]]}"
        )
    if not values[-math.comb(n, 3) :].any():
        raise ValueError(
            "every instance has a function of three bits, so at least one of the last "
            f"{math.comb(n, 3)} weights must be positive"
        )
    return tuple(values.tolist())
