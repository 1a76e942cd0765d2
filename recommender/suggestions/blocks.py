"""The kinds of evidence that a suggester can name in `reads`, beside the tags that all of them get."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from django.db.models import QuerySet

from catalog.models import Collection, ItemAutotag
from catalog.names import key_among
from catalog.vocabulary.terms import Term
from core.arrays import read_numbers, sparse_matrix
from core.memory import MemoryCache
from core.progress import Progress
from recommender.learning.model import Arrays, Params, pack_json, unpack_json
from recommender.learning.suggesters.base import Rows
from recommender.learning.suggesters.matrices import matrix_of
from recommender.suggestions.glossary import meanings_of
from recommender.vectors import store
from recommender.vectors.texts import TEXT, TEXTS, text_encoder, text_of, text_space, text_vectors

ITEMS_AT_ONCE = 20_000
# An engine is made again at each change to the vocabulary, and would encode all the added names again.
_added_names = MemoryCache[np.ndarray](20, lambda vector: vector.nbytes)


@dataclass(frozen=True)
class Subject:
    """What is known of an item that wants suggestions."""

    id: str | None = None
    tags: Sequence[str] = ()
    autotags: Mapping[str, float] = field(default_factory=dict)
    text: str = ""
    rejected: Sequence[str] = ()
    pk: int | None = None  # of a stored item, by which a block can look up more


@dataclass(frozen=True)
class Reading:
    """One block of a whole collection."""

    rows: Rows
    names: Sequence[str] = ()  # of its columns
    context: Arrays = field(default_factory=dict)  # stored with a version, to build queries the same way
    meanings: np.ndarray | None = None  # a vector for each term, to compare with the rows


class Block(ABC):
    """An instance serves one live version, given the context that was stored with it."""

    def __init__(self, collection: Collection, context: Arrays) -> None:
        self.collection, self.context = collection, context

    @staticmethod
    @abstractmethod
    def read(collection: Collection, item_ids: np.ndarray, params: Sequence[Params]) -> Reading:
        """A row for each of the sorted ids. `params` are those of the models that read this block."""

    @abstractmethod
    def rows(self, subjects: Sequence[Subject]) -> Rows:
        """A row for each query."""


class Vectors(ABC):
    """A block of unit vectors, with zeros where there is nothing to encode. Each tag gets one too."""

    @abstractmethod
    def __init__(self, collection: Collection, context: Arrays) -> None: ...

    @abstractmethod
    def rows(self, subjects: Sequence[Subject]) -> np.ndarray: ...

    @staticmethod
    @abstractmethod
    def encode(
        collection: Collection, item_ids: np.ndarray, terms: Mapping[int, Term], progress: Progress
    ) -> Reading:
        """With no encoder, the rows have no columns."""

    @abstractmethod
    def meanings(self, terms: Sequence[Term], vocabulary: Mapping[int, Term]) -> np.ndarray:
        """Of terms that have been added since the training."""


class Autotags(Block):
    """Confidences from 0 to 1. There may be no columns."""

    def __init__(self, collection: Collection, context: Arrays) -> None:
        keys, ids = dict(collection.autotags.values_list("pk", "key")), context["autotag_ids"].tolist()
        self.columns = {keys[pk]: column for column, pk in enumerate(ids) if pk in keys}
        self.width = len(ids)

    @staticmethod
    def read(collection: Collection, item_ids: np.ndarray, params: Sequence[Params]) -> Reading:
        cells = read_numbers(
            ItemAutotag.objects.filter(item__collection=collection), "item", "autotag", "confidence"
        )
        ids, names = terms_among(collection.autotags.all(), cells[1])
        return Reading(sparse_matrix(item_ids, ids, cells), names, {"autotag_ids": ids})

    def rows(self, subjects: Sequence[Subject]) -> Rows:
        known = self.columns
        cells = [
            {
                known[key]: value
                for name, value in each.autotags.items()
                if (key := key_among(name, known)) in known
            }
            for each in subjects
        ]
        return matrix_of(cells, self.width)


class Texts(Block):
    """A title, a line break and a description; "" where there are none."""

    @staticmethod
    def read(collection: Collection, item_ids: np.ndarray, params: Sequence[Params]) -> Reading:
        rows = collection.items.exclude(title="", description="").values_list("pk", "title", "description")
        texts = {pk: text_of(title, description) for pk, title, description in rows.iterator()}
        return Reading([texts.get(pk, "") for pk in item_ids.tolist()])

    def rows(self, subjects: Sequence[Subject]) -> Rows:
        return [subject.text for subject in subjects]


class TextVectors(Vectors):
    def __init__(self, collection: Collection, context: Arrays) -> None:
        key = unpack_json(context["text_encoder"])
        self.encoder = text_encoder(key)
        self.space = collection.spaces.filter(kind=TEXT, encoder=key).first()

    @staticmethod
    def encode(
        collection: Collection, item_ids: np.ndarray, terms: Mapping[int, Term], progress: Progress
    ) -> Reading:
        space = text_space(collection, progress)
        if space is None:
            return Reading(np.zeros((len(item_ids), 0), dtype=np.float16))
        rows = np.zeros((len(item_ids), space.width), dtype=np.float16)
        for start in range(0, len(item_ids), ITEMS_AT_ONCE):
            pks = item_ids[start : start + ITEMS_AT_ONCE].tolist()
            texts = TEXTS.contents(collection.items.filter(pk__range=(pks[0], pks[-1])))
            found = [row for row, pk in enumerate(pks, start) if pk in texts]
            part = progress.part(0, 0.5).part(start / len(rows), (start + len(pks)) / len(rows))
            rows[found] = text_vectors(space, [texts[pk] for pk in pks if pk in texts], part)
        encode = partial(text_vectors, space, progress=progress.part(0.5, 1))
        meanings = meanings_of(list(terms.values()), terms, encode)
        return Reading(rows, context={"text_encoder": pack_json(space.encoder)}, meanings=meanings)

    def rows(self, subjects: Sequence[Subject]) -> np.ndarray:
        """A stored item's is looked up. All are rounded as those are, so that a text has one answer."""
        known = {}
        if self.space and (kept := [each.text for each in subjects if each.pk and each.text]):
            vectors, found = store.stored(self.space, [TEXTS.digest(text) for text in kept])
            known = {text: vectors[row] for row, text in enumerate(kept) if found[row]}
        missing = list({subject.text for subject in subjects}.difference(known))
        known |= zip(missing, self.encoder.encode(missing), strict=True)
        rows = np.array([known[subject.text] for subject in subjects], dtype=np.float16)
        return rows.astype(np.float32).reshape(len(subjects), self.encoder.width)

    def meanings(self, terms: Sequence[Term], vocabulary: Mapping[int, Term]) -> np.ndarray:
        def encode(texts: list[str]) -> np.ndarray:
            keys = [(self.encoder.key, TEXTS.digest(text)) for text in texts]
            made = [partial(self.encoder.encode, [text]) for text in texts]
            return np.concatenate(list(map(_added_names.get_or_make, keys, made)))

        return meanings_of(terms, vocabulary, encode)


BLOCKS: dict[str, type[Block | Vectors]] = {
    "autotags": Autotags,
    "texts": Texts,
    "text_vectors": TextVectors,
}


def terms_among(terms: QuerySet, used_ids: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The ids and names of the tags, or autotags, that get a column: those that some item has."""
    names = dict(terms.values_list("pk", "name"))
    ids = np.intersect1d(list(names), used_ids).astype(np.int64)
    return ids, [names[pk] for pk in ids.tolist()]
