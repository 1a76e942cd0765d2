"""Each rater against the rest. For staff only."""

import math

import numpy as np

from catalog.models import Collection
from survey.disagreement.shapes import RaterFigures
from survey.disagreement.table import Table


def rater_figures(collection: Collection, table: Table) -> list[RaterFigures]:
    """Those with the most answers first."""

    def total(raters: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(raters, values, minlength=len(table.rater_keys))

    scored = total(table.rater)
    own_means = _ratio(total(table.rater, table.score), scored)
    variances = _ratio(total(table.rater, (table.score - own_means[table.rater]) ** 2), scored - 1)

    shared = table.sizes[table.pair] > 1
    rater, pair, score = table.rater[shared], table.pair[shared], table.score[shared]
    others = table.sizes[pair] - 1
    gaps = (score - table.means[pair]) * (others + 1) / others  # from the mean without their own score
    compared = total(rater)
    columns = {
        "bias": _ratio(total(rater, gaps), compared),
        "spread": np.sqrt(variances),
        "distance": _ratio(total(rater, np.abs(gaps)), compared),
        "agreement": _ratio(total(rater, (table.counts[pair, score - 1] - 1) / others), compared),
    }
    known = {row[0]: row for row in collection.raters.values_list("pk", "external_id", "simulated")}
    figures = [
        RaterFigures(
            key=key,
            rater=known[key][1],
            simulated=known[key][2],
            answers=table.answers_by_rater[row],
            compared=compared[row],
            **{name: None if math.isnan(column[row]) else column[row] for name, column in columns.items()},
        )
        for row, key in enumerate(table.rater_keys.tolist())
    ]
    return sorted(figures, key=lambda one: (-one.answers, one.rater))


def _ratio(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return totals / np.where(counts > 0, counts, np.nan)


def sorted_raters(figures: list[RaterFigures], order: str) -> list[RaterFigures]:
    """By a field, or by `-field` for the highest first. Those who lack the figure come last."""
    name, sign = order.removeprefix("-"), -1 if order.startswith("-") else 1
    return sorted(
        figures, key=lambda one: math.inf if getattr(one, name) is None else sign * getattr(one, name)
    )
