"""The first stage: picks an item's candidate tags, and gathers what each model knows about them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recommender.learning.suggesters.blend.neighbours import (
    CLOSENESS,
    NEIGHBOUR_FEATURES,
    NEIGHBOURS,
    Neighbours,
)
from recommender.learning.suggesters.blend.network import Network
from recommender.learning.suggesters.blend.pairs import SHRINKAGE, Pairs
from recommender.learning.suggesters.blend.tables import Query, query
from recommender.learning.suggesters.blend.words import Names
from recommender.learning.suggesters.blocks import Items
from recommender.learning.suggesters.linear import Linear

CANDIDATES = 64
VOTE_WEIGHT, NAME_WEIGHT = 0.35, 0.03  # beside the linear score, in choosing candidates

# Rows of `Evidence.about_tags`.
ROUGH, LINEAR, NETWORK, POPULARITY, RARITY = range(5)
FROM_TAGS, FROM_CONTENT, MENTIONS, QUERY = slice(5, 8), slice(8, 11), slice(11, 14), slice(14, 17)
TAG_FEATURES = 17


class Evidence(NamedTuple):
    """Each array has one entry an item."""

    about_tags: np.ndarray  # features by candidates
    about_neighbours: np.ndarray  # features by neighbours
    links: np.ndarray  # neighbours by candidates: whether the one has the other
    candidates: np.ndarray


@dataclass
class FirstStage:
    linear: Linear
    network: Network
    neighbours: Neighbours
    pairs: Pairs
    names: Names

    def gather(self, items: Items, start: int, scores: np.ndarray) -> Evidence:
        """About the items from `start`, given their linear scores.

        Overwrites these with the rough scores by which the candidates were chosen.
        """
        count, width = len(scores), min(CANDIDATES, items.tags.shape[1])
        evidence = Evidence(
            np.zeros((count, TAG_FEATURES, width), dtype=np.float32),
            np.zeros((count, NEIGHBOUR_FEATURES, NEIGHBOURS), dtype=np.float32),
            np.zeros((count, NEIGHBOURS, width), dtype=bool),
            np.zeros((count, width), dtype=np.intp),
        )
        for row, own in enumerate(zip(*evidence, strict=True)):
            scores[row] = self._gather_one(query(items, start + row), scores[row], Evidence(*own))
        return evidence

    def _gather_one(self, item: Query, linear: np.ndarray, out: Evidence) -> np.ndarray:
        held = item.columns[: item.tag_count]
        their_tags = self.neighbours.find(item, out.about_neighbours)
        rough = self._rough_scores(item, linear, their_tags, out.about_neighbours[CLOSENESS])
        linear[held] = 0
        rough[held] = -1
        width = len(out.candidates)
        out.candidates[:] = candidates = rough.argpartition(-width)[-width:]

        # Which candidate each tag of each neighbour is; the other tags land in a spare column.
        slots = np.full(len(linear) + 1, width, dtype=np.intp)
        slots[candidates] = np.arange(width)
        links = np.zeros((NEIGHBOURS, width + 1), dtype=bool)
        links.put(slots.take(their_tags) + np.arange(0, links.size, width + 1)[:, None], True)
        out.links[:] = links[:, :width]

        features = out.about_tags
        features[ROUGH], features[LINEAR] = rough.take(candidates), linear.take(candidates)
        logits = self.network.logits(item, candidates)
        odds = np.exp(logits - logits.max())
        features[NETWORK] = odds / odds.sum()
        self._describe_pairs(item, candidates, features)
        features[MENTIONS] = self.names.mentions(item, candidates)
        features[QUERY].T[:] = 1 / (1 + len(held)), 1 / (1 + len(item.columns) - len(held)), not len(held)
        return rough

    def _rough_scores(
        self, item: Query, linear: np.ndarray, their_tags: np.ndarray, closeness: np.ndarray
    ) -> np.ndarray:
        votes = np.square(np.square(closeness))
        votes *= VOTE_WEIGHT / (votes.sum() + 1e-20)
        rough = self.pairs.head_starts.copy()
        np.add.at(rough, their_tags.ravel(), votes.repeat(their_tags.shape[1]))
        named = self.names.named.take(item.columns, 0).ravel()
        np.add.at(rough, named, self.names.named_shares.take(item.columns, 0).ravel() * NAME_WEIGHT)
        return rough[:-1] + linear

    def _describe_pairs(self, item: Query, candidates: np.ndarray, features: np.ndarray) -> None:
        """The best and the typical chance of a candidate given one input, and the best of the reverse."""
        counts, uses = self.pairs.counts(item.columns, candidates), self.pairs.uses.take(candidates)
        features[POPULARITY], features[RARITY] = self.pairs.shares.take(candidates), SHRINKAGE / uses
        chances = (counts + SHRINKAGE * features[POPULARITY]) / self.pairs.uses.take(item.columns)[:, None]
        logs = np.log(chances)
        for rows, part in (FROM_TAGS, slice(item.tag_count)), (FROM_CONTENT, slice(item.tag_count, None)):
            if len(values := item.values[part]):
                best, typical, reverse = features[rows]
                chances[part].max(axis=0, out=best)
                np.exp(values @ logs[part] / (sum(values.tolist()) + 1e-9), out=typical)
                np.divide(counts[part].max(axis=0), uses, out=reverse)
