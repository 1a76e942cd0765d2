"""Every API call reads its token and its collection afresh, so that a change holds at once.

Compiling those two queries would cost more than a prediction, so their SQL is made once.
"""

from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, InterfaceError, OperationalError, connections
from django.db.models import Model

Row = TypeVar("Row", bound=Model)


def find(model: type[Row], field: str, value: str) -> Row | None:
    """The row with this value in a unique field. For models whose columns need no conversion."""
    connection = connections[DEFAULT_DB_ALIAS]
    connection.health_check_done = True  # this query is the check, which saves a round trip
    try:
        row = _fetch(connection, _sql(model, field), value)
    except (OperationalError, InterfaceError):  # the server may have restarted since the last request
        connection.close()
        row = _fetch(connection, _sql(model, field), value)
    return model.from_db(DEFAULT_DB_ALIAS, (), row) if row else None


def _fetch(connection: Any, sql: str, value: str) -> tuple | None:
    with connection.cursor() as cursor:
        cursor.execute(sql, [value])
        return cursor.fetchone()


@cache
def _sql(model: type[Model], field: str) -> str:
    return model._default_manager.filter(**{field: "?"}).order_by().query.sql_with_params()[0]
