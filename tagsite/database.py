"""Brings the database up to date."""

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


def is_current() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def migrate() -> None:
    # Several first commands may start at once.
    with FileLock(settings.HOME / "migrate.lock"):
        if not is_current():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
