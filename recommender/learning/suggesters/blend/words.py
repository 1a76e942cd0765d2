"""Titles and descriptions as further autotags, and which tags an item's inputs mention by name."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from core.progress import Progress
from recommender.learning.model import Storable
from recommender.learning.suggesters.base import Corpus, Items
from recommender.learning.suggesters.blend.arrays import Query, padded
from recommender.learning.suggesters.matrices import (
    column_sizes,
    keep_entries,
    matrix_of,
    rank_in_row,
    scale_rows,
)

WORD = re.compile(r"[^\W_]+")
TEXT_LENGTH = 1500  # characters that are read
TEXTS_COUNTED = 50_000  # enough to choose the words from
MOST_WORDS = 20_000
DESCRIPTION_WEIGHT = 0.5
NAME_WORDS = 5
TAGS_NAMED = 6  # by one input
SOURCES = 3  # tags, autotags, text


def stems(text: str) -> list[str]:
    import Stemmer

    # A stemmer cannot be shared between threads, and without its cache it costs nothing to make.
    return Stemmer.Stemmer("english", 0).stemWords(WORD.findall(text.casefold()))


def _text_words(text: str) -> dict[str, float]:
    title, _, description = text[:TEXT_LENGTH].partition("\n")
    return dict.fromkeys(stems(description), DESCRIPTION_WEIGHT) | dict.fromkeys(stems(title), 1.0)


def _matrix(rows: Iterable[Mapping[str, float]], columns: Mapping[str, int]) -> csr_array:
    return matrix_of(
        [{columns[word]: row[word] for word in row if word in columns} for row in rows], len(columns)
    )


@dataclass
class Vocabulary(Storable):
    """The words that count in a text: the fairly common ones, and those in tags' names."""

    words: list[str]

    @cached_property
    def columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}

    @classmethod
    def fit(cls, texts: Sequence[str], tag_names: Sequence[str]) -> Self:
        texts = [text for text in texts if text.strip()]
        texts = texts[:: 1 + len(texts) // TEXTS_COUNTED]
        if not texts:
            return cls([])
        uses = Counter(word for text in texts for word in _text_words(text))
        common = [word for word, count in uses.most_common(MOST_WORDS) if 2 <= count <= len(texts) / 2]
        return cls(sorted({*common, *stems(" ".join(tag_names))}))

    def extend(self, items: Items, progress: Progress | None = None) -> Items:
        """The items, with their words as further autotag columns."""
        if not self.columns:
            return items
        blocks = []
        for start in range(0, len(items), 5000):
            if progress:
                progress.step(start / len(items), "Reading titles and descriptions")
            blocks.append(_matrix(map(_text_words, items["texts"][start : start + 5000]), self.columns))
        words = blocks[0] if len(blocks) == 1 else vstack(blocks, format="csr")
        return Items(items.tags, autotags=hstack([items["autotags"], words], format="csr"))


@dataclass
class Names(Storable):
    """Needs no example of a tag, so it is most of what is known about a rare one."""

    input_words: np.ndarray  # for each input, its words' cells in a table of words by sources
    tag_words: np.ndarray
    tag_shares: np.ndarray  # how much of a tag's name each word is; rare words are more
    named: np.ndarray  # for each input, the tags whose names it covers best
    named_shares: np.ndarray
    word_count: np.ndarray

    @classmethod
    def fit(cls, corpus: Corpus, vocabulary: Vocabulary) -> Self:
        names = [*corpus.names["tags"], *corpus.names["autotags"]]
        split = [dict.fromkeys(stems(name), 1.0) for name in names]
        in_tags = split[: len(corpus.names["tags"])]
        words = {word: n for n, word in enumerate(sorted({word for row in in_tags for word in row}))}
        shares = _matrix(in_tags, words)
        shares.data = np.log1p(len(in_tags) / column_sizes(shares))[shares.indices].astype(np.float32)
        shares = scale_rows(shares, 1 / np.maximum(shares.sum(axis=1), 1e-9))

        # "new york" also mentions "newyork".
        joined = [dict.fromkeys(stems("".join(WORD.findall(name))), 1.0) for name in names]
        rows = [a | b for a, b in zip(split, joined, strict=True)] + [{w: 1.0} for w in vocabulary.columns]
        said = _matrix(rows, words)
        sizes = len(corpus.names["tags"]), len(corpus.names["autotags"]), len(vocabulary.columns)
        input_words = padded(said, NAME_WORDS)[0] * SOURCES + np.arange(SOURCES).repeat(sizes)[:, None]
        named, named_shares = padded(said @ _main_words(shares), TAGS_NAMED)
        return cls(input_words, *padded(shares, NAME_WORDS), named, named_shares**2, np.array([len(words)]))

    def mentions(self, query: Query, candidates: np.ndarray) -> np.ndarray:
        """Sources by candidates: how much of the name occurs among the item's tags, autotags and text."""
        heard = np.zeros((self.word_count[0] + 1, SOURCES), dtype=np.float32)
        heard.ravel()[self.input_words.take(query.columns, 0)] = query.values[:, None]
        found = heard.take(self.tag_words.take(candidates, 0), 0)
        return (self.tag_shares.take(candidates, 0)[:, None] @ found)[:, 0].T


def _main_words(shares: csr_array) -> csr_array:
    """Words by tags. The cap stops a word that is in very many names from pairing them all."""
    by_word = shares.T.tocsr()
    return keep_entries(by_word, rank_in_row(by_word, -by_word.data) < 50)
