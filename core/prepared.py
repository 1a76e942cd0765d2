"""A look-up for the busiest calls, where the ORM's own work would cost more than a prediction."""

from collections.abc import Callable
from functools import cached_property
from inspect import signature
from typing import Any, Generic, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

from core.memory import MemoryCache

Found = TypeVar("Found", bound=Model)

INSTANCE_BYTES = 2000


class Prepared(Generic[Found]):
    """Decorates a function that returns a queryset, and whose arguments are texts to compare for equality.

    The query is compiled once and run every time. An instance is built only for a row not seen before, and
    callers share it: they must not change it, nor follow its relations, which it would remember.
    """

    def __init__(self, build: Callable[..., QuerySet[Found]]) -> None:
        self.build = build
        self._by_row = MemoryCache[Found](megabytes=16, bytes_of=lambda _: INSTANCE_BYTES)

    def first(self, **arguments: str) -> Found | None:
        row = self._row(arguments)
        if row is None:
            return None
        found = self._by_row.get(row)
        if found is None:
            found = self.build(**arguments).first()
            if found and self._row(arguments) == row:  # or it has changed in between
                self._by_row.put(row, found)
        return found

    def _row(self, arguments: dict[str, str]) -> tuple[Any, ...] | None:
        sql, params, blanks = self._compiled
        with connection.cursor() as cursor:
            cursor.execute(sql, [arguments[blanks[one]] if one in blanks else one for one in params])
            return cursor.fetchone()

    @cached_property
    def _compiled(self) -> tuple[str, tuple[Any, ...], dict[str, str]]:
        blanks = {f"<{name}>": name for name in signature(self.build).parameters}
        return *self.build(*blanks).query.sql_with_params(), blanks
