"""Arrays that a run shares with its parts, so that all see the same data on whichever machine they run."""

import uuid
from typing import Any

import safetensors.numpy
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from recommender.learning.model import State
from recommender.models import Run
from recommender.runs.recording import RunProgress
from recommender.versions.files import to_bytes


def _folder(run_id: int) -> str:
    return f"runs/{run_id}"


def freeze(run: Run, state: State) -> str:
    """The file's name. It is new each time, as a part that was given up for dead may still be writing."""
    name = f"{_folder(run.parent_id or run.pk)}/{uuid.uuid4().hex}.safetensors"
    return default_storage.save(name, ContentFile(to_bytes(state)))


def thaw(name: str) -> State:
    with default_storage.open(name) as file:
        return safetensors.numpy.load(file.read())


def finish(run: Run, progress: RunProgress, result: dict[str, Any]) -> dict[str, Any]:
    """Deletes the run's files. The result is stored first, for a job that is cut short here to find."""
    with progress.while_ours():
        progress.write(result=result)
    discard(run.pk)
    return result


def discard(run_id: int) -> None:
    try:
        _, names = default_storage.listdir(_folder(run_id))
    except FileNotFoundError:
        return
    for name in names:
        default_storage.delete(f"{_folder(run_id)}/{name}")
    default_storage.delete(_folder(run_id))
