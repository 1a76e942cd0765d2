"""What a run shares with its parts, so that all see the same data on whichever machine they run."""

import re
import uuid
from collections.abc import Callable
from functools import wraps
from typing import Any

import safetensors.numpy
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from core import storage
from recommender.learning.model import Arrays, NotEnoughData
from recommender.versions.files import to_bytes
from runs.models import Run
from runs.ownership import site_mark
from runs.progress import RunProgress

FOLDER = "runs"


def _folder(run: Run) -> str:
    return f"{FOLDER}/{site_mark()}-{run.parent_id or run.pk}"


def share(run: Run, state: Arrays) -> str:
    """The file's name. It is new each time, as a part that was given up for dead may still be writing."""
    name = f"{_folder(run)}/{uuid.uuid4().hex}.safetensors"
    return default_storage.save(name, ContentFile(to_bytes(state)))


def fetch(name: str) -> Arrays:
    with default_storage.open(name) as file:
        return safetensors.numpy.load(file.read())


def discard(run: Run) -> None:
    storage.delete_folder(_folder(run))
    # A run that began under release 0.1 has unmarked files, which its parts name.
    named = str(list(run.children.values_list("spec", "result")))
    for name in set(re.findall(rf"{FOLDER}/{run.pk}/\w+\.safetensors", named)):
        default_storage.delete(name)


Part = Callable[[Run, RunProgress], dict[str, Any]]


def may_refuse(part: Part) -> Part:
    """A model that cannot train on the data does not fail the others."""

    @wraps(part)
    def guarded(run: Run, progress: RunProgress) -> dict[str, Any]:
        try:
            return part(run, progress)
        except NotEnoughData as error:
            return {"refused": str(error)}

    return guarded
