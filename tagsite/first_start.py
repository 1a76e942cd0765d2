"""What a new or upgraded site needs: its tables, and a first account with no default password."""

import secrets

from django.conf import settings
from django.contrib.auth.models import User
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


def create_first_admin() -> str | None:
    """What to tell whoever started the site, if there was no account at all."""
    if User.objects.exists():
        return None
    password = secrets.token_urlsafe(15)
    User.objects.create_superuser("admin", password=password)
    return (
        f"Sign in as admin, with the password {password}\n"
        "It is shown only this once. `tagsite changepassword admin` sets another."
    )
