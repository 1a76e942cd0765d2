"""Uploaded files wait in Django's storage, where a worker on another machine can read them."""

import re
import secrets
import time
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import PurePosixPath

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from core import storage
from core.errors import Missing
from runs.jobs import IMPORT
from runs.models import Run
from runs.ownership import site_mark
from transfer.reading.files import File, file_at

FOLDER = "uploads"
KEY = re.compile(r"\d{1,12}-[0-9a-f]{32}")  # when it came, the site's mark and a secret
SECONDS_KEPT = 24 * 3600


def store(files: Iterable[UploadedFile]) -> str:
    """Returns the upload's key."""
    key = f"{int(time.time())}-{site_mark()}{secrets.token_hex(10)}"
    for file in files:
        default_storage.save(f"{FOLDER}/{key}/{file.name}", file)
    return key


def files_of(key: str, stack: ExitStack) -> list[File]:
    names = storage.files_in(f"{FOLDER}/{key}") if KEY.fullmatch(key) else []
    if not names:
        raise Missing("That upload is no longer kept. Upload the files again.")
    return [
        replace(file_at(storage.on_disk(name, stack), stack), path=PurePosixPath(PurePosixPath(name).name))
        for name in names
    ]


def delete(key: str) -> None:
    storage.delete_folder(f"{FOLDER}/{key}")


def delete_stale() -> None:
    """Those that were refused or never confirmed are kept for a day, so that they can be corrected."""
    mark = site_mark()
    for key in filter(KEY.fullmatch, storage.folders_in(FOLDER)):
        runs = Run.objects.filter(kind=IMPORT, spec__upload=key)
        is_old = int(key.partition("-")[0]) < time.time() - SECONDS_KEPT
        if f"-{mark}" in key and is_old and not runs.active().exists():
            delete(key)
