"""Keeps the query planner's idea of the tables' sizes right. One that takes a table for small scans it."""

from collections.abc import Sequence

from django.db import connection, transaction

from core.turns import Turns

# A table is looked at again once it has grown this many times, to at least this many rows.
GROWTH, FEWEST_ROWS = 8, 2000


def analyse(tables: Sequence[str] = ()) -> None:
    """By default, all of them."""
    names = list(map(connection.ops.quote_name, tables or connection.introspection.django_table_names(True)))
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(f"ANALYZE {', '.join(names)}")
            return
        cursor.execute(
            "PRAGMA analysis_limit=1000000"
        )  # with a small sample, every collection would look small
        turns = Turns()
        for name in names:
            if _rows(name) >= FEWEST_ROWS:
                turns.wait()
            cursor.execute(f"ANALYZE {name}")
        # Other connections read the statistics again only when the schema has changed.
        with transaction.atomic():
            cursor.execute("CREATE TABLE statistics_changed (id)")
            cursor.execute("DROP TABLE statistics_changed")


def analyse_grown() -> None:
    """For tables that grow through the API or the survey. Postgres does this by itself."""
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        if not cursor.execute("SELECT 1 FROM sqlite_master WHERE name = 'sqlite_stat1'").fetchone():
            return
        known = cursor.execute(
            "SELECT tbl, max(CAST(stat AS INTEGER)) FROM sqlite_stat1 GROUP BY tbl"
        ).fetchall()
    quote = connection.ops.quote_name
    if grown := [table for table, then in known if _rows(quote(table)) >= max(FEWEST_ROWS, GROWTH * then)]:
        analyse(grown)


def _rows(table: str) -> int:
    with connection.cursor() as cursor:
        return cursor.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
