"""An import as a run, of files on this machine or of an upload."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from django.core.exceptions import ValidationError

from catalog.formats.base import Options
from catalog.importing.importer import import_files
from catalog.models import Collection
from catalog.reading.files import File, files_at
from recommender.imports import uploads
from recommender.models import Run, State
from recommender.runs import queueing
from recommender.runs.foreground import run_here
from recommender.runs.jobs import IMPORT
from recommender.runs.recording import RunProgress
from tagsite.errors import Refusal


def import_paths(name: str, paths: Iterable[str | Path], options: Options | None = None) -> Run:
    """Imports in this process, and returns the finished run. Its `result` is the report."""
    spec = {
        # As typed, for messages, and in full, for a worker that takes over.
        "paths": [[str(path), str(Path(path).absolute())] for path in paths],
        "options": (options or Options()).model_dump(),
    }
    collection, is_new = collection_called(name)
    revision = collection.revision
    try:
        return run_here(queueing.create(collection, IMPORT, spec=spec))
    except BaseException:
        if is_new and not collection.runs.active().exists():
            Collection.objects.filter(pk=collection.pk, import_unfinished=False, revision=revision).delete()
        raise


def collection_called(name: str) -> tuple[Collection, bool]:
    """Creates it if need be, and says whether it did."""
    try:
        Collection(name=name).clean_fields()
    except ValidationError as error:
        raise Refusal(f"“{name}” cannot name a collection. {' '.join(error.messages)}") from error
    return Collection.objects.get_or_create(name=name)


def run_import(run: Run, progress: RunProgress) -> dict[str, Any]:
    progress.step(0, "Looking at the files")
    with ExitStack() as stack:
        if "upload" in run.spec:
            files = uploads.files_of(run.spec["upload"], stack)
        else:
            files = [file for typed, full in run.spec["paths"] for file in _files(typed, full, stack)]
        return import_files(run.collection, files, Options(**run.spec["options"]), progress.step)


def delete_upload(run: Run) -> None:
    """That of a failed import stays, to be corrected."""
    if run.state == State.DONE and "upload" in run.spec:
        uploads.delete(run.spec["upload"])


def _files(typed: str, full: str, stack: ExitStack) -> Iterable[File]:
    for file in files_at(full, stack):
        yield replace(file, path=PurePosixPath(typed) / file.path.relative_to(full))
