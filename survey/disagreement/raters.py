"""Each rater against the rest. For staff only."""

import math

from django.db.models import F

from catalog.models import Collection
from survey.disagreement.scores import PairScores
from survey.disagreement.shapes import RaterFigures


def rater_figures(collection: Collection, table: PairScores) -> list[RaterFigures]:
    """Those with the most answers first."""
    import pandas as pd  # not at start-up, which every command pays for

    scores = pd.DataFrame({"rater": table.rater, "score": table.score})
    others = pd.Series(table.sizes[table.pair] - 1)
    others = others.where(others > 0)
    # From the pair's mean without their own score.
    scores["gap"] = (table.score - table.means[table.pair]) * (others + 1) / others
    scores["distance"] = scores["gap"].abs()
    scores["same"] = (table.counts[table.pair, table.score - 1] - 1) / others
    figures = (
        scores.groupby("rater")
        .agg(
            compared=("gap", "count"),
            bias=("gap", "mean"),
            spread=("score", "std"),
            distance=("distance", "mean"),
            agreement=("same", "mean"),
        )
        .reindex(range(len(table.rater_keys)))  # some have only said "not sure"
        .fillna({"compared": 0})
        .assign(key=table.rater_keys, answers=table.answers_by_rater)
    )
    known = {row["id"]: row for row in collection.raters.values("id", "simulated", rater=F("external_id"))}
    rows = figures.replace(math.nan, None).to_dict("records")
    raters = (RaterFigures.model_validate(row | known[row["key"]]) for row in rows)
    return sorted(raters, key=lambda one: (-one.answers, one.rater))


def sorted_raters(figures: list[RaterFigures], order: str) -> list[RaterFigures]:
    """By a field, or by `-field` for the highest first. Those who lack the figure come last."""
    name, sign = order.removeprefix("-"), -1 if order.startswith("-") else 1
    return sorted(
        figures, key=lambda one: math.inf if getattr(one, name) is None else sign * getattr(one, name)
    )
