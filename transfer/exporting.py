"""Writes a whole collection to a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson
from django.db import connection, transaction

from catalog.models import Collection
from core.errors import NotReady, Refusal
from core.progress import Step
from transfer.formats.export import MANIFEST, VERSION, Entry, Manifest
from transfer.records.kinds import Kind, kinds


def export_collection(
    collection: Collection, folder: Path, step: Step = lambda done, message: None
) -> Manifest:
    # Writing over an earlier export would leave neither if this one failed.
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Refusal(f"{folder} is not an empty folder. Name a new one.")
    manifest = Manifest(version=VERSION, complete=False)
    with _one_moment():
        collection.refresh_from_db()
        if collection.import_unfinished:
            raise NotReady("An import into this collection has not finished, so its export would be partial.")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds raters' ids
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2))
        for number, kind in enumerate(kinds().values()):
            step(number / len(kinds()), f"Writing {kind.plural}")
            path = folder / f"{kind.plural.replace(' ', '_')}.jsonl"
            if count := _write(collection, kind, path):
                manifest.files[path.name] = Entry(kind=kind.name, records=count)
            else:
                path.unlink()
    manifest.complete = True
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2))
    return manifest


def _write(collection: Collection, kind: Kind, path: Path) -> int:
    count = 0
    with path.open("wb") as file:
        for record in kind.export(collection):
            file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
            count += 1
    return count


@contextmanager
def _one_moment() -> Iterator[None]:
    """All reads see the same data, while others go on writing."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "sqlite":  # where `atomic` would hold the write lock
        connection.cursor().execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.rollback()
    else:
        with transaction.atomic(), _server_side_cursors():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield


@contextmanager
def _server_side_cursors() -> Iterator[None]:
    """They keep memory flat, and inside a transaction they also work through a pooler."""
    usual = connection.settings_dict
    connection.settings_dict = {**usual, "DISABLE_SERVER_SIDE_CURSORS": False}
    try:
        yield
    finally:
        connection.settings_dict = usual
