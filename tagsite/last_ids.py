"""Carries each table's last id through a dump, since stored models and files know deleted rows by theirs."""

from django.apps import apps
from django.db import connection, transaction

from tagsite.models import LastId


@transaction.atomic
def note_last_ids() -> None:
    with connection.cursor() as cursor:
        for table in _tables():
            if connection.vendor == "sqlite":
                cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
            else:
                cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))", [table])
            if last := cursor.fetchone()[0]:
                LastId.objects.update_or_create(table=table, defaults={"last": last})


@transaction.atomic
def continue_from_last_ids() -> None:
    with connection.cursor() as cursor:
        for table, last in LastId.objects.filter(table__in=_tables()).values_list("table", "last"):
            if connection.vendor == "sqlite":
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s AND seq < %s", [table, last])
                cursor.execute(
                    "INSERT INTO sqlite_sequence SELECT %s, %s "
                    "WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = %s)",
                    [table, last, table],
                )
            else:
                cursor.execute(
                    "SELECT setval(name, greatest(%s, pg_sequence_last_value(name))) "
                    "FROM pg_get_serial_sequence(%s, 'id') AS name",
                    [last, table],
                )


def _tables() -> list[str]:
    return [model._meta.db_table for model in apps.get_models() if model._meta.auto_field]
