"""An import as a run, of files on this machine or of an upload."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from django.core.exceptions import ValidationError

from catalog.models import Collection
from core.errors import Refusal
from core.progress import Step
from runs import queueing
from runs.foreground import run_here
from runs.jobs import IMPORT
from runs.models import Run, State
from runs.progress import RunProgress
from transfer.formats.base import ImportOptions
from transfer.importing.importer import import_files
from transfer.reading.files import File, files_at
from transfer.uploads import storing


def import_paths(name: str, paths: Iterable[str | Path], options: ImportOptions | None = None) -> Run:
    """Imports in this process, and returns the finished run. Its `result` is the report."""
    spec = {
        # As typed, for messages, and in full, for a worker that takes over.
        "paths": [[str(path), str(Path(path).absolute())] for path in paths],
        "options": (options or ImportOptions()).model_dump(),
    }
    collection, is_new = collection_called(name)
    revision = collection.revision
    try:
        return run_here(queueing.create(collection, IMPORT, spec=spec))
    except BaseException:
        if is_new and not collection.runs.active().exists():
            Collection.objects.filter(pk=collection.pk, import_unfinished=False, revision=revision).delete()
        raise


def try_paths(name: str, paths: Iterable[str | Path], options: ImportOptions, step: Step) -> dict[str, Any]:
    """The report of a dry run, which leaves neither a run nor a new collection."""
    collection = Collection.objects.filter(name=name).first() or Collection(name=_checked(name))
    with ExitStack() as stack:
        files = [file for path in paths for file in files_at(path, stack)]
        return import_files(collection, files, options.model_copy(update={"dry_run": True}), step)


def collection_called(name: str) -> tuple[Collection, bool]:
    """Creates it if need be, and says whether it did."""
    return Collection.objects.get_or_create(name=_checked(name))


def _checked(name: str) -> str:
    try:
        Collection(name=name).clean_fields()
    except ValidationError as error:
        raise Refusal(f"“{name}” cannot name a collection. {' '.join(error.messages)}") from error
    return name


def run_import(run: Run, progress: RunProgress) -> dict[str, Any]:
    progress.step(0, "Looking at the files")
    with ExitStack() as stack:
        if "upload" in run.spec:
            files = storing.files_of(run.spec["upload"], stack)
        else:
            files = [file for typed, full in run.spec["paths"] for file in _files(typed, full, stack)]
        options = ImportOptions(**run.spec["options"])
        return import_files(run.collection, files, options, progress.step, run.spec.get("by", ""))


def delete_upload(run: Run) -> None:
    """That of a failed import or a dry run stays, to be corrected."""
    if run.state == State.DONE and "upload" in run.spec and not run.spec["options"].get("dry_run"):
        storing.delete(run.spec["upload"])


def _files(typed: str, full: str, stack: ExitStack) -> Iterable[File]:
    for file in files_at(full, stack):
        yield replace(file, path=PurePosixPath(typed) / file.path.relative_to(full))
