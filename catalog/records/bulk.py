"""Thousands of rows in one statement. It builds no model instances, which cost more than the SQL."""

from collections.abc import Iterable
from typing import Any

import orjson
from django.db import DEFAULT_DB_ALIAS, IntegrityError, connections, models, transaction

Row = dict[str, Any]

# The database drivers take these fields' values as they are.
PLAIN = (models.CharField, models.TextField, models.IntegerField, models.FloatField, models.ForeignKey)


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


def where_in(stored: models.QuerySet[Any, Any], column: str, values: Iterable[Any]) -> Iterable[Any]:
    """`filter(column__in=values)`, for any number of texts or integers."""
    if stored.query.is_empty() or not (values := list(dict.fromkeys(values))):
        return ()
    return stored.filter(_Among(models.F(column), _json(values))).order_by()


def insert(model: type[models.Model], rows: list[Row], key: str = "") -> dict[Any, int]:
    """Someone may have added the same row meanwhile, and theirs stands.

    Given a `key` column, returns the new primary keys by it, if the database tells them at no cost.
    """
    if not rows:
        return {}
    connection = connections[DEFAULT_DB_ALIAS]
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    blank = model()
    defaults = {field.attname: field.pre_save(blank, add=True) for field in fields}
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
            places = ", ".join(["%s"] * len(fields))
            sql = f"INSERT INTO {table} ({columns}) VALUES ({places}) ON CONFLICT DO NOTHING"
            cursor.executemany(sql, list(zip(*values, strict=True)))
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


def update(model: type[models.Model], changes: dict[Any, Row]) -> None:
    """`changes` holds each row's new values, by primary key."""
    connection = connections[DEFAULT_DB_ALIAS]
    quote, meta = connection.ops.quote_name, model._meta
    for field in meta.concrete_fields:
        values = {pk: change[field.attname] for pk, change in changes.items() if field.attname in change}
        if values:
            column = quote(str(field.column))
            sql = f"UPDATE {quote(meta.db_table)} SET {column} = %s WHERE {meta.pk.column} = %s"
            with connection.cursor() as cursor:
                cursor.executemany(sql, list(zip(_prepared(field, [*values.values()]), values, strict=True)))


def _json(value: Any) -> str:
    return orjson.dumps(value).decode()


def _prepared(field: Any, values: list[Any]) -> list[Any]:
    if isinstance(field, PLAIN):
        return values
    connection = connections[DEFAULT_DB_ALIAS]
    distinct = {id(value): value for value in values}  # mostly the one default
    prepared = {identity: field.get_db_prep_save(value, connection) for identity, value in distinct.items()}
    return [prepared[id(value)] for value in values]
