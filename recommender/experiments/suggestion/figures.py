"""From each model's suggestions to the report's figures."""

from typing import Any

import numpy as np

from recommender.experiments.document import Example, Suggested
from recommender.experiments.options import RANDOM
from recommender.learning.evaluation.statistics import (
    bootstrap_ratios,
    calibration_error,
    paired_test,
    reliability,
)
from recommender.learning.evaluation.suggesting import DEPTH, PERCENTS, Holdout, Ranking, rare_tags

LIST = 10  # how many suggestions a figure is about, unless its name says otherwise
THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7)
EXAMPLES, MODELS_IN_EXAMPLES = 4, 3

Rankings = dict[str, dict[int, Ranking]]  # by model, then by the percent of tags kept


def measure(holdout: Holdout, rankings: Rankings) -> dict[str, Any]:
    recalls = {
        model: {f"p{p}": _recall_by_item(ranking) for p, ranking in its.items()}
        for model, its in rankings.items()
    }
    for its in recalls.values():
        its["overall"] = np.mean(list(its.values()), axis=0)
    # Where no model does better than chance, there still has to be one to name.
    order = sorted(recalls, key=lambda model: (model == RANDOM, -recalls[model]["overall"].mean()))
    best, *others = order
    rare = rare_tags(holdout.training_corpus().items.tags)
    comparisons = len(others) * (len(PERCENTS) + 1)
    return {
        "items": len(holdout.corpus.items),
        "test_items": len(holdout.test_rows),
        "tags": len(holdout.corpus.names["tags"]),
        "autotags": len(holdout.corpus.names["autotags"]),
        "rare_tags": int(rare.sum()),
        "ranking": order,
        "models": {
            model: {f"p{p}": _quality(ranking, rare, holdout.seed) for p, ranking in its.items()}
            for model, its in rankings.items()
        },
        "comparisons": comparisons,
        "lead_over": {
            other: {
                key: paired_test(recalls[best][key], its, comparisons) for key, its in recalls[other].items()
            }
            for other in others
        },
    }


def _recall_by_item(ranking: Ranking) -> np.ndarray:
    """Each item's hits, scaled so that their mean is the micro-averaged recall."""
    return ranking.found(LIST) / ranking.wanted.mean()


def _quality(ranking: Ranking, rare: np.ndarray, seed: int) -> dict[str, Any]:
    each = np.ones(len(ranking.wanted))
    ratios = {
        **{f"recall_at_{m}": (ranking.found(m), ranking.wanted) for m in (3, LIST)},
        **{f"precision_at_{m}": (ranking.found(m), m * each) for m in (3, LIST)},
        "ndcg_at_10": (ranking.ndcg(LIST), each),
    }
    offered = ranking.offered[:, :LIST]
    chances, hits = ranking.scores[:, :LIST][offered].clip(0, 1), ranking.hits[:, :LIST][offered]
    return {
        **bootstrap_ratios(ratios, seed),
        "recall_curve": [ranking.recall(m) for m in range(1, DEPTH + 1)],
        "rare_recall": ranking.recall_among(rare, LIST),
        "rare_coverage": ranking.coverage(rare, LIST),
        "calibration_error": calibration_error(chances, hits),
        "reliability": reliability(chances, hits),
        "thresholds": [
            {
                "threshold": threshold,
                "suggestions": float(passed.sum() / len(each)),
                "precision": float(hits[passed].mean()) if passed.any() else None,
            }
            for threshold in THRESHOLDS
            for passed in [chances >= threshold]
        ],
    }


def examples(
    holdout: Holdout, rankings: Rankings, order: list[str], titles: list[tuple[int, str]]
) -> list[Example]:
    """`titles` holds places among the test items."""
    names, percent = np.array(holdout.corpus.names["tags"], dtype=object), PERCENTS[0]
    asked, withheld = holdout.questions(percent)
    shown = {model: rankings[model][percent] for model in order[:-1][:MODELS_IN_EXAMPLES]}

    def suggested(ranking: Ranking, n: int) -> list[tuple[str, bool]]:
        places = np.flatnonzero(ranking.offered[n, :LIST])
        return list(zip(names[ranking.columns[n, places]], ranking.hits[n, places].tolist(), strict=True))

    return [
        Example(
            item=title,
            kept=sorted(names[asked.tags[[n]].indices]),
            withheld=sorted(names[withheld[[n]].indices]),
            suggested=[
                Suggested(model=model, tags=suggested(ranking, n)) for model, ranking in shown.items()
            ],
        )
        for n, title in titles
    ]
