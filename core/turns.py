"""Lets others write between the transactions of a long job."""

import time

from django.db import connection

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
