"""How far figures can be trusted: calibration, and intervals and paired tests at 99% as in the paper."""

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
    mean = float(values.mean())
    reach = float(stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2)) * _standard_error(values)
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


BINS = 10
# A smaller bin is noise, and for survey answers it would come close to showing single ones.
FEWEST_IN_A_BIN = 10


class Bin(TypedDict):
    predicted: float
    actual: float
    count: int


def reliability(predicted: np.ndarray, actual: np.ndarray, low: float = 0, high: float = 1) -> list[Bin]:
    """Mean prediction and mean outcome, in bins of equal width."""
    return [one for one in _bins(predicted, actual, low, high) if one["count"] >= FEWEST_IN_A_BIN]


def calibration_error(chances: np.ndarray, hits: np.ndarray) -> float:
    """The mean gap between a bin's score and its share of hits, weighted by its size."""
    gaps = (one["count"] * abs(one["predicted"] - one["actual"]) for one in _bins(chances, hits, 0, 1))
    return sum(gaps) / max(1, len(chances))


def _bins(predicted: np.ndarray, actual: np.ndarray, low: float, high: float) -> list[Bin]:
    place = np.digitize(predicted, np.linspace(low, high, BINS + 1)[1:-1])
    counts, guesses, outcomes = (np.bincount(place, weights) for weights in (None, predicted, actual))
    return [
        {"predicted": float(guesses[n] / count), "actual": float(outcomes[n] / count), "count": int(count)}
        for n, count in enumerate(counts)
        if count
    ]
