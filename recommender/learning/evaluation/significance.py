"""Intervals and paired tests, all at 99% as in the paper."""

from typing import TypedDict

import numpy as np
from scipy.special import stdtr, stdtrit

CONFIDENCE = 0.99
RESAMPLES = 2000


class Estimate(TypedDict):
    value: float
    low: float
    high: float


class Difference(Estimate):
    p: float  # two-sided, after Bonferroni's correction
    significant: bool


def mean_interval(values: np.ndarray) -> Estimate:
    """Student's interval, for two or more values."""
    mean, reach = (
        float(values.mean()),
        float(stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2)) * _standard_error(values),
    )
    return {"value": mean, "low": mean - reach, "high": mean + reach}


def paired_test(first: np.ndarray, second: np.ndarray, tests: int = 1) -> Difference:
    """A t-test of `first - second`, as one of so many tests. Only p is corrected, as in the paper."""
    # Rounded, or the floating-point noise between equal results could pass for a difference.
    differences = np.round(first.astype(float) - second, 12)
    estimate, error = mean_interval(differences), _standard_error(differences)
    if error:
        p = min(1.0, tests * 2 * float(stdtr(len(differences) - 1, -abs(estimate["value"]) / error)))
    else:
        p = 0.0 if estimate["value"] else 1.0
    return {**estimate, "p": p, "significant": p < 1 - CONFIDENCE}


def _standard_error(values: np.ndarray) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def bootstrap_ratios(ratios: dict[str, tuple[np.ndarray, np.ndarray]], seed: int) -> dict[str, Estimate]:
    """For each numerator and denominator by item, the ratio of their sums, with items resampled."""
    columns = np.array([side for ratio in ratios.values() for side in ratio], dtype=float)
    rng, count = np.random.default_rng(seed), columns.shape[1]
    draws = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    sums = np.array([columns.sum(axis=1), *(columns @ draw for draw in draws)])
    whole, *resampled = sums[:, ::2] / sums[:, 1::2]
    low, high = np.quantile(resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=0)
    return {
        name: {"value": float(whole[n]), "low": float(low[n]), "high": float(high[n])}
        for n, name in enumerate(ratios)
    }
