"""From the evidence about a text's candidates to the chance of each: a fixed formula, and its corrections."""

from collections.abc import Mapping
from typing import Any

import numpy as np

# The formula's weights. It needs no example, so it is all that an untagged collection has.
WEIGHTS = {"gram_cosine": 2.5, "repeats": 0.4, "uses": 0.6, "votes": 1.0, "related": 0.5, "named": 0.4}
PROFILE_WEIGHT, FOUND_WEIGHT = 5.0, 2.5
NOTHING = 3.0  # the score of "none of these", against which the candidates compete
TAGS_AN_ITEM = 2
COMPARED = ("rough", "gram_cosine", "name", "profile", "projected")  # also told as the gap to the best


def table(features: Mapping[str, np.ndarray]) -> np.ndarray:
    """Features by candidates. The first row is the formula's log odds."""
    gaps = [values - values.max() for name, values in features.items() if name.rpartition(".")[2] in COMPARED]
    return np.array([_formula(features), *features.values(), *gaps], dtype=np.float32)


def _formula(features: Mapping[str, np.ndarray]) -> np.ndarray:
    scores = FOUND_WEIGHT * np.maximum(features["stems"], features["roots"]) ** 3
    for name, values in features.items():
        if weight := PROFILE_WEIGHT if name.endswith(".profile") else WEIGHTS.get(name):
            scores = scores + weight * values
    odds = np.exp(scores)
    # The chance of being drawn at least once, if the item's tags are drawn in proportion to these odds.
    return np.log(np.expm1(TAGS_AN_ITEM * odds / (odds.sum() + np.exp(NOTHING))) + 1e-12)


def log_odds(xp: Any, weights: Mapping[str, Any], tables: Any) -> Any:
    """Items by candidates. `xp` is as for the reranker. Without weights, the formula stands."""
    if not weights:
        return tables[:, 0]

    def layer(name: str, x: Any) -> Any:
        return xp.affine(weights[name], x, weights[name + "_bias"])

    def bend(x: Any) -> Any:
        return x * (xp.tanh(x * 0.5) + 1) * 0.5  # SiLU

    # What lies beyond all that training saw, such as a far longer text, counts as the most that it saw.
    features = tables.clip(weights["low"], weights["high"]) * weights["scale"] + weights["shift"]
    hidden = bend(layer("first", features))
    context = layer("context", hidden.sum(-1, keepdims=True) / hidden.shape[-1])
    second = bend(layer("second", hidden) + context)
    return tables[:, 0] + (layer("last", second) + layer("direct", features))[:, 0]
