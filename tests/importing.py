"""Helpers for the tests of imports and exports."""

from contextlib import ExitStack

from catalog.models import Collection
from transfer.formats.base import ImportOptions
from transfer.importing.importer import import_files
from transfer.reading.files import files_at
from transfer.records.kinds import kinds

ODD_TAGS = ["007", "9/11", "AC/DC", "c++", "NA", "null", "boring!", "Æske Øllegård", "東京"]


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def load(*paths, into="films", **options):
    """Imports, and returns the report."""
    collection, _ = Collection.objects.get_or_create(name=into)
    with ExitStack() as stack:
        files = [file for path in paths for file in files_at(path, stack)]
        return import_files(collection, files, ImportOptions(**options))


def stored(kind, name="films"):
    return list(kinds()[kind].export(Collection.objects.get(name=name)))


def everything(name="films", history=False):
    """Two imports of one file differ in their history."""
    wanted = [kind for kind in kinds() if history or kind not in ("batch", "change", "origin")]
    return {kind: sorted(records, key=str) for kind in wanted if (records := stored(kind, name))}


def changes(report):
    return sum(row["added"] + row["changed"] for row in report["counts"])
