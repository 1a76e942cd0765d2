"""A trained network as plain arrays, which score on any CPU without PyTorch."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from recommender.learning.model import Arrays, Storable, unnest
from recommender.learning.suggesters.base import Items
from recommender.learning.suggesters.matrices import row_sizes, scale_rows, sigmoid


def bags(tags: csr_array) -> csr_array:
    """What an item's vector is built from: its tags, scaled to unit length."""
    return scale_rows(tags, np.maximum(row_sizes(tags), 1) ** -0.5)


def gmf_logits(part: Arrays, bag: csr_array) -> np.ndarray:
    return (bag @ part["from_tags"] + part["offset"]) @ part["tags"]


def mlp_logits(part: Arrays, bag: csr_array, autotags: csr_array) -> np.ndarray:
    """The first layer is the sum of an item's share and a tag's, so neither is computed for each pair."""
    item_shares = bag @ part["from_tags"] + autotags @ part["from_autotags"] + part["offset"]
    tag_shares, highest = part["tags"], part["tags"].max(axis=1)
    depth = len(unnest("weight", part))
    (first, first_bias), *later = ((part[f"weight.{n}"], part[f"bias.{n}"]) for n in range(depth))
    logits = np.empty((len(item_shares), tag_shares.shape[1]), dtype=np.float32)
    for row, item_share in enumerate(item_shares):
        live = np.flatnonzero(item_share + highest > 0)  # The other units are zero whatever the tag.
        # relu(tag + item) is max(tag, -item) + item, and the second term can join the next bias.
        units, weight, item = tag_shares[live], first[:, live], item_share[live, None]
        units = weight @ np.maximum(units, -item, out=units)
        units += first_bias + weight @ item
        for weight, bias in later:
            units = weight @ np.maximum(units, 0, out=units)
            units += bias
        logits[row] = units[0]
    return logits


@dataclass
class TrainedNetwork(Storable):
    """Either part may be empty."""

    gmf: Arrays
    mlp: Arrays
    bias: np.ndarray
    tag_columns: np.ndarray  # those that the network knows; the other tags score zero
    autotag_columns: np.ndarray

    def score(self, items: Items) -> np.ndarray:
        bag = bags(_select(items.tags, self.tag_columns))
        logits = self.bias
        if self.gmf:
            logits = logits + gmf_logits(self.gmf, bag)
        if self.mlp:
            logits = logits + mlp_logits(self.mlp, bag, _select(items["autotags"], self.autotag_columns))
        if logits.shape == items.tags.shape:
            return sigmoid(logits)
        scores = np.zeros(items.tags.shape, dtype=np.float32)
        scores[:, self.tag_columns] = sigmoid(logits)
        return scores


def _select(matrix: csr_array, columns: np.ndarray) -> csr_array:
    return matrix if len(columns) == matrix.shape[1] else matrix[:, columns]
