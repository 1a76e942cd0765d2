"""From the evidence about a text's candidates to the chance of each: a fixed formula, and its corrections."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

# The formula's weights. It needs no example, so it is all that an untagged collection has.
WEIGHTS = {
    "gram_cosine": 2.5,
    "repeats": 0.4,
    "uses": 0.6,
    "votes": 1.0,
    "related": 0.5,
    "named": 0.4,
    "profile": 5.0,
}
FOUND_WEIGHT = 2.5  # of the cubed share of a label that the text has
NOTHING = 3.0  # the score of "none of these", against which the candidates compete
TAGS_AN_ITEM = 2
COMPARED = ("rough", "gram_cosine", "name", "profile", "projected")  # also told as the gap to the best


def table(features: Mapping[str, np.ndarray]) -> np.ndarray:
    """Features by candidates. The first row is the formula's log odds."""
    weights, compared = _layout(tuple(features))
    rows = np.array(list(features.values()), dtype=np.float32)
    scores = weights @ rows + FOUND_WEIGHT * np.maximum(features["stems"], features["roots"]) ** 3
    gaps = rows.take(compared, 0)
    return np.concatenate([_formula(scores)[None], rows, gaps - gaps.max(axis=1, keepdims=True)], dtype="f4")


@cache
def _layout(names: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's weight in the formula, and the rows that are compared."""
    bare = [name.rpartition(".")[2] for name in names]  # without the block of vectors that it is from
    weights = np.array([WEIGHTS.get(name, 0) for name in bare], dtype=np.float32)
    return weights, np.flatnonzero(np.isin(bare, COMPARED))


def _formula(scores: np.ndarray) -> np.ndarray:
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
