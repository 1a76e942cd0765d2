"""The second stage: a small network over an item's candidates and neighbours, which gives probabilities."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

NUMPY = SimpleNamespace(
    exp=np.exp,
    log=np.log,
    sqrt=np.sqrt,
    concatenate=np.concatenate,
    relu=lambda x: np.maximum(x, 0),
    tanh=np.tanh,
)
HEADS, MESSAGE = 4, 8


def expand(xp: Any, about_tags: Any) -> Any:
    """Features run from about 0 to 1. Their logarithms tell the small ones apart."""
    positive = xp.relu(about_tags)
    return xp.concatenate([xp.sqrt(positive), xp.log(positive + 1e-3)], 1)


def logits(xp: Any, weights: Mapping[str, Any], about_tags: Any, about_neighbours: Any, links: Any) -> Any:
    """Items by candidates. Training passes torch as `xp` and serving passes `NUMPY`.

    Every array is items by features by candidates or neighbours.
    """

    def layer(name: str, x: Any) -> Any:
        return weights[name] @ x + weights[name + "_bias"]

    tags = expand(xp, about_tags) * weights["tag_scale"] + weights["tag_shift"]
    neighbours = about_neighbours * weights["neighbour_scale"] + weights["neighbour_shift"]

    # Each head weighs the neighbours in its own way, and they vote for their tags.
    seen = layer("neighbours", neighbours)
    attention = xp.exp(8 * xp.tanh(layer("attention", xp.relu(seen))))
    votes = attention @ links / attention.sum(-1, keepdims=True)
    hidden = xp.relu(layer("first", xp.concatenate([tags, xp.sqrt(votes + 1e-4) * 5], 1)))

    # Candidates tell their neighbours how they fare, and a neighbour whose tags fit votes again.
    heard = layer("message", hidden) @ links.mT / (links.sum(-1)[:, None] + 1)
    said = xp.relu(layer("hearing", heard) + seen)
    trust = xp.exp(8 * xp.tanh(layer("trust", said)))
    votes = trust @ links / trust.sum(-1, keepdims=True)
    replies = layer("reply", said) @ links / (links.sum(-2)[:, None] + 1)
    context = weights["context"] @ hidden.mean(-1, keepdims=True)
    second = layer("second", xp.concatenate([hidden, xp.sqrt(votes + 1e-4) * 5, replies], 1))
    return (layer("last", xp.relu(second + context)) + weights["direct"] @ tags)[:, 0]
