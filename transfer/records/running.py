"""Tells the writers of records which import they are part of."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from catalog.models import Batch, Collection, How


@dataclass
class RunningImport:
    batch: Batch
    left_off: int = 0  # tags that someone had removed by hand


_running: ContextVar[RunningImport | None] = ContextVar("running import", default=None)


@contextmanager
def importing(batch: Batch) -> Iterator[RunningImport]:
    token = _running.set(running := RunningImport(batch))
    try:
        yield running
    finally:
        _running.reset(token)


def running_import(collection: Collection) -> RunningImport:
    """Records that are written on their own are an import of their own."""
    return _running.get() or RunningImport(Batch(collection=collection, how=How.IMPORT))
