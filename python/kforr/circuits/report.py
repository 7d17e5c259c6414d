"""What a verification found, and the intervals that it rests on."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from kforr._arguments import as_float, as_int
from kforr.problem import Problem

CONFIDENCE = 0.999


@dataclass(frozen=True, eq=False, repr=False)
class VerificationReport:
    """The result of `verify`. Rows are named by their index in the dataset, from 0.

    Attributes
    ----------
    rows : ndarray of int64, shape (n_checked,)
        The rows checked, in ascending order.
    phi, lower, upper : ndarray of float64, shape (n_checked,)
        The circuit's Φ for each of `rows`, and the interval that holds the true value.
    mismatches : ndarray of int64
        The rows whose label lies outside their interval. Without shots, also those whose stored
        Φ does.
    undecided : ndarray of int64
        The rows whose interval allows their label but also another class. Empty without shots.
    shots : int or None
        The shots a row; None if amplitudes were read.
    confidence : float
        The least probability with which all intervals from shots hold at once.
    shots_needed : int
        The shots a row with which no row labelled +1 or -1 can stay undecided.
    """

    rows: NDArray[np.int64]
    phi: NDArray[np.float64]
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    mismatches: NDArray[np.int64]
    undecided: NDArray[np.int64]
    shots: int | None
    confidence: float
    shots_needed: int

    @property
    def ok(self) -> bool:
        """Whether no row was shown to be wrong. Some may be undecided: see `conclusive`."""
        return not len(self.mismatches)

    @property
    def conclusive(self) -> bool:
        """Whether every row was decided, as right or as wrong."""
        return not len(self.undecided)

    def __bool__(self) -> bool:
        # Otherwise `assert verify(ds)` could never fail.
        return self.ok

    def __str__(self) -> str:
        wrong, undecided = len(self.mismatches), len(self.undecided)
        method = "by statevector" if self.shots is None else f"with {self.shots:,} shots each"
        text = (
            f"{len(self.rows):,} rows checked {method}: "
            f"{len(self.rows) - wrong - undecided:,} agree, {wrong:,} disagree"
        )
        if self.shots is None:
            return text
        return (
            f"{text}, {undecided:,} undecided at confidence {self.confidence}; "
            f"the gap between the classes needs {self.shots_needed:,} shots"
        )

    def __repr__(self) -> str:
        return f"<VerificationReport: {self}>"


def shots_needed(
    positive_threshold: float,
    negative_threshold: float,
    n_rows: int = 1,
    *,
    confidence: float = CONFIDENCE,
) -> int:
    """The shots a row that make every interval of `verify` narrower than the thresholds' gap.

    This is Hoeffding's bound, 8·ln(2·n_rows / (1 - confidence)) / gap², whose interval contains
    the Clopper-Pearson one. Rows far from a threshold are decided with fewer.

    Examples
    --------
    >>> shots_needed(0.6, 0.01, n_rows=1000)
    334
    """
    problem = Problem(1, 1, "policy", positive_threshold, negative_threshold)
    gap = Fraction(problem.positive_threshold) - Fraction(problem.negative_threshold)
    return math.ceil(Fraction(-8 * math.log(tail_probability(confidence, n_rows))) / gap**2)


def tail_probability(confidence: float, n_rows: int) -> float:
    """The risk left to each end of each row's interval (Bonferroni's correction)."""
    if not 0 < as_float("confidence", confidence) < 1:
        raise ValueError(f"confidence must lie between 0 and 1, such as 0.999, not {confidence}")
    return (1 - float(confidence)) / (2 * as_int("n_rows", n_rows, 1))


def shot_intervals(
    phi: NDArray[np.float64], shots: int, tail: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Clopper-Pearson intervals for Φ from its estimates, exact at any number of shots."""

    def lower_end(estimates: NDArray[np.float64]) -> NDArray[np.float64]:
        zeros, places = np.unique(np.rint((1 + estimates) * shots / 2), return_inverse=True)
        probability = np.where(zeros > 0, betaincinv(zeros.clip(1), shots - zeros + 1, tail), 0)
        return np.asarray(2 * probability[places] - 1, dtype=np.float64)

    return lower_end(phi), -lower_end(-phi)
