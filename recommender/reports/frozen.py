"""Arrays that a run shares with its parts, so that all see the same data on whichever machine they run."""

import uuid

import safetensors.numpy
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from recommender import storage
from recommender.learning.model import State
from recommender.models import Run
from recommender.versions.files import to_bytes

FOLDER = "runs"


def _folder(run: Run) -> str:
    return f"{FOLDER}/{run.parent_id or run.pk}"


def freeze(run: Run, state: State) -> str:
    """The file's name. It is new each time, as a part that was given up for dead may still be writing."""
    name = f"{_folder(run)}/{uuid.uuid4().hex}.safetensors"
    return default_storage.save(name, ContentFile(to_bytes(state)))


def thaw(name: str) -> State:
    with default_storage.open(name) as file:
        return safetensors.numpy.load(file.read())


def discard(run: Run) -> None:
    storage.delete_folder(_folder(run))
