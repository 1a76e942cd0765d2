"""Uploaded files wait in Django's storage, where a worker on another machine can read them."""

import re
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from catalog.reading.files import File
from recommender.models import Run
from recommender.runs.jobs import IMPORT
from tagsite.errors import Missing

ROOT = "uploads"
KEY = re.compile(r"\d{1,12}-[0-9a-f]{32}")  # when it came, and a secret
SECONDS_KEPT = 24 * 3600


def store(files: Iterable[UploadedFile]) -> str:
    """Returns the upload's key."""
    key = f"{int(time.time())}-{secrets.token_hex(16)}"
    for file in files:
        default_storage.save(f"{ROOT}/{key}/{file.name}", file)
    return key


def files_of(key: str) -> list[File]:
    names = _listed(f"{ROOT}/{key}")[1] if KEY.fullmatch(key) else []
    paths = [f"{ROOT}/{key}/{name}" for name in sorted(names)]
    if not paths:
        raise Missing("That upload is no longer kept. Upload the files again.")
    return [
        File(
            PurePosixPath(PurePosixPath(path).name),
            default_storage.size(path),
            partial(default_storage.open, path),
            asked_for=True,
        )
        for path in paths
    ]


def delete(key: str) -> None:
    for name in _listed(f"{ROOT}/{key}")[1]:
        default_storage.delete(f"{ROOT}/{key}/{name}")
    default_storage.delete(f"{ROOT}/{key}")


def delete_stale() -> None:
    """Those that were refused or never confirmed are kept for a day, so that they can be corrected."""
    for key in filter(KEY.fullmatch, _listed(ROOT)[0]):
        runs = Run.objects.filter(kind=IMPORT, spec__upload=key)
        is_old = int(key.partition("-")[0]) < time.time() - SECONDS_KEPT
        if is_old and not runs.active().exists():
            delete(key)


def _listed(folder: str) -> tuple[list[str], list[str]]:
    with suppress(FileNotFoundError):
        return default_storage.listdir(folder)
    return [], []
