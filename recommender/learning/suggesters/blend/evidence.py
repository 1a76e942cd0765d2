"""The first stage: picks an item's candidate tags, and gathers what each model knows about them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recommender.learning.suggesters.base import Items
from recommender.learning.suggesters.blend.neighbours import Neighbours
from recommender.learning.suggesters.blend.network import Network
from recommender.learning.suggesters.blend.pairs import SHRINKAGE, Pairs
from recommender.learning.suggesters.blend.tables import Query, query
from recommender.learning.suggesters.blend.words import Names
from recommender.learning.suggesters.linear import Linear

CANDIDATES = 64
NEIGHBOURS = 64
VOTE_WEIGHT, NAME_WEIGHT = 0.35, 0.03  # beside the linear score, in choosing candidates
RANKS = np.log1p(np.arange(NEIGHBOURS, dtype=np.float32))

# Rows of `Evidence.about_tags`.
ROUGH, LINEAR, NETWORK, POPULARITY = range(4)
FROM_TAGS, FROM_CONTENT, MENTIONS, QUERY = slice(4, 7), slice(7, 10), slice(10, 13), slice(13, 16)
TAG_FEATURES, NEIGHBOUR_FEATURES = 16, 10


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

    def gather(self, items: Items) -> tuple[Evidence, np.ndarray]:
        """The evidence, and the rough scores of all tags by which the candidates were chosen."""
        count, width = len(items), min(CANDIDATES, items.tags.shape[1])
        evidence = Evidence(
            np.zeros((count, TAG_FEATURES, width), dtype=np.float32),
            np.zeros((count, NEIGHBOUR_FEATURES, NEIGHBOURS), dtype=np.float32),
            np.zeros((count, NEIGHBOURS, width), dtype=bool),
            np.zeros((count, width), dtype=np.intp),
        )
        scores = self.linear.score(items)
        for row, own in enumerate(zip(*evidence, strict=True)):
            scores[row] = self._gather_one(query(items, row), scores[row], Evidence(*own))
        return evidence, scores

    def _gather_one(self, item: Query, linear: np.ndarray, out: Evidence) -> np.ndarray:
        held = item.columns[: item.tag_count]
        nearest, products = self.neighbours.nearest(item, NEIGHBOURS)
        their_tags = self.neighbours.tags.take(nearest, 0).astype(np.intp)
        their_tags[products == 0] = len(linear)

        rough = self._rough_scores(item, linear, their_tags, products)
        linear[held] = 0
        rough[held] = -1
        width = len(out.candidates)
        out.candidates[:] = candidates = rough.argpartition(-width)[-width:]

        # One look-up tells, for each tag of each neighbour, which candidate or held tag it is.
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
        features[POPULARITY] = self.pairs.shares.take(candidates)
        self._describe_pairs(item, candidates, features)
        features[MENTIONS] = self.names.mentions(item, candidates)
        features[QUERY].T[:] = 1 / (1 + len(held)), 1 / (1 + len(item.columns) - len(held)), not len(held)
        self._describe_neighbours(item, nearest, products, their_tags, out.about_neighbours)
        return rough

    def _rough_scores(
        self, item: Query, linear: np.ndarray, their_tags: np.ndarray, products: np.ndarray
    ) -> np.ndarray:
        votes = np.square(np.square(products))
        votes *= VOTE_WEIGHT / (votes.sum() + 1e-20)
        rough = np.zeros(len(linear) + 1, dtype=np.float32)  # The last cell takes the padding.
        np.add.at(rough, their_tags.ravel(), votes.repeat(their_tags.shape[1]))
        named = self.names.named.take(item.columns, 0).ravel()
        np.add.at(rough, named, self.names.named_shares.take(item.columns, 0).ravel() * NAME_WEIGHT)
        return rough[:-1] + linear

    def _describe_pairs(self, item: Query, candidates: np.ndarray, features: np.ndarray) -> None:
        """The best and the typical chance of a candidate given one input, and the best of the reverse."""
        counts = self.pairs.counts(item.columns, candidates)
        chances = (counts + SHRINKAGE * features[POPULARITY]) / self.pairs.uses.take(item.columns)[:, None]
        logs, uses = np.log(chances), self.pairs.uses.take(candidates)
        for rows, part in (FROM_TAGS, slice(item.tag_count)), (FROM_CONTENT, slice(item.tag_count, None)):
            if len(values := item.values[part]):
                best, typical, reverse = features[rows]
                chances[part].max(axis=0, out=best)
                np.exp(values @ logs[part] / (values.sum() + 1e-9), out=typical)
                np.divide(counts[part].max(axis=0), uses, out=reverse)

    def _describe_neighbours(
        self, item: Query, nearest: np.ndarray, products: np.ndarray, their_tags: np.ndarray, out: np.ndarray
    ) -> None:
        """Cosines with the query, whole and by part; how much of each part they contain; their sizes."""
        squares = np.square(self.neighbours.idf.take(item.columns) * item.values)
        in_tags, in_content = (float(part.sum()) + 1e-3 for part in np.split(squares, [item.tag_count]))
        held = np.zeros(len(self.pairs.shares) + 1, dtype=np.float32)
        held[item.columns[: item.tag_count]] = squares[: item.tag_count]
        length, tag_length, content_length, size = self.neighbours.traits.take(nearest, 0).T
        by_tags = held.take(their_tags).sum(axis=1)
        by_content = np.maximum(products * length - by_tags, 0) if len(squares) > item.tag_count else 0
        out[0] = products / (in_tags + in_content) ** 0.5
        out[1] = products / (products[0] + 1e-9)
        out[2] = by_tags / (tag_length * in_tags**0.5 + 0.1)
        out[3] = by_content / (content_length * in_content**0.5 + 0.1)
        out[4] = by_tags / in_tags
        out[5] = by_content / in_content
        out[6] = np.log(size)
        out[7] = RANKS
        out[8:].T[:] = np.log1p(in_tags), np.log1p(in_content)
