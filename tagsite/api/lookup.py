"""Every API call reads its token and its collection afresh, so that a change holds at once.

Compiling those two queries would cost more than a prediction, so their SQL is made once.
"""

from functools import cache
from typing import TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

Row = TypeVar("Row", bound=Model)


def find(model: type[Row], field: str, value: str) -> Row | None:
    """The row with this value in a unique field. For models whose columns need no conversion."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(_sql(model, field), [value])
        row = cursor.fetchone()
    return model.from_db(DEFAULT_DB_ALIAS, (), row) if row else None


@cache
def _sql(model: type[Model], field: str) -> str:
    return model._default_manager.filter(**{field: "?"}).order_by().query.sql_with_params()[0]
