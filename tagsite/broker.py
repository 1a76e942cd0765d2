"""Upkeep of the queue that stands in for Redis."""

import sqlite3
from contextlib import closing

from django.conf import settings


def delete_delivered() -> None:
    """Kombu only hides a message that it has handed over."""
    if settings.REDIS_URL:
        return
    with closing(sqlite3.connect(settings.BROKER_FILE, timeout=5)) as queue, queue:
        if queue.execute("SELECT 1 FROM sqlite_master WHERE name = 'kombu_message'").fetchone():
            queue.execute("DELETE FROM kombu_message WHERE NOT visible")
