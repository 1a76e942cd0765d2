"""What a suggester learns from, what it has to do, and the way from scores to each item's best tags.

`recommender.suggestions.blocks` says where each block of features comes from.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from scipy.sparse import csr_array, vstack

from core.progress import Progress
from recommender.learning.model import (
    Arrays,
    Model,
    NotEnoughData,
    nest,
    pack_json,
    pack_sparse,
    unnest,
    unpack_json,
    unpack_sparse,
)
from recommender.learning.suggesters.glossary import Glossary
from recommender.learning.suggesters.matrices import entry_rows

# One row an item. A sparse block is float32, with no duplicate entries.
Rows: TypeAlias = csr_array | np.ndarray | list[str]


class Items:
    """`tags` has 1 where an item has the user-tag, and is always there. The rest is what models asked for."""

    def __init__(self, tags: csr_array, **blocks: Rows) -> None:
        self.tags = tags
        self.blocks: dict[str, Any] = {"tags": tags, **blocks}

    def __len__(self) -> int:
        return self.tags.shape[0]

    def __getitem__(self, name: str) -> Any:
        return self.blocks[name]

    def replace(self, **blocks: Rows) -> "Items":
        return Items(**self.blocks | blocks)

    def take(self, rows: np.ndarray) -> "Items":
        return Items(**{name: _take(block, rows) for name, block in self.blocks.items()})

    def followed_by(self, others: "Items") -> "Items":
        return Items(**{name: _stack(block, others[name]) for name, block in self.blocks.items()})


def _take(block: Rows, rows: np.ndarray) -> Any:
    return [block[row] for row in rows] if isinstance(block, list) else block[rows]


def _stack(upper: Rows, lower: Any) -> Any:
    if isinstance(upper, list):
        return upper + lower
    return np.concatenate([upper, lower]) if isinstance(upper, np.ndarray) else vstack([upper, lower])


@dataclass(frozen=True)
class Corpus:
    """Items to learn from. A column may be empty."""

    items: Items
    names: Mapping[str, Sequence[str]]  # of a block's columns, where they have names
    glossary: Glossary | None = None  # if a model asked for it

    def save(self) -> Arrays:
        state, lists = Arrays(), {}
        for name, block in self.items.blocks.items():
            if isinstance(block, list):
                lists[name] = block
            else:
                state |= (
                    pack_sparse(name, block) if isinstance(block, csr_array) else nest("dense", {name: block})
                )
        state |= nest("glossary", self.glossary.save()) if self.glossary else {}
        return state | {"lists": pack_json(lists), "names": pack_json(self.names)}

    @classmethod
    def load(cls, state: Arrays) -> Self:
        if "words" in state:  # shared by a run that the first release began
            texts, tags, autotags = unpack_json(state["words"])
            lists, names = {"texts": texts}, {"tags": tags, "autotags": autotags}
        else:
            lists, names = unpack_json(state["lists"]), unpack_json(state["names"])
        sparse = [key.removesuffix(".indptr") for key in state if key.partition(".")[2] == "indptr"]
        blocks = {name: unpack_sparse(name, state) for name in sparse} | unnest("dense", state) | lists
        glossary = unnest("glossary", state)
        return cls(Items(**blocks), names, Glossary.load(glossary) if glossary else None)


# Scores held at once. Small enough to stay in the processor's cache.
BATCH_CELLS = 1_000_000


class BestTags(NamedTuple):
    """A row an item, best first. A row that ran out of tags ends in scores of -inf."""

    columns: np.ndarray
    scores: np.ndarray


def batch_size(tag_count: int) -> int:
    return max(16, BATCH_CELLS // tag_count)


def strike_out(scores: np.ndarray, entries: csr_array) -> None:
    """Takes the cells that `entries` holds out of the running."""
    scores[entry_rows(entries), entries.indices] = -np.inf


def best(scores: np.ndarray, limit: int) -> BestTags:
    limit = min(limit, scores.shape[1])
    rows = np.arange(len(scores))[:, None]
    if scores.shape[1] > 400 * limit:
        shortlist = _shortlist(scores, limit)
        columns = shortlist[rows, _top(scores[rows, shortlist], limit)]
    else:
        columns = _top(scores, limit)
    values = scores[rows, columns]
    order = np.lexsort((columns, -values))
    return BestTags(columns[rows, order], values[rows, order])


def _top(scores: np.ndarray, limit: int) -> np.ndarray:
    return np.argpartition(scores, -limit, axis=1)[:, -limit:]


def _shortlist(scores: np.ndarray, limit: int) -> np.ndarray:
    """Columns that include each row's best: those lie in the groups of columns with the best maxima.

    A maximum is far cheaper than a partition, above all where thousands of rare tags tie at zero.
    """
    rows, width = scores.shape
    groups = math.isqrt(width * limit)
    size = width // groups
    maxima = scores[:, : size * groups].reshape(rows, size, groups).max(axis=1)
    members = _top(maxima, limit)[:, :, None] + groups * np.arange(size)
    ungrouped = np.arange(size * groups, width)[None].repeat(rows, axis=0)
    return np.hstack([members.reshape(rows, limit * size), ungrouped])


class Speaker(Protocol):
    """What a suggester that reads can say in a text's own words."""

    def matched(self, text: str, tags: Sequence[tuple[int, Sequence[str]]]) -> list[list[str]]:
        """The words that speak for each tag, given its column and its labels."""

    def phrases(self, text: str, closeness: Callable[[list[str]], np.ndarray], limit: int) -> list[str]:
        """Those that would make the best new tags. `closeness` compares some with the text by meaning."""


