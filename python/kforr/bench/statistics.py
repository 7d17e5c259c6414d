"""Intervals and tests for accuracies."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri


def wilson_interval(share: float, rows: float, confidence: float = 0.95) -> tuple[float, float]:
    """Wilson's score interval for a share seen in `rows` independent trials."""
    spread = ndtri((1 + confidence) / 2) ** 2 / rows
    centre = share + spread / 2
    half = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low, high = (centre - half) / (1 + spread), (centre + half) / (1 + spread)
    return float(np.clip(low, 0, share)), float(np.clip(high, share, 1))


def effective_rows(correct: NDArray[np.bool_]) -> float:
    """The independent trials that outcomes of shape (splits, test rows) are worth.

    Splits of one dataset share rows, so their mean is credited with the precision of one split,
    and with less where the splits disagree by more than that explains.
    """
    share, scatter = correct.mean(), _variance_of_mean(correct.mean(axis=1))
    return float(min(correct.shape[1], share * (1 - share) / scatter if scatter else np.inf))


def paired_p_value(first: NDArray[np.bool_], second: NDArray[np.bool_]) -> float:
    """McNemar's two-sided test with continuity correction, on counts averaged over the splits."""
    leads = first.sum(axis=1) - second.sum(axis=1)
    variance = max((first != second).sum(axis=1).mean(), _variance_of_mean(leads))
    excess = abs(leads.mean()) - 1
    return float(2 * ndtr(-excess / np.sqrt(variance))) if excess > 0 else 1.0


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Adjust p-values so that the chance of any false finding among them is controlled."""
    values = np.asarray(p_values, dtype=float)
    order = np.argsort(values)
    adjusted = np.empty_like(values)
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return adjusted.clip(max=1)


def _variance_of_mean(values: NDArray[np.number]) -> float:
    return float(values.var(ddof=1) / len(values)) if len(values) > 1 else 0.0
