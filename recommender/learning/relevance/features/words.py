"""Counts words, and mentions of tags, in one pass over a stream of texts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.relevance.vectors import sparse

WORD = re.compile(r"\w+")
TEXTS_AT_ONCE = 2000
GAP = ""  # stands between texts, so that no phrase spans two
MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class WordCounts:
    mentions: csr_array  # items by tags: the tag's words, in order
    stemmed_mentions: csr_array
    stems: csr_array  # items by stems
    tag_stems: csr_array  # tags by the same stems

    def regrouped(self, groups: csr_array) -> "WordCounts":
        """A row of the result is the sum of the rows that a row of `groups` marks."""
        return WordCounts(
            groups @ self.mentions, groups @ self.stemmed_mentions, groups @ self.stems, self.tag_stems
        )


class _Vocabulary:
    def __init__(self) -> None:
        import Stemmer

        self.stemmer = Stemmer.Stemmer("porter", 0)
        self.words: dict[str, int] = defaultdict(count(1).__next__, {GAP: 0})
        self.stems: dict[str, int] = defaultdict(count(1).__next__, {GAP: 0})
        self.stem_of = np.zeros(1, np.int64)

    def read(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each word of the texts, and the gap after each: its text, its number and its stem's."""
        split = [[*WORD.findall(text.casefold()), GAP] for text in texts]
        words = np.concatenate([np.fromiter(map(self.words.__getitem__, s), np.int64, len(s)) for s in split])
        # Only words not met before are stemmed, and they are the last in the dictionary.
        new = list(islice(reversed(self.words), len(self.words) - len(self.stem_of)))[::-1]
        stems = [self.stems[self.stemmer.stemWord(word) or word] for word in new]
        self.stem_of = np.concatenate([self.stem_of, np.array(stems, np.int64)])
        return np.repeat(np.arange(len(texts)), [len(s) for s in split]), words, self.stem_of[words]


class _Phrases:
    """Finds many phrases at once, by a 64-bit hash of their word numbers.

    Every place in a text where a phrase could start grows by a word a round, for as long as its hash is
    that of some phrase's beginning. So the work depends on the longest phrase, and not on their number.
    """

    def __init__(self, words: np.ndarray) -> None:
        """`words` holds the phrases, each followed by a gap, which is word 0."""
        ends = np.flatnonzero(words == 0)
        starts = np.r_[0, ends[:-1] + 1]
        # Whether each word opens a phrase. The last entry is false, and stands for all later words.
        self.opens = np.bincount(words[starts[starts < ends]], minlength=words.max() + 2) > 0
        hashes, wholes = np.zeros(len(ends), np.uint64), np.zeros(len(ends), np.uint64)
        self.prefixes = []
        for length in range(1, (ends - starts).max() + 1):
            going = ends - starts >= length
            hashes[going] = _extended(hashes[going], words[starts[going] + length - 1])
            wholes[going] = hashes[going]
            self.prefixes.append(np.unique(hashes[going]))
        self.wholes, phrase = np.unique(wholes, return_inverse=True)
        self.tags = sparse(1, phrase, np.arange(len(ends)), (len(self.wholes), len(ends)))

    def count(self, rows: np.ndarray, words: np.ndarray, height: int) -> csr_array:
        """Rows by tags. `words` ends in a gap."""
        at = np.flatnonzero(self.opens.take(words, mode="clip"))
        hashes = np.zeros(len(at), np.uint64)
        found = csr_array((height, len(self.wholes)), dtype=np.float32)
        for prefixes in self.prefixes:
            hashes = _extended(hashes, words[at])
            going = _look_up(prefixes, hashes) >= 0
            at, hashes = at[going], hashes[going]
            phrase = _look_up(self.wholes, hashes)
            found += sparse(1, rows[at[phrase >= 0]], phrase[phrase >= 0], found.shape)
            at += 1
        return found @ self.tags


def _extended(hashes: np.ndarray, words: np.ndarray) -> np.ndarray:
    return (hashes ^ hashes >> np.uint64(29) ^ words.astype(np.uint64)) * MIXER + np.uint64(1)


def _look_up(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    places = np.searchsorted(ordered, values)
    return np.where(ordered.take(places, mode="clip") == values, places, -1)


class _Sum:
    """Adds matrices of like size first, so that a long stream costs n log n and not n squared."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.parts = [csr_array(shape, dtype=np.float32)]

    def add(self, matrix: csr_array) -> None:
        self.parts.append(matrix)
        while len(self.parts) > 1 and self.parts[-2].nnz <= 2 * self.parts[-1].nnz:
            self._merge()

    def total(self) -> csr_array:
        while len(self.parts) > 1:
            self._merge()
        return self.parts[0]

    def _merge(self) -> None:
        newer, older = self.parts.pop(), self.parts.pop()
        older.resize(newer.shape)  # the vocabulary has grown since
        self.parts.append(older + newer)


def count_words(
    texts: Iterable[tuple[int, str]], items: int, tag_names: Sequence[str], progress: Progress
) -> WordCounts:
    vocabulary = _Vocabulary()
    tags, tag_words, tag_stems = vocabulary.read(tag_names)
    plain, stemmed = _Phrases(tag_words), _Phrases(tag_stems)
    mentions, stemmed_mentions = _Sum((items, len(tag_names))), _Sum((items, len(tag_names)))
    bags = _Sum((items, len(vocabulary.stems)))
    stream = iter(texts)
    for number, chunk in enumerate(iter(lambda: list(islice(stream, TEXTS_AT_ONCE)), [])):
        # The stream's length is unknown, so progress only tends to 1.
        progress.step(number / (number + 20), f"Reading texts: {number * TEXTS_AT_ONCE:,} so far")
        owners, words, stems = vocabulary.read([text for _, text in chunk])
        rows = np.array([item for item, _ in chunk])[owners]
        mentions.add(plain.count(rows, words, items))
        stemmed_mentions.add(stemmed.count(rows, stems, items))
        bags.add(sparse(1, rows[stems > 0], stems[stems > 0], (items, len(vocabulary.stems))))
    named = sparse(1, tags[tag_stems > 0], tag_stems[tag_stems > 0], (len(tag_names), len(vocabulary.stems)))
    return WordCounts(mentions.total(), stemmed_mentions.total(), bags.total(), named)
