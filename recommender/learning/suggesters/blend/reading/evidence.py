"""Picks the candidate tags for a text, and gathers what names, meanings and examples say of each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.encoders.choosing import language_of
from recommender.learning.model import Storable
from recommender.learning.suggesters.base import Items
from recommender.learning.suggesters.blend.reading.examples import Examples, Nearest, largest, term_weights
from recommender.learning.suggesters.blend.reading.labels import Labels
from recommender.learning.suggesters.blend.reading.meanings import Meanings, Sense
from recommender.learning.suggesters.blend.reading.terms import (
    GRAM,
    STEM,
    Bags,
    Lookup,
    in_parts,
    kinds_of,
    rarity_of,
    stemming_language,
)
from recommender.learning.suggesters.blend.reading.usage import Mentions, Usage, grown, spread
from recommender.learning.suggesters.glossary import Glossary

CANDIDATES = 72
AT_ONCE = 64
CHARACTERS_COUNTED = 10_000_000  # enough to tell which terms are rare
LANGUAGE_SAMPLE = 300
DULL = 0.08  # of the texts
# The blocks of vectors that are read. Each is also a field of `Sources`, and a key of a glossary's vectors.
SPACES = ("text_vectors",)


class Evidence(NamedTuple):
    """About one item."""

    rough: np.ndarray  # every tag's score, by which the candidates were chosen
    candidates: np.ndarray
    features: dict[str, np.ndarray]  # of the candidates
    nearest: Nearest


@dataclass
class Sources(Storable):
    language: list[str]  # its one code
    rarity: Lookup
    dull: np.ndarray  # the stems that are too common to begin or end a tag
    labels: Labels
    related: csr_array
    examples: Examples
    usage: Usage
    text_vectors: Meanings | None = None

    @classmethod
    def fit(cls, items: Items, sample: Items, glossary: Glossary, progress: Progress) -> Self:
        """`items` are the examples, with a column for each tag. The `sample` need not be tagged."""
        texts = [text for text in sample["texts"] if text]
        spoken = texts or [labels[0] for labels in glossary.labels]
        language = stemming_language(language_of(spoken[:: 1 + len(spoken) // LANGUAGE_SAMPLE]))
        texts = texts[:: 1 + sum(map(len, texts)) // CHARACTERS_COUNTED]
        keys = [np.zeros(0, np.int64), *(Bags.of_texts(part, language).keys for _, part in in_parts(texts))]
        rarity = Lookup.of_rarity(np.concatenate(keys), len(texts))
        progress.step(0.3, "Reading the vocabulary")
        labels = Labels.fit(glossary.labels, language, rarity)
        examples = Examples.fit(items["texts"], items.tags, language, rarity, progress.part(0.5, 0.9))
        spaces = {
            block: Meanings.fit(items[block], sample[block], glossary.vectors[block]).taught(items.tags)
            for block in SPACES
            if block in glossary.vectors
        }
        usage = Usage.fit(items.tags, Mentions.find(examples, labels))
        dull = _dull_stems(rarity, len(texts), language)
        return cls([language], rarity, dull, labels, glossary.related, examples, usage, **spaces)

    @property
    def spaces(self) -> dict[str, Meanings]:
        return {block: meanings for block in SPACES if (meanings := getattr(self, block))}

    @property
    def tag_count(self) -> int:
        return self.related.shape[0]

    def taught(self, tags: csr_array, mentions: Mentions) -> Self:
        """As if the examples had these tags."""
        spaces: dict[str, Any] = {block: meanings.taught(tags) for block, meanings in self.spaces.items()}
        examples, usage = replace(self.examples, tags=tags), Usage.fit(tags, mentions)
        return replace(self, examples=examples, usage=usage, **spaces)

    def with_labels(self, glossary: Glossary, tags: np.ndarray) -> Self:
        """`tags` has a column for each row of the glossary: a known one, or the next that is free."""
        is_new, count = tags >= self.tag_count, max(self.tag_count, tags.max() + 1)
        more = Labels.fit(glossary.labels, self.language[0], self.rarity, self.labels.rarity)
        spaces: dict[str, Any] = {
            block: meanings.with_names(glossary.vectors[block][is_new]) if is_new.any() else meanings
            for block, meanings in self.spaces.items()
        }
        labels, usage = self.labels.followed_by(more, tags), self.usage.widened(count)
        return replace(self, labels=labels, related=grown(self.related, count), usage=usage, **spaces)

    def gather(self, items: Items) -> Iterator[Evidence]:
        held = items.tags
        for start, texts in in_parts(items["texts"], AT_ONCE):
            part = slice(start, start + len(texts))
            senses = {block: meanings.senses(items[block][part]) for block, meanings in self.spaces.items()}
            for n, bag in enumerate(Bags.of_texts(texts, self.language[0]).each(len(texts))):
                tags = held.indices[held.indptr[start + n] : held.indptr[start + n + 1]]
                yield self._gather_one(bag, {block: each[n] for block, each in senses.items()}, tags)

    @cached_property
    def _by_tag(self) -> tuple[np.ndarray, np.ndarray]:
        """What each tag's rough score starts from, and gains where the text names it."""
        # The slope settles ties, which rounding would otherwise do differently alone and in a batch.
        starts = 0.02 * np.log1p(self.usage.counts[0]) + np.linspace(
            1e-4, 0, self.tag_count, dtype=np.float32
        )
        return starts, 0.25 * (0.3 + np.sqrt(self.usage.precision()))

    def _gather_one(self, bag: Bags, senses: dict[str, Sense], held: np.ndarray) -> Evidence:
        spaces, weights = self.spaces, term_weights(bag, self.rarity)
        nearest = self.examples.nearest(bag, weights, [(spaces[b], senses[b]) for b in senses], held)
        owners, their_tags = self.examples.tags_of(nearest.rows)
        says = _says(nearest)
        ridge, votes = (
            np.bincount(their_tags, say.take(owners), self.tag_count).astype(np.float32)
            for say in (nearest.ridge, says["votes"])
        )
        matches = self.labels.match(bag, weights)
        labels, found = self.labels.best(matches, self.tag_count)
        starts, gains = self._by_tag
        rough = starts + 1.2 * ridge + 0.5 * votes + gains * found * found * found
        rough += 0.4 * matches.cosines[GRAM].take(labels)
        for sense in senses.values():
            rough += 0.4 * sense.to_tags

        candidates, relations = largest(rough, CANDIDATES), {}
        if len(self.related.data):
            gained = spread(self.related, candidates, _shares(rough.take(candidates)))
            rough += 0.2 * gained
            candidates = largest(rough, CANDIDATES)
            has_any = self.related.indptr[candidates + 1] > self.related.indptr[candidates]
            relations = {"related": np.sqrt(gained.take(candidates)), "has_relations": has_any}
        shares, labels, ridge = (
            _shares(rough.take(candidates)),
            labels.take(candidates),
            ridge.take(candidates),
        )
        stems = self.labels.stems[labels], self.labels.stem_shares[labels]
        features = {
            "rough": rough.take(candidates),
            "ridge": ridge,
            "log_ridge": np.log(np.maximum(ridge, 0) + 0.01),
            **relations,
            "length": np.full(len(candidates), np.log1p(bag.counts[kinds_of(bag.keys) == STEM].sum())),
            **self._describe_votes(nearest, says, owners, their_tags, candidates),
            **self.labels.describe(bag, matches, labels),
            **self.usage.describe(bag, candidates, shares, *stems),
        }
        for block, sense in senses.items():
            described = spaces[block].describe(sense, candidates, ridge, shares)
            features |= {f"{block}.{name}": values for name, values in described.items()}
        return Evidence(rough, candidates, features, nearest)

    def _describe_votes(
        self,
        nearest: Nearest,
        says: dict[str, np.ndarray],
        owners: np.ndarray,
        their_tags: np.ndarray,
        candidates: np.ndarray,
    ) -> dict[str, np.ndarray]:
        slots = np.full(self.tag_count, len(candidates))  # the other tags land in a spare column
        slots[candidates] = np.arange(len(candidates))
        links = np.zeros((len(nearest.rows), len(candidates) + 1), dtype=np.float32)
        links[owners, slots.take(their_tags)] = 1
        votes = np.stack(list(says.values())) @ (links := links[:, :-1])
        return {
            **dict(zip(says, np.sqrt(votes), strict=True)),
            "nearest_by_words": np.sqrt((links * nearest.by_words[:, None]).max(axis=0, initial=0)),
            "nearest_by_meaning": (links * nearest.by_meaning[:, None]).max(axis=0, initial=0),
        }


def _dull_stems(rarity: Lookup, texts: int, language: str) -> np.ndarray:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    common = rarity.values[:-1] < rarity_of(max(2, DULL * texts), texts)
    listed = Bags.of_texts(sorted(ENGLISH_STOP_WORDS), language).keys
    keys = np.union1d(rarity.keys[common], listed)
    return keys[kinds_of(keys) == STEM]


def _says(nearest: Nearest) -> dict[str, np.ndarray]:
    """Several ways to weigh the neighbours, each of which sums to 1."""
    says = {
        "votes": np.square(np.square(nearest.likeness)),
        "even_votes": nearest.likeness,
        "votes_by_words": nearest.by_words**3,
        "votes_by_meaning": np.square(np.square(nearest.by_meaning)),
    }
    return {name: say / (say.sum() + 1e-9) for name, say in says.items()}


def _shares(rough: np.ndarray) -> np.ndarray:
    odds = np.exp(8 * (rough - rough[0]))
    return odds / odds.sum()
