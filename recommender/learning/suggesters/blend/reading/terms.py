"""Texts in any script as bags of terms, and an index from terms to whatever holds them.

A term is known by a number made from its letters, so a name that is new needs no new column.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
import regex
import Stemmer

from recommender.learning.model import Storable

STEM, PAIR, GRAM, WORD = range(4)  # kinds: a word's stem, two stems in a row, 4 or 5 letters, a whole word
HASH_BITS, KEY_BITS = 32, 34  # A key is a kind, then a hash.
HASH_MASK, KEY_MASK = 2**HASH_BITS - 1, 2**KEY_BITS - 1
MIXER = 0x1E3779B97F4A7C15
GRAM_SIZES = (4, 5)
CHARACTERS_AT_ONCE = 300_000

LETTERS = r"[\p{L}\p{N}\p{M}]"
# Scripts that put no space between words, or between a word and its particles.
UNSPACED = r"[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
RUN = regex.compile(rf"([{LETTERS}&&{UNSPACED}]+)|[{LETTERS}--{UNSPACED}]+(?:\+\+|#)?", regex.V1)
SIGN = regex.compile(r"\X")
ACCENT = regex.compile(r"[\u0300-\u036f]")


class Word(NamedTuple):
    text: str
    start: int
    end: int


def words_of(text: str, *, with_signs: bool = False) -> list[Word]:
    """Without spaces, any two signs in a row are a word. `with_signs` adds each alone, at the end."""
    words, signs = [], []
    for run in RUN.finditer(text):
        if run[1] and len(spans := [sign.span() for sign in SIGN.finditer(text, *run.span())]) > 1:
            words += [Word(text[start:end], start, end) for (start, _), (_, end) in pairwise(spans)]
            signs += [Word(text[start:end], start, end) for start, end in spans]
        else:
            words.append(Word(run[0], *run.span()))
    return words + signs if with_signs else words


def stemmed(words: Sequence[Word], language: str) -> tuple[list[str], list[str]]:
    """The words without case or accents, and their stems."""
    if not words:
        return [], []
    folded = unicodedata.normalize("NFKC", "\n".join(word.text for word in words)).casefold().split("\n")
    # A stemmer cannot be shared between threads, and without its cache it costs nothing to make.
    stems = Stemmer.Stemmer(language, 0).stemWords(folded)
    return _without_accents(folded), _without_accents(stems)


def stemming_language(code: str) -> str:
    """English endings are dropped where a language has no stemmer, which harms no other script."""
    try:
        Stemmer.Stemmer(code)
    except KeyError:
        return "en"
    return code


def _without_accents(words: list[str]) -> list[str]:
    if (joined := "\n".join(words)).isascii():
        return words
    return unicodedata.normalize("NFC", ACCENT.sub("", unicodedata.normalize("NFD", joined))).split("\n")


def hashes(words: Sequence[str]) -> np.ndarray:
    return np.array([crc32(word.encode()) for word in words], dtype=np.int64)


def pair_keys(stems: np.ndarray) -> np.ndarray:
    return PAIR << HASH_BITS | (stems[:-1] * MIXER + stems[1:]) & HASH_MASK


def kinds_of(keys: np.ndarray) -> np.ndarray:
    return keys >> HASH_BITS


class Bags(NamedTuple):
    """An entry for each term of each text, sorted by text and then by key."""

    rows: np.ndarray
    keys: np.ndarray
    counts: np.ndarray
    places: np.ndarray  # of a stem: how many words come before its first use

    @classmethod
    def of_texts(cls, texts: Sequence[str], language: str) -> Self:
        split = [stemmed(words_of(text, with_signs=True), language) for text in texts]
        return cls.of_words([words for words, _ in split], [stems for _, stems in split])

    @classmethod
    def of_words(cls, words: Sequence[list[str]], stems: Sequence[list[str]]) -> Self:
        sizes = np.array([len(each) for each in words], dtype=np.int64)
        rows = np.arange(len(words)).repeat(sizes) << KEY_BITS
        stem_hashes = hashes([*chain.from_iterable(stems)])
        cells = [
            rows | stem_hashes,
            (rows[1:] | pair_keys(stem_hashes))[rows[1:] == rows[:-1]],
            rows | WORD << HASH_BITS | hashes([*chain.from_iterable(words)]),
            gram_cells([f" {' '.join(each)} " for each in words]),
        ]
        found, firsts, counts = np.unique(np.concatenate(cells), return_index=True, return_counts=True)
        owners = found >> KEY_BITS
        return cls(owners, found & KEY_MASK, counts, firsts - (sizes.cumsum() - sizes)[owners])

    def each(self, count: int) -> Iterator["Bags"]:
        for start, end in pairwise(self.rows.searchsorted(np.arange(count + 1)).tolist()):
            yield Bags(*(column[start:end] for column in self))


def gram_cells(texts: Sequence[str]) -> np.ndarray:
    """The row and key of each few letters in a row. Only the first and the last may be a space."""
    letters = np.frombuffer("\0".join(texts).encode("utf-32-le"), dtype=np.uint32).astype(np.int64)
    rows, cells = (letters == 0).cumsum() << KEY_BITS | GRAM << HASH_BITS, []
    mixed, whole = letters * MIXER, letters > 0
    for size in range(2, GRAM_SIZES[-1] + 1):
        last = letters[size - 1 :]
        mixed, whole = (mixed[:-1] ^ last) * MIXER, whole[:-1] & (last > 0)
        if size in GRAM_SIZES:
            cells.append((rows[: len(mixed)] | mixed >> HASH_BITS & HASH_MASK)[whole])
        whole = whole & (last != ord(" "))
    return np.concatenate(cells)


def in_parts(texts: Sequence[str], most: int = 5000) -> Iterator[tuple[int, Sequence[str]]]:
    """Few enough to read at once, each with the row of its first text."""
    start = size = 0
    for end, text in enumerate(texts, 1):
        size += len(text)
        if size >= CHARACTERS_AT_ONCE or end - start == most or end == len(texts):
            yield start, texts[start:end]
            start, size = end, 0


def places_among(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each key's place among the sorted `known`, or -1."""
    if not len(known):
        return np.full(keys.shape, -1)
    places = known.searchsorted(keys)
    return np.where(known.take(places, mode="clip") == keys, places, -1)


