"""Tags' names and synonyms, and how much of each occurs in a text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from recommender.learning.model import Storable
from recommender.learning.suggesters.blend.arrays import padded
from recommender.learning.suggesters.blend.reading.terms import (
    GRAM,
    KEY_BITS,
    KEY_MASK,
    PAIR,
    STEM,
    WORD,
    Bags,
    Index,
    Lookup,
    gram_cells,
    kinds_of,
    places_among,
    stemmed,
    words_of,
)

# A label is matched by each kind of term, and by its roots: the letters that inflection leaves alone.
ROOT, VIEWS = 4, 5
MOST_STEMS = 5
QUALIFIER = re.compile(r"(?<=\S)\s+\([^()]*\)$")  # as in "cranes (birds)": no text is expected to say it
PLAIN = 0.999


class Matches(NamedTuple):
    """Views by labels."""

    shares: np.ndarray  # of the label that the text has; rare terms are more
    cosines: np.ndarray


@dataclass
class Labels(Storable):
    index: Index  # held by `label * VIEWS + view`, with weights that sum to 1 for each
    rarity: Lookup  # among labels
    tags: np.ndarray  # of each label
    lengths: np.ndarray  # labels by views: of the weights as a vector, 0 where there are none
    stems: np.ndarray  # the keys of each label's weightiest, padded with -1
    stem_shares: np.ndarray
    traits: np.ndarray  # its weight, words and letters, and whether it is qualified, and a synonym

    @classmethod
    def fit(
        cls, labels: Sequence[Sequence[str]], language: str, in_texts: Lookup, rarity: Lookup | None = None
    ) -> Self:
        given = [label for own in labels for label in own]
        bare = [QUALIFIER.sub("", label) for label in given]
        split = [stemmed(words_of(label), language) for label in bare]
        bags = Bags.of_words([words for words, _ in split], [stems for _, stems in split])
        roots = np.unique(gram_cells([" ".join(["", *map(root_of, *each)]) for each in split]))
        rarity = rarity or Lookup.of_rarity(bags.keys, len(given))

        keys = np.concatenate([bags.keys, roots & KEY_MASK])
        holders = np.concatenate(
            [bags.rows * VIEWS + kinds_of(bags.keys), (roots >> KEY_BITS) * VIEWS + ROOT]
        )
        weights = in_texts.of(keys) + rarity.of(keys)
        totals = np.bincount(holders, weights, len(given) * VIEWS)
        weights /= totals[holders]
        lengths = np.sqrt(np.bincount(holders, weights**2, len(totals)), dtype=np.float32)

        is_stem = np.flatnonzero(holders % VIEWS == STEM)
        by_label = csr_array(
            (weights[is_stem], (holders[is_stem] // VIEWS, is_stem)), (len(given), len(keys))
        )
        entries, shares = padded(by_label, MOST_STEMS)
        tags = np.arange(len(labels)).repeat([len(own) for own in labels])
        traits = [
            np.log1p(totals[STEM::VIEWS]),
            np.log1p([len(words) for words, _ in split]),
            np.log1p([len(label) for label in bare]),
            [a != b for a, b in zip(given, bare, strict=True)],
            np.diff(tags, prepend=-1) == 0,
        ]
        return cls(
            Index.of(keys, holders, weights),
            rarity,
            tags,
            lengths.reshape(-1, VIEWS),
            np.append(keys, -1)[entries],
            shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-9),
            np.array(traits, dtype=np.float32).T,
        )

    def followed_by(self, others: Self, tags: np.ndarray) -> Self:
        """`tags` tells which of our tags each of theirs is."""
        keys, holders, weights = others.index.entries()
        entries = zip(self.index.entries(), (keys, holders + self.lengths.size, weights), strict=True)
        others = replace(others, tags=tags[others.tags])
        rows = {
            name: np.concatenate([value, getattr(others, name)])
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray)
        }
        return type(self)(Index.of(*map(np.concatenate, entries)), self.rarity, **rows)

    def match(self, bag: Bags, weights: np.ndarray) -> Matches:
        """`weights` are those of the text's terms, a unit vector for each kind."""
        hits, size = self.index.hits(bag.keys), self.lengths.size
        shares, products = (
            np.bincount(hits.holders, each, size).astype(np.float32).reshape(-1, VIEWS)
            for each in (hits.weights, hits.weights * weights.take(hits.terms))
        )
        return Matches(shares.T, (products / (self.lengths + 1e-9)).T)

    def best(self, matches: Matches, tag_count: int) -> tuple[np.ndarray, np.ndarray]:
        """For each tag, the label that the text has most of, and how much it has."""
        found = np.maximum(matches.shares[STEM], matches.shares[ROOT])
        strengths = found * found * found + matches.cosines[GRAM]
        strongest, chosen = np.zeros(tag_count, dtype=np.float32), np.zeros(tag_count, dtype=np.intp)
        np.maximum.at(strongest, self.tags, strengths)
        winners = np.flatnonzero(strengths == strongest.take(self.tags))[::-1]  # a name beats its synonyms
        chosen[self.tags.take(winners)] = winners
        return chosen, found.take(chosen)

    def describe(self, bag: Bags, matches: Matches, chosen: np.ndarray) -> dict[str, np.ndarray]:
        shares = matches.shares[:, chosen]
        shares = np.where(self.lengths[chosen].T > 0, shares, shares[STEM])  # one word has no pairs
        stems, weights = self.stems[chosen], self.stem_shares[chosen]
        places = places_among(bag.keys, stems)
        present = weights * (places >= 0)
        whole = np.flatnonzero(shares[STEM] > PLAIN)[:20]
        # Candidates by the stems of those that the text names: how much of the candidate each is.
        named = stems[whole].ravel()
        alike = (weights[:, None] @ (stems[:, :, None] == named)).reshape(len(stems), len(whole), MOST_STEMS)
        alike[whole, np.arange(len(whole))] = 0
        return {
            "stems": shares[STEM],
            "pairs": shares[PAIR],
            "grams": shares[GRAM],
            "words": shares[WORD],
            "roots": shares[ROOT],
            "named": np.minimum(shares[STEM], shares[PAIR]) > PLAIN,
            "stem_cosine": matches.cosines[STEM, chosen],
            "gram_cosine": matches.cosines[GRAM, chosen],
            "repeats": (present * np.log(np.append(bag.counts, 1)[places])).sum(axis=1),
            "early": (present / (1 + np.append(bag.places, 0)[places] / 10)).sum(axis=1),
            "inside_a_name": alike.sum(axis=2).max(axis=1, initial=0),
            "holds_a_name": ((alike > 0) * weights[whole]).sum(axis=2).max(axis=1, initial=0),
            **{f"label_{n}": trait for n, trait in enumerate(self.traits[chosen].T)},
        }


def root_of(word: str, stem: str) -> str:
    return "".join(a for a, _ in takewhile(lambda both: both[0] == both[1], zip(word, stem, strict=False)))
