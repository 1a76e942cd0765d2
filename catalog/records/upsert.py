"""Batched writing that can be repeated. It builds no model instances, which cost more than the inserts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from operator import itemgetter
from typing import Any

import orjson
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.expressions import RawSQL

Row = dict[str, Any]
Combine = Mapping[str, Callable[[Any, Any], Any]]

VALUES_A_STATEMENT = 10_000  # SQLite allows 32,766
NUMBERS = (models.IntegerField, models.FloatField, models.ForeignKey)
# The database drivers take these fields' values as they are.
PLAIN = (models.CharField, models.TextField, *NUMBERS)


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
    changed = []
    for old in where_in(stored.values("pk", *columns), key[0], {row[key[0]] for row in given.values()}):
        row = given.pop(key_of(old), {})
        wanted = row | {name: keep(old[name], row[name]) for name, keep in combine.items() if name in row}
        if change := {name: value for name, value in wanted.items() if value != old[name]}:
            changes[old["pk"]] = change
            changed.append(key_of(old))
    _update(stored.model, changes)
    _insert(stored.model, list(given.values()), may_clash=not stored.query.is_empty())
    return Written(list(given), changed, total)


def where_in(stored: models.QuerySet[Any, Any], column: str, values: Iterable[Any]) -> Iterable[Any]:
    """`filter(column__in=values)`, for any number of texts or integers."""
    values = list(values)
    for start in range(0, len(values), VALUES_A_STATEMENT):
        part = values[start : start + VALUES_A_STATEMENT]
        # Given a list, Django inspects each value, which takes longer than the query.
        yield from stored.filter(**{f"{column}__in": RawSQL(",".join(["%s"] * len(part)), part)}).order_by()


def _insert(model: type[models.Model], rows: list[Row], may_clash: bool) -> None:
    if not rows:
        return
    connection = connections[DEFAULT_DB_ALIAS]
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    blank = model()
    defaults = {field.attname: field.pre_save(blank, add=True) for field in fields}
    for field in fields:  # a default such as a random token differs for each row
        if field.has_default() and callable(field.default) and not isinstance(field, models.JSONField):
            rows = [{field.attname: field.default(), **row} for row in rows]
    quote = connection.ops.quote_name
    table, columns = quote(model._meta.db_table), ", ".join(quote(field.attname) for field in fields)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # One JSON value is parsed much faster than thousands of literals.
            source = f"json_populate_recordset(json_populate_record(NULL::{table}, %s), %s)"
            # Someone may have added the same row meanwhile. Theirs stands.
            clause = "ON CONFLICT DO NOTHING" if may_clash else ""
            sql = f"INSERT INTO {table} ({columns}) SELECT {columns} FROM {source} {clause}"
            cursor.execute(sql, [orjson.dumps(defaults).decode(), orjson.dumps(rows).decode()])
        else:
            values = [
                _prepared(field, [row.get(name, default) for row in rows])
                for field, (name, default) in zip(fields, defaults.items(), strict=True)
            ]
            places = ", ".join(["%s"] * len(fields))
            sql = f"INSERT INTO {table} ({columns}) VALUES ({places}) ON CONFLICT DO NOTHING"
            cursor.executemany(sql, list(zip(*values, strict=True)))


def _update(model: type[models.Model], changes: dict[Any, Row]) -> None:
    connection = connections[DEFAULT_DB_ALIAS]
    quote, meta = connection.ops.quote_name, model._meta
    for field in meta.concrete_fields:
        values = {pk: change[field.attname] for pk, change in changes.items() if field.attname in change}
        if values:
            column = quote(str(field.column))
            sql = f"UPDATE {quote(meta.db_table)} SET {column} = %s WHERE {meta.pk.column} = %s"
            with connection.cursor() as cursor:
                cursor.executemany(sql, list(zip(_prepared(field, [*values.values()]), values, strict=True)))


def _prepared(field: Any, values: list[Any]) -> list[Any]:
    if isinstance(field, PLAIN):
        return values
    connection = connections[DEFAULT_DB_ALIAS]
    distinct = {id(value): value for value in values}  # mostly the one default
    prepared = {identity: field.get_db_prep_save(value, connection) for identity, value in distinct.items()}
    return [prepared[id(value)] for value in values]
