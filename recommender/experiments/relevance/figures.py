"""From each model's guesses to the report's figures."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from recommender.learning.evaluation.rating import (
    BY_ANSWER,
    SHUFFLED,
    Guesses,
    best_constant,
    leak_tests,
    leaks,
)
from recommender.learning.evaluation.statistics import (
    FEWEST_IN_A_BIN,
    mean_interval,
    paired_test,
    reliability,
)
from survey.models import SCALE, TagKind

GIVEN_RATER = ", given the rater"


class Variant(NamedTuple):
    model: str
    split: str
    without: str = ""  # a group of features


def measure(
    guesses: dict[Variant, Guesses], tag_kinds: np.ndarray, reserved_items: np.ndarray
) -> dict[str, Any]:
    main = {
        variant.model: its for variant, its in guesses.items() if variant == Variant(variant.model, BY_ANSWER)
    }
    order = sorted(main, key=lambda model: main[model].mae().mean())
    folds = main[order[0]].folds
    asked = folds.answers.take(main[order[0]].rows())
    groups = {kind: tag_kinds[asked.tags] == kind for kind in TagKind.values} | {
        "reserved": reserved_items[asked.items]
    }
    groups = {name: members for name, members in groups.items() if members.sum() >= FEWEST_IN_A_BIN}

    models = {model: _breakdown(main[model], asked.scores, groups) for model in order}
    for variant, its in guesses.items():
        if variant.split != SHUFFLED and not variant.without:
            models[variant.model][f"by_{variant.split}"] = _errors(its)
    pairs = list(combinations(order, 2))
    ablations = {variant: its for variant, its in guesses.items() if variant.without}
    shuffled = {variant.model: its for variant, its in guesses.items() if variant.split == SHUFFLED}
    return {
        "answers": len(asked),
        "folds": folds.count,
        "groups": {name: int(members.sum()) for name, members in groups.items()},
        "ranking": order,
        "models": models,
        "best_constant": _errors(best_constant(folds)),
        "tests": [
            {"better": a, "worse": b, **paired_test(main[b].mae(), main[a].mae(), len(pairs))}
            for a, b in pairs
        ],
        "ablations": [
            {
                "model": variant.model,
                "without": variant.without,
                **_errors(its),
                "worth": paired_test(its.mae(), main[variant.model].mae(), len(ablations)),
            }
            for variant, its in ablations.items()
        ],
        "leak_check": _leak_check(shuffled),
    }


def _errors(guesses: Guesses) -> dict[str, Any]:
    mae = guesses.mae()
    return {"mae": mean_interval(mae), "rmse": mean_interval(guesses.rmse()), "mae_by_fold": mae.tolist()}


def _breakdown(guesses: Guesses, scores: np.ndarray, groups: dict[str, np.ndarray]) -> dict[str, Any]:
    errors, expected = np.abs(guesses.joined("rating") - scores), guesses.joined("expected")
    return {
        "mae_by_group": {name: mean_interval(errors[members]) for name, members in groups.items()},
        "reliability": reliability(expected, scores, min(SCALE), max(SCALE)),
        "expected_by_answer": [
            {"answer": score, "expected": float(expected[scores == score].mean())}
            for score in SCALE
            if np.count_nonzero(scores == score) >= FEWEST_IN_A_BIN
        ],
    }


def _leak_check(shuffled: dict[str, Guesses]) -> list[dict[str, Any]]:
    return [
        {"model": model, **_errors(its), "above_constant": tests, "leaks": leaks(tests)}
        for model, its in shuffled.items()
        for tests in [leak_tests(its, len(shuffled))]
    ]
