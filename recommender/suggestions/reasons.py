"""Which inputs drove a suggestion: each is left out in turn, to see how far the score falls."""

from dataclasses import replace
from typing import Any

import numpy as np

from catalog.names import key_of
from recommender.suggestions.blocks import Subject
from recommender.suggestions.engine import SuggestionEngine

MOST_INPUTS = 50
REASONS_SHOWN = 3
LEAST_SHARE = 0.05  # of the score; a smaller fall is noise


def with_reasons(engine: SuggestionEngine, subject: Subject, limit: int) -> dict[str, Any]:
    """An answer in which each suggestion also has `reasons`, strongest first."""
    answer = next(engine.answers([subject], limit))
    inputs = _each_left_out(subject)[:MOST_INPUTS]
    shown = [suggestion["tag"] for suggestion in answer["suggestions"]]
    others = np.delete(
        np.arange(len(engine.tags.names)), [n for tag in shown for n in engine.tags.by_key[key_of(tag)]]
    )
    scores = list(engine.best([subject, *(without for _, _, without in inputs)], limit, others))
    for suggestion in answer["suggestions"]:
        whole, *partial = (each.get(suggestion["tag"], 0.0) for each in scores)
        reasons: list[dict[str, Any]] = [
            {"name": name, "kind": kind, "gain": whole - score}
            for (name, kind, _), score in zip(inputs, partial, strict=True)
            if whole - score > LEAST_SHARE * abs(whole)
        ]
        suggestion["reasons"] = sorted(reasons, key=lambda reason: -reason["gain"])[:REASONS_SHOWN]
    return answer


def _each_left_out(subject: Subject) -> list[tuple[str, str, Subject]]:
    inputs = [("the text", "text", replace(subject, text=""))] if subject.text else []
    for name in subject.tags[:MOST_INPUTS]:
        inputs.append((name, "tag", replace(subject, tags=[tag for tag in subject.tags if tag != name])))
    for name in list(subject.autotags)[:MOST_INPUTS]:
        others = {other: value for other, value in subject.autotags.items() if other != name}
        inputs.append((name, "autotag", replace(subject, autotags=others)))
    return inputs
