"""The kinds of evidence that a suggester can name in `reads`, beside the tags that all of them get."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from django.db.models import QuerySet

from catalog.models import Collection, ItemAutotag
from catalog.names import key_among
from core.arrays import read_numbers, sparse_matrix
from recommender.learning.model import Arrays, Params
from recommender.learning.suggesters.base import Rows
from recommender.learning.suggesters.matrices import matrix_of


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


BLOCKS: dict[str, type[Block]] = {
    "autotags": Autotags,
    "texts": Texts,
}


def text_of(title: str | None, description: str | None) -> str:
    return f"{title or ''}\n{description or ''}" if title or description else ""


def terms_among(terms: QuerySet, used_ids: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The ids and names of the tags, or autotags, that get a column: those that some item has."""
    names = dict(terms.values_list("pk", "name"))
    ids = np.intersect1d(list(names), used_ids).astype(np.int64)
    return ids, [names[pk] for pk in ids.tolist()]
