"""Batched writing that can be repeated."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from operator import itemgetter
from typing import Any

from django.db import models

from catalog.records.bulk import Row, insert, update, where_in

Combine = Mapping[str, Callable[[Any, Any], Any]]


@dataclass(frozen=True)
class Counts:
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    skipped: int = 0  # left out on purpose, as withdrawn answers are

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class Written:
    """Keys, by what became of their rows. A key of several columns is a tuple."""

    added: list[Any]
    changed: list[Any]
    total: int
    pks: dict[Any, int]  # of the rows that were stored, and of new ones where `insert` tells them

    @property
    def counts(self) -> Counts:
        return Counts(len(self.added), len(self.changed), self.total - len(self.added) - len(self.changed))


def upsert(
    stored: models.QuerySet[Any], key: Sequence[str], rows: Iterable[Row], combine: Combine | None = None
) -> Counts:
    """Adds the rows whose key is not in `stored`, and updates those that differ. Call it in a transaction.

    Rows and `key` name columns as `item_id`, not `item`. Stored rows are found by the key's first column,
    so that one should be indexed and selective. Of rows with one key the later counts. A column that a
    row lacks is left alone, or in a new row gets its default. `combine` gives, for a column, a function
    of the stored and the given value that returns the one to keep. No `save()` or signal runs.
    """
    return upsert_keys(stored, key, rows, combine).counts


def upsert_keys(
    stored: models.QuerySet[Any], key: Sequence[str], rows: Iterable[Row], combine: Combine | None = None
) -> Written:
    """`upsert`, for callers that need to know which rows it was."""
    key_of, combine = itemgetter(*key), combine or {}
    given: dict[Any, Row] = {}
    for row in rows:
        row_key = key_of(row)
        given[row_key] = given[row_key] | row if row_key in given else row
    total, columns = len(given), set().union(*given.values())
    changes: dict[Any, Row] = {}
    changed, pks = [], {}
    for old in where_in(stored.values("pk", *columns), key[0], map(itemgetter(key[0]), given.values())):
        row, pks[key_of(old)] = given.pop(key_of(old), {}), old["pk"]
        wanted = row | {name: keep(old[name], row[name]) for name, keep in combine.items() if name in row}
        if change := {name: value for name, value in wanted.items() if value != old[name]}:
            changes[old["pk"]] = change
            changed.append(key_of(old))
    update(stored.model, changes)
    pks |= insert(stored.model, list(given.values()), key[0] if len(key) == 1 else "")
    return Written(list(given), changed, total, pks)