class Suggester(Model):
    """Knows no item by identity: stored and unseen items alike are scored from what they carry."""

    # The blocks that it gets beside the tags. Training asks the class, and serving the loaded model.
    reads: tuple[str, ...] = ()
    # If so, it gets the whole vocabulary, and queries may have a column for each of its tags.
    reads_glossary: bool = False

    @classmethod
    def train(cls, corpus: Corpus, params: Any, progress: Progress) -> Self:
        """`fit`, once it is clear that there is something to learn."""
        if not len(corpus.items):
            raise NotEnoughData("There are no items to learn from. Import some first.")
        used = np.count_nonzero(np.bincount(corpus.items.tags.indices))
        if used < 2:
            raise NotEnoughData(
                f"Training needs at least two different user-tags, and the items carry {used}. "
                "Tag some items, or import their tags."
            )
        return cls.fit(corpus, params, progress)

    @classmethod
    @abstractmethod
    def fit(cls, corpus: Corpus, params: Any, progress: Progress) -> Self:
        """`params` is an instance of `params_type`."""

    @abstractmethod
    def suggest(
        self, items: Items, limit: int, banned: np.ndarray | None = None, rejected: csr_array | None = None
    ) -> BestTags:
        """Leaves out each item's own tags, the `banned` columns, and the cells that `rejected` holds.

        What is left out changes no other tag's score.
        """

    def with_labels(self, glossary: Glossary, columns: np.ndarray) -> Self:
        """A copy that knows these names too, each for a column that it has or for the next that is free."""
        return self

    def remembered(self) -> np.ndarray:
        """The rows, among those that it was trained on, that it keeps as examples."""
        return np.zeros(0, dtype=np.intp)

    def similar(self, item: Items) -> np.ndarray:
        """Places among the remembered rows: those most like one item, nearest first."""
        return np.zeros(0, dtype=np.intp)

    def speaker(self) -> Speaker | None:
        return None


class DenseSuggester(Suggester):
    """For a model that has a score for every tag anyway. They are held for a few items at a time."""

    @abstractmethod
    def score(self, items: Items) -> np.ndarray:
        """A new, finite float32 array of items by tags; higher is better."""

    def suggest(
        self, items: Items, limit: int, banned: np.ndarray | None = None, rejected: csr_array | None = None
    ) -> BestTags:
        if len(items) > (size := batch_size(items.tags.shape[1])):
            parts = [
                self.suggest(items.take(rows), limit, banned, None if rejected is None else rejected[rows])
                for rows in np.split(np.arange(len(items)), range(size, len(items), size))
            ]
            return BestTags(*map(np.concatenate, zip(*parts, strict=True)))
        scores = self.score(items)
        strike_out(scores, items.tags)
        if banned is not None and len(banned):
            scores[:, banned] = -np.inf
        if rejected is not None:
            strike_out(scores, rejected)
        return best(scores, limit)
