"""Similar items with more or less of some tags, after Vig, Sen and Riedl's Movie Tuner (2011)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from recommender.learning.model import State
from recommender.learning.packing import pack_sparse, unpack_sparse
from recommender.learning.relevance.vectors import unit_rows
from recommender.learning.suggesters.ranking import best

TRAITS = 100
ROWS_AT_ONCE = 2048
SATIATION = 5
NEIGHBOURS = 50


@dataclass(frozen=True)
class Wish:
    relevance: np.ndarray  # of a tag, for each item
    own: float  # and for the item to start from
    sign: int  # 1 for more, -1 for less


def fit_tuner(genome: np.ndarray, tag_uses: np.ndarray, item_evidence: np.ndarray) -> State:
    """`tag_uses` counts each tag's applications, and `item_evidence` all that is known of each item."""
    means = genome.mean(axis=0, dtype=np.float64).astype(np.float32)
    weights = (np.log(2 + tag_uses) / np.log(2 + (genome > 0.5).sum(axis=0))).astype(np.float32)
    blocks = [
        _traits((genome[start : start + ROWS_AT_ONCE] - means) * weights)
        for start in range(0, len(genome), ROWS_AT_ONCE)
    ]
    fame = np.log(2 + item_evidence) / np.log(2 + item_evidence.max())
    return {"means": means, "weights": weights, "fame": fame.astype(np.float32)} | pack_sparse(
        "traits", vstack(blocks, format="csr")
    )


def _traits(excess: np.ndarray) -> csr_array:
    return csr_array(np.where(excess >= best(excess, TRAITS)[1][:, -1:], excess.clip(0), 0))


class Tuner:
    """Sees only `places` of the genome's tags. A profile is an item's relevance for each of those."""

    def __init__(self, state: State, genome: np.ndarray, places: np.ndarray) -> None:
        self.genome, self.places, self.fame = genome, places, state["fame"]
        self.means, self.weights = state["means"][places], state["weights"][places]
        self.traits: csr_array = unit_rows(unpack_sparse("traits", state)[:, places])
        self.is_flat = not self.traits.nnz

    def traits_of(self, profile: np.ndarray) -> np.ndarray:
        return unit_rows(((profile - self.means) * self.weights).clip(0)[None])[0]

    def similarity(self, profile: np.ndarray) -> np.ndarray:
        return self.traits @ self.traits_of(profile)

    def fit(self, similarity: np.ndarray, wishes: Sequence[Wish]) -> np.ndarray:
        """Zero for an item that goes against any wish."""
        fit = similarity * self.fame
        for wish in wishes:
            fit *= 1 - np.exp(-SATIATION * (wish.sign * (wish.relevance - wish.own)).clip(0))
        return fit

    def in_common(self, profile: np.ndarray, rows: np.ndarray, most: int) -> list[np.ndarray]:
        """For each row, the tags that add most to its similarity."""
        shared = self.traits[rows].toarray() * self.traits_of(profile)
        return [top[row[top] > 0] for row, top in zip(shared, np.argsort(-shared)[:, :most], strict=True)]

    def worth_changing(self, profile: np.ndarray, rows: np.ndarray, most: int) -> list[int]:
        nearby = self.genome[rows][:, self.places].astype(np.float32)
        return np.argsort(-nearby.std(axis=0) * self.weights)[:most].tolist()
