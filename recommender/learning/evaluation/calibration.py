"""Whether predictions mean what they say."""

from typing import TypedDict

import numpy as np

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