def rarity_of(uses: np.ndarray | float, texts: int) -> np.ndarray:
    return (np.log((texts + 2) / (uses + 1)) + 0.2).astype(np.float32)


@dataclass
class Lookup(Storable):
    """A number for each term."""

    keys: np.ndarray
    values: np.ndarray  # and last, that of any other term

    @classmethod
    def of_rarity(cls, keys: np.ndarray, texts: int) -> Self:
        """Inverse document frequency, given each text's keys. A term seen once counts as one never seen."""
        known, uses = np.unique(keys, return_counts=True)
        return cls(known[uses > 1], rarity_of(np.append(uses[uses > 1], 1), texts))

    def of(self, keys: np.ndarray) -> np.ndarray:
        return self.values.take(places_among(self.keys, keys))


class Hits(NamedTuple):
    terms: np.ndarray  # places among the keys that were asked for
    holders: np.ndarray
    weights: np.ndarray


@dataclass
class Index(Storable):
    keys: np.ndarray
    starts: np.ndarray
    holders: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, holders: np.ndarray, weights: np.ndarray) -> Self:
        order = keys.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(keys := keys[order], prepend=-1))
        return cls(
            keys[starts],
            np.append(starts, len(keys)),
            holders[order].astype(np.int32),
            weights[order].astype(np.float32),
        )

    def without(self, dropped: np.ndarray) -> "Index":
        """`dropped` is a mask of the keys."""
        sizes = np.diff(self.starts)
        kept = (~dropped).repeat(sizes)
        starts = np.append(0, sizes[~dropped].cumsum())
        return Index(self.keys[~dropped], starts, self.holders[kept], self.weights[kept])

    def entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.keys.repeat(np.diff(self.starts)), self.holders, self.weights

    def hits(self, keys: np.ndarray) -> Hits:
        places = places_among(self.keys, keys)
        terms = np.flatnonzero(places >= 0)
        owners, entries = spans(self.starts, places.take(terms))
        return Hits(terms.take(owners), self.holders.take(entries), self.weights.take(entries))


def spans(starts: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The entries of some rows of a sparse matrix: each one's place among `rows`, and in the matrix."""
    ends = starts.take(rows + 1)
    sizes = ends - starts.take(rows)
    entries = (ends - sizes.cumsum()).repeat(sizes)
    return np.arange(len(rows)).repeat(sizes), entries + np.arange(len(entries))
