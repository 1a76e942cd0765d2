"""Batched writing that can be repeated. It builds no model instances, which cost more than the SQL."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from itertools import chain, groupby
from operator import itemgetter
from typing import Any, TypeVar

import orjson
from django.db import DEFAULT_DB_ALIAS, IntegrityError, connections, models, transaction

Row = dict[str, Any]
Rows = TypeVar("Rows", bound=models.QuerySet[Any, Any])
Combine = Mapping[str, Callable[[Any, Any], Any]]
VALUES_A_STATEMENT = 4000
# The database drivers take these fields' values as they are.
PLAIN = (
    *(models.CharField, models.TextField, models.BooleanField),
    *(models.IntegerField, models.FloatField, models.ForeignKey),
)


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


class _Among(models.Lookup):
    """`IN`, with the values as one JSON text: Django and the database each inspect a list's one by one."""

    prepare_rhs = False

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, params = self.process_lhs(compiler, connection)
        return f"{column} IN (SELECT value FROM json_each(%s))", [*params, self.rhs]

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, params = self.process_lhs(compiler, connection)
        kind = "text" if isinstance(self.lhs.output_field, models.CharField | models.TextField) else "bigint"
        return f"{column} = ANY(ARRAY(SELECT json_array_elements_text(%s)::{kind}))", [*params, self.rhs]


def among(stored: Rows, column: str, values: Iterable[Any]) -> Rows:
    """`filter(column__in=values)`, for any number of texts or integers."""
    return stored.filter(_Among(models.F(column), _json(list(dict.fromkeys(values)))))


def where_in(stored: models.QuerySet[Any, Any], column: str, values: Iterable[Any]) -> Iterable[Any]:
    """The rows of `among`, in no order. It asks nothing of the database if there can be none."""
    if stored.query.is_empty() or not (values := list(values)):
        return ()
    return among(stored, column, values).order_by()


def insert(
    model: type[models.Model], rows: list[Row], key: str = "", shared: Row | None = None
) -> dict[Any, int]:
    """Someone may have added the same row meanwhile, and theirs stands.

    Given a `key` column, returns the new primary keys by it, if the database tells them at no cost.
    `shared` holds values that all the rows have.
    """
    if not rows:
        return {}
    connection = connections[DEFAULT_DB_ALIAS]
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    blank = model()
    defaults = {field.attname: field.pre_save(blank, add=True) for field in fields} | (shared or {})
    for field in fields:  # a default such as a random token differs for each row
        if field.has_default() and callable(field.default) and not isinstance(field, models.JSONField):
            rows = [{field.attname: field.default(), **row} for row in rows]
    quote = connection.ops.quote_name
    table, columns = quote(model._meta.db_table), ", ".join(map(quote, defaults))
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            values = [
                _prepared(field, [row.get(name, default) for row in rows])
                for field, (name, default) in zip(fields, defaults.items(), strict=True)
            ]
            sql = f"INSERT INTO {table} ({columns}) VALUES {{}} ON CONFLICT DO NOTHING"
            _execute_in_blocks(cursor, sql, values)
            return {}
        # One JSON value is parsed much faster than thousands of literals.
        source = f"json_populate_recordset(json_populate_record(NULL::{table}, %s), %s)"
        sql, params = f"INSERT INTO {table} ({columns}) SELECT {columns} FROM {source}", [defaults, rows]
        returning = f"RETURNING {quote(key)}, id" if key else ""
        try:  # Clashes are rare, and looking out for them makes an insert take half as long again.
            with transaction.atomic():
                cursor.execute(f"{sql} {returning}", [*map(_json, params)])
        except IntegrityError:
            cursor.execute(f"{sql} ON CONFLICT DO NOTHING {returning}", [*map(_json, params)])
        return dict(cursor.fetchall()) if key else {}


def _execute_in_blocks(cursor: Any, sql: str, columns: list[list[Any]]) -> None:
    """With a statement for each row, SQLite takes twice as long."""
    values, width = list(chain.from_iterable(zip(*columns, strict=True))), len(columns)
    size, places = VALUES_A_STATEMENT // width * width, f"({', '.join(['%s'] * width)})"
    for length, blocks in groupby((values[at : at + size] for at in range(0, len(values), size)), len):
        cursor.executemany(sql.format(", ".join([places] * (length // width))), list(blocks))


def update(model: type[models.Model], changes: dict[Any, Row]) -> None:
    """`changes` holds each row's new values, by primary key."""
    connection = connections[DEFAULT_DB_ALIAS]
    quote, meta = connection.ops.quote_name, model._meta
    for field in meta.concrete_fields:
        values = {pk: change[field.attname] for pk, change in changes.items() if field.attname in change}
        if not values:
            continue
        table, column, pk = quote(meta.db_table), quote(str(field.column)), meta.pk.attname
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                sql = f"UPDATE {table} SET {column} = %s WHERE {pk} = %s"
                cursor.executemany(sql, list(zip(_prepared(field, [*values.values()]), values, strict=True)))
            else:  # where `executemany` is a round trip for each row
                rows = [{pk: key, field.column: value} for key, value in values.items()]
                cursor.execute(
                    f"UPDATE {table} SET {column} = given.{column} "
                    f"FROM json_populate_recordset(NULL::{table}, %s) given WHERE {table}.{pk} = given.{pk}",
                    [_json(rows)],
                )


def add_to(model: type[models.Model], column: str, gains: Mapping[int, int]) -> None:
    """Changes a count in each row, by primary key. The caller holds a lock that covers those rows."""
    stored = where_in(model._base_manager.values_list("pk", column), "pk", (pk for pk in gains if gains[pk]))
    update(model, {pk: {column: max(0, count + gains[pk])} for pk, count in stored})


def _json(value: Any) -> str:
    return orjson.dumps(value).decode()


def _prepared(field: Any, values: list[Any]) -> list[Any]:
    if isinstance(field, PLAIN):
        return values
    connection = connections[DEFAULT_DB_ALIAS]
    distinct = {id(value): value for value in values}  # mostly the one default
    prepared = {identity: field.get_db_prep_save(value, connection) for identity, value in distinct.items()}
    return [prepared[id(value)] for value in values]
