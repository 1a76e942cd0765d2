"""Stores checked records in short transactions, any of which can be repeated."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import orjson
from django.db import connection, transaction
from django.db.models import Q
from pydantic import TypeAdapter

from catalog.counts import mark_untagged, recount_items, recount_tags
from catalog.models import Collection, Item, ItemTag
from core.bulk import Counts
from core.progress import Step
from transfer.importing.spool import Spool
from transfer.records.kinds import kinds

# Those who wait for SQLite's write lock try again only every 100 ms.
GAP_SECONDS, GAP_WHEN_SHARED_SECONDS = 0.005, 0.11
TAGS_A_RECOUNT, ITEMS_A_RECOUNT = 200, 10_000
# Postgres would scan all items to find a batch's. Only the import's last commit need wait for the disk.
FOR_A_BATCH = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL synchronous_commit = off"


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
def _without_memory_map() -> Iterator[None]:
    """Every page of SQLite's file that was touched would count towards the process's memory."""
    if connection.vendor != "sqlite":
        yield
        return
    (usual,) = connection.cursor().execute("PRAGMA mmap_size").fetchone()
    connection.cursor().execute("PRAGMA mmap_size=0")
    try:
        yield
    finally:
        connection.cursor().execute(f"PRAGMA mmap_size={usual}")


@_without_memory_map()
def write(collection: Collection, spool: Spool, step: Step) -> dict[str, Counts]:
    row = Collection.objects.filter(pk=collection.pk)
    row.update(import_unfinished=True)
    turns, counts = Turns(), {}
    total, done = spool.counts.total(), 0
    for name, kind in kinds().items():
        if not spool.counts[name]:
            continue
        models, counts[name] = TypeAdapter(list[kind.model]), Counts()  # type: ignore[name-defined]
        analyse_at = 2000
        for batch in spool.batches(name):
            step(0.97 * done / total, f"Storing {kind.plural}")
            records = models.validate_python([orjson.loads(record) for record in batch])
            turns.wait()
            with transaction.atomic():
                if connection.vendor == "postgresql":
                    connection.cursor().execute(FOR_A_BATCH)
                counts[name] += kind.write(collection, records)
            done += len(batch)
            # A planner that takes a table for small scans it, for every batch.
            if counts[name].added >= analyse_at:
                _analyse()
                analyse_at *= 8
    step(0.97, "Counting")
    _analyse()
    _recount(collection, turns)
    _mark_untagged(collection, turns)
    with transaction.atomic():
        row.update(import_unfinished=False)
        collection.revise()
    return counts


def _analyse() -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            # With a small sample, every collection would look small.
            cursor.execute("PRAGMA analysis_limit=1000000")
            cursor.execute("ANALYZE")
        else:
            cursor.execute(f"ANALYZE {', '.join(connection.introspection.django_table_names(True))}")


def _recount(collection: Collection, turns: Turns) -> None:
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        # Until then, counting has to look up every row that the index names.
        connection.cursor().execute(f"VACUUM (INDEX_CLEANUP OFF, TRUNCATE OFF) {ItemTag._meta.db_table}")
    recount_items(collection)
    pks = list(collection.tags.values_list("pk", flat=True))
    step = max(TAGS_A_RECOUNT, min(len(pks) // 20, 5000))
    for start in range(0, len(pks), step):
        turns.wait()
        recount_tags(collection.tags.filter(pk__in=pks[start : start + step]))


def _mark_untagged(collection: Collection, turns: Turns) -> None:
    """An import only adds, so any other item that was tagged still is."""
    blocked = list(collection.tags.filter(blocked=True).values_list("pk", flat=True))
    for doubtful in Q(is_untagged=True), Q(user_tags__tag__in=blocked):
        last, items = 0, collection.items.filter(doubtful).order_by("pk").values_list("pk", flat=True)
        while pks := list(items.filter(pk__gt=last)[:ITEMS_A_RECOUNT]):
            turns.wait()
            mark_untagged(Item.objects.filter(pk__in=pks))
            last = pks[-1]
