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
    affine=lambda weight, x, bias: weight @ x + bias,
)


def expand(xp: Any, about_tags: Any) -> Any:
    """Features run from about 0 to 1. Their logarithms tell the small ones apart."""
    positive = xp.relu(about_tags) + 1e-3
    return xp.concatenate([xp.log(positive), xp.sqrt(positive)], 1)


def logits(xp: Any, weights: Mapping[str, Any], about_tags: Any, about_neighbours: Any, links: Any) -> Any:
    """Items by candidates. Training passes torch's functions as `xp` and serving passes `NUMPY`.

    Every array is items by features by candidates or neighbours.
    """

    def layer(name: str, x: Any) -> Any:
        return xp.affine(weights[name], x, weights[name + "_bias"])

    def votes(name: str, about: Any) -> Any:
        """Each head weighs the neighbours in its own way, and they vote for their tags."""
        say = xp.exp(8 * xp.tanh(layer(name, about)))
        # The root spreads out small shares, and the factor brings them to the other features' range.
        return xp.sqrt(say @ links * (25 / say.sum(-1, keepdims=True)) + 2e-3)

    tags = expand(xp, about_tags) * weights["tag_scale"] + weights["tag_shift"]
    neighbours = about_neighbours * weights["neighbour_scale"] + weights["neighbour_shift"]

    seen = layer("neighbours", neighbours)
    hidden = xp.relu(layer("first", xp.concatenate([tags, votes("attention", xp.relu(seen))], 1)))

    # Candidates tell their neighbours how they fare, and a neighbour whose tags fit votes again.
    heard = layer("message", hidden) @ links.mT / (links.sum(-1)[:, None] + 1)
    said = xp.relu(layer("hearing", heard) + seen)
    replies = layer("reply", said) @ links / (links.sum(-2)[:, None] + 1)
    context = layer("context", hidden.sum(-1, keepdims=True) / hidden.shape[-1])
    second = layer("second", xp.concatenate([hidden, votes("trust", said), replies], 1))
    return (layer("last", xp.relu(second + context)) + layer("direct", tags))[:, 0]
