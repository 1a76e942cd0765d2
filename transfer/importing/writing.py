"""Stores checked records in short transactions, any of which can be repeated."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain

import orjson
from django.db import connection, transaction
from pydantic import TypeAdapter

from catalog.models import Batch, Collection, How
from core.bulk import Counts
from core.progress import Step
from core.statistics import FEWEST_ROWS, GROWTH, analyse
from core.turns import Turns
from transfer.importing.spool import Spool
from transfer.records.kinds import kinds
from transfer.records.running import importing

# Postgres would scan all items to find a batch's. Only the import's last commit need wait for the disk.
FOR_A_BATCH = "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL synchronous_commit = off"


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
def write(collection: Collection, spool: Spool, step: Step, by: str = "") -> dict[str, Counts]:
    row = Collection.objects.filter(pk=collection.pk)
    # One that was cut short goes on under the same record.
    begun = collection.batches.filter(how=How.IMPORT, by=by, details__has_key="unfinished").last()
    batch = begun or Batch(collection=collection, how=How.IMPORT, by=by, details={"unfinished": True})
    row.update(import_unfinished=True)
    with importing(batch) as running:
        counts = _write_kinds(collection, spool, step)
    if running.left_off:
        counts["item_tag"] = replace(counts.get("item_tag", Counts()), skipped=running.left_off)
    step(0.97, "Finishing")
    analyse()
    with transaction.atomic():
        row.update(import_unfinished=False)
        collection.batches.filter(pk=batch.pk).update(details={})
        collection.revise()
    collection.refresh_from_db(fields=["item_count"])
    return counts


def _write_kinds(collection: Collection, spool: Spool, step: Step) -> dict[str, Counts]:
    turns, counts = Turns(), {}
    total, done = spool.counts.total(), 0
    for name, kind in kinds().items():
        if not spool.counts[name]:
            continue
        models, counts[name] = TypeAdapter(list[kind.model]), Counts()  # type: ignore[name-defined]
        analyse_at = FEWEST_ROWS
        batches = spool.batches(name)
        for batch in [list(chain(*batches))] if kind.whole else batches:
            step(0.97 * done / total, f"Storing {kind.plural}")
            records = models.validate_python([orjson.loads(record) for record in batch])
            turns.wait()
            with transaction.atomic():
                if connection.vendor == "postgresql":
                    connection.cursor().execute(FOR_A_BATCH)
                collection.lock()
                counts[name] += kind.write(collection, records)
            done += len(batch)
            if counts[name].added >= analyse_at:
                analyse()
                analyse_at *= GROWTH
    return counts
