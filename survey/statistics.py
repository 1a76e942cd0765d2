"""Intervals, tests and coefficients of agreement. Each gives None where the data cannot support a figure.

They are written on `scipy.special`, since `scipy.stats` and statsmodels add a second to a page's first load.
"""

import math
from dataclasses import dataclass

import numpy as np

CONFIDENCE = 0.99  # as in the paper
FEWEST_FOR_JACKKNIFE = 10
LEAST_REACH = 1e-9  # of an interval: a sample with no variation at all would claim certainty


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    low: float | None = None
    high: float | None = None


def critical_value(freedom: float = math.inf) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2))


def half_width(values: np.ndarray) -> float | None:
    """Of the interval around their mean."""
    if len(values) < 2:
        return None
    reach = critical_value(len(values) - 1) * float(values.std(ddof=1)) / math.sqrt(len(values))
    return reach if reach > LEAST_REACH else None


def welch_test(first: np.ndarray, second: np.ndarray) -> tuple[float, float] | None:
    """t, and its two-sided p."""
    from scipy.special import stdtr

    if min(len(first), len(second)) < 2:
        return None
    a, b = (values.var(ddof=1) / len(values) for values in (first, second))
    if a + b < 1e-20:  # equal values, but for rounding
        return None
    t = (first.mean() - second.mean()) / math.sqrt(a + b)
    freedom = (a + b) ** 2 / (a**2 / (len(first) - 1) + b**2 / (len(second) - 1))
    return float(t), float(2 * stdtr(freedom, -abs(t)))


def coincidences(counts: np.ndarray) -> np.ndarray:
    """Krippendorff's matrix for each row of `counts`: how often two of its raters gave each two scores."""
    meetings = counts[:, :, None] * (counts[:, None, :] - np.eye(counts.shape[1]))
    return meetings / (counts.sum(axis=1) - 1)[:, None, None]


def agreement(matrix: np.ndarray, within: int) -> float:
    """The share of a coincidence matrix in which the two scores are at most `within` apart."""
    return float(np.triu(np.tril(matrix, within), -within).sum() / matrix.sum())


def ordinal_alpha(matrices: np.ndarray) -> Estimate:
    """From each unit's coincidences, with a jackknife interval that leaves out one unit at a time."""
    whole, units = matrices.sum(axis=0), len(matrices)
    alpha = float(_alphas(whole[None])[0])
    if math.isnan(alpha):
        return Estimate()
    left_out = _alphas(whole - matrices)
    if units < FEWEST_FOR_JACKKNIFE or np.isnan(left_out).any():
        return Estimate(alpha)
    return _coefficient(alpha, critical_value(units - 1) * math.sqrt((units - 1) * left_out.var()))


def _alphas(matrices: np.ndarray) -> np.ndarray:
    totals = np.rint(matrices.sum(axis=2))
    ranks = totals.cumsum(axis=1) - totals / 2
    distances = (ranks[:, :, None] - ranks[:, None, :]) ** 2
    observed = np.einsum("nij,nij->n", matrices, distances) * (totals.sum(axis=1) - 1)
    by_chance = np.einsum("ni,nj,nij->n", totals, totals, distances)
    return 1 - observed / np.where(by_chance > 0, by_chance, np.nan)


def cohens_kappa(table: np.ndarray) -> Estimate:
    """From two judges' cross-table, with the large-sample interval of Fleiss, Cohen and Everitt."""
    shares = table / table.sum()
    rows, columns = shares.sum(axis=1), shares.sum(axis=0)
    chance = rows @ columns
    if chance == 1:
        return Estimate()
    kappa = float((shares.trace() - chance) / (1 - chance))
    influence = np.eye(len(table)) - (1 - kappa) * (columns[:, None] + rows[None, :])
    spread = (shares * (influence - (shares * influence).sum()) ** 2).sum()
    return _coefficient(kappa, critical_value() * math.sqrt(spread / table.sum()) / float(1 - chance))


def _coefficient(value: float, reach: float) -> Estimate:
    return (
        Estimate(value, max(-1.0, value - reach), min(1.0, value + reach))
        if reach > LEAST_REACH
        else Estimate(value)
    )
