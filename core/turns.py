"""Taking turns at writing: a long job lets others in, and a write that can wait does not queue."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import DatabaseError, connection

# Those who wait for SQLite's write lock try again only every 100 ms.
GAP_SECONDS, GAP_WHEN_SHARED_SECONDS = 0.005, 0.11


class Turns:
    """SQLite has one write lock and no queue for it, so a long writer has to step aside."""

    def __init__(self) -> None:
        self.version, self.others_wrote = None, False

    def wait(self) -> None:
        if connection.vendor != "sqlite":
            return
        time.sleep(GAP_SECONDS)
        with connection.cursor() as cursor:
            version = cursor.execute("PRAGMA data_version").fetchone()  # changes when others write
        others_wrote = self.version not in (None, version)
        if others_wrote and self.others_wrote:  # once may be only the run's own heartbeat
            time.sleep(GAP_WHEN_SHARED_SECONDS)
        self.version, self.others_wrote = version, others_wrote


@contextmanager
def only_if_free() -> Iterator[None]:
    """For a write that can be left out, and so must neither hold up nor fail a call that only reads."""
    if connection.vendor != "sqlite":
        with suppress(DatabaseError):
            yield
        return
    with connection.cursor() as cursor, suppress(DatabaseError):
        (patience,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout=0")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA busy_timeout={patience}")
