"""A value for every item and tag, kept as factors: the table itself would not fit in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array, eye_array, issparse

from recommender.learning.model import Arrays, pack_json, pack_sparse, unpack_json, unpack_sparse

Factor: TypeAlias = np.ndarray | csr_array
PAIRS_AT_ONCE = 8192
BYTE_SCALE = 127


@dataclass(frozen=True)
class PairTable:
    """The sum of `left @ right.T` over the terms. Left has a row an item, and right a row a tag.

    The two factors of a term are both dense or both sparse.
    """

    terms: Sequence[tuple[Factor, Factor]]

    @classmethod
    def product(cls, left: Factor, right: Factor) -> "PairTable":
        return cls([(left, right)])

    @classmethod
    def of_sparse(cls, values: csr_array) -> "PairTable":
        return cls.product(values.astype(np.float32), eye_array(values.shape[1], dtype="f4", format="csr"))

    @classmethod
    def of_items(cls, values: np.ndarray, tags: int) -> "PairTable":
        return cls.product(values.astype(np.float32)[:, None], np.ones((tags, 1), np.float32))

    @classmethod
    def of_tags(cls, values: np.ndarray, items: int) -> "PairTable":
        return cls.product(np.ones((items, 1), np.float32), values.astype(np.float32)[:, None])

    def __add__(self, other: "PairTable") -> "PairTable":
        return PairTable([*self.terms, *other.terms])

    def transposed(self) -> "PairTable":
        return PairTable([(right, left) for left, right in self.terms])

    def replaced(self, items: np.ndarray, tags: np.ndarray, values: np.ndarray) -> "PairTable":
        """The same table, but for these distinct pairs."""
        shape = tuple(factor.shape[0] for factor in self.terms[0])
        return self + PairTable.of_sparse(
            csr_array((values - self.at(items, tags), (items, tags)), shape=shape)
        )

    def at(self, items: np.ndarray, tags: np.ndarray) -> np.ndarray:
        values = np.zeros(len(items), np.float32)
        for start in range(0, len(items), PAIRS_AT_ONCE):
            part = slice(start, start + PAIRS_AT_ONCE)
            for left, right in self.terms:
                values[part] += (expanded(left[items[part]]) * expanded(right[tags[part]])).sum(axis=1)
        return values

    def grid(self, items: np.ndarray, tags: np.ndarray) -> np.ndarray:
        """Each of the items against each of the tags."""
        values = np.zeros((len(items), len(tags)), np.float32)
        for left, right in self.terms:
            columns = expanded(right[tags]).T
            if len(tags) == 1 and not isinstance(columns, np.ndarray):
                columns = columns.toarray()  # much quicker to multiply by
            if 2 * len(items) > left.shape[0]:  # picking most of the rows costs more than multiplying all
                product = (expanded(left) @ columns)[items]
            else:
                product = expanded(left[items]) @ columns
            values += product if isinstance(product, np.ndarray) else product.toarray()
        return values


def expanded(factor: Factor) -> Factor:
    """In float32. A factor of int8 holds numbers from -1 to 1, in steps of 1 / BYTE_SCALE."""
    return (
        factor / np.float32(BYTE_SCALE) if factor.dtype == np.int8 else factor.astype(np.float32, copy=False)
    )


def values_at(tables: Mapping[str, PairTable], items: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """A row a pair, and a column a table."""
    values = np.empty((len(tables), len(items)), np.float32)
    for row, table in zip(values, tables.values(), strict=True):
        row[:] = table.at(items, tags)
    return values.T


def values_on_grid(tables: Mapping[str, PairTable], items: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """As `values_at` for the first item with each tag, then the second, and so on; but far faster."""
    values = np.empty((len(tables), len(items) * len(tags)), np.float32)
    for row, table in zip(values, tables.values(), strict=True):
        row[:] = table.grid(items, tags).ravel()
    return values.T


def pack_tables(tables: Mapping[str, PairTable]) -> Arrays:
    """A factor that several tables share is stored once."""
    factors = {id(factor): factor for table in tables.values() for term in table.terms for factor in term}
    keys = {identity: f"factor{number}" for number, identity in enumerate(factors)}
    layout = {name: [[keys[id(f)] for f in term] for term in table.terms] for name, table in tables.items()}
    state = {"layout": pack_json(layout)}
    for identity, factor in factors.items():
        key = keys[identity]
        if not issparse(factor):
            state[key] = np.ascontiguousarray(factor)
            continue
        state |= pack_sparse(key, factor)
        # The narrowest signed type that holds them; SciPy widens them again on loading.
        for part in (f"{key}.indices", f"{key}.indptr"):
            state[part] = state[part].astype(np.min_scalar_type(-state[part].max(initial=0) - 1))
    return state


def unpack_tables(state: Arrays) -> dict[str, PairTable]:
    layout = unpack_json(state["layout"])
    keys = {key for terms in layout.values() for term in terms for key in term}
    factors = {key: state[key] if key in state else unpack_sparse(key, state) for key in keys}
    return {
        name: PairTable([(factors[left], factors[right]) for left, right in terms])
        for name, terms in layout.items()
    }
