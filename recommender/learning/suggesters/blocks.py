"""Items as named blocks of features. `recommender.suggestions.blocks` says where each block comes from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from scipy.sparse import csr_array, vstack

from recommender.learning.model import (
    Arrays,
    nest,
    pack_json,
    pack_sparse,
    unnest,
    unpack_json,
    unpack_sparse,
)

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

    def save(self) -> Arrays:
        state, lists = Arrays(), {}
        for name, block in self.items.blocks.items():
            if isinstance(block, list):
                lists[name] = block
            else:
                state |= (
                    pack_sparse(name, block) if isinstance(block, csr_array) else nest("dense", {name: block})
                )
        return state | {"lists": pack_json(lists), "names": pack_json(self.names)}

    @classmethod
    def load(cls, state: Arrays) -> Self:
        if "words" in state:  # shared by a run that the first release began
            texts, tags, autotags = unpack_json(state["words"])
            lists, names = {"texts": texts}, {"tags": tags, "autotags": autotags}
        else:
            lists, names = unpack_json(state["lists"]), unpack_json(state["names"])
        sparse = [key.removesuffix(".indptr") for key in state if key.endswith(".indptr")]
        blocks = {name: unpack_sparse(name, state) for name in sparse} | unnest("dense", state) | lists
        return cls(Items(**blocks), names)
