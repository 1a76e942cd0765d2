"""What Django's storage lacks, in a way that suits both a folder and S3."""

import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from django.core.files.storage import default_storage


def folders_in(folder: str) -> list[str]:
    return _listing(folder)[0]


def files_in(folder: str) -> list[str]:
    """Their whole names, in order."""
    return [f"{folder}/{name}" for name in sorted(_listing(folder)[1])]


def delete_folder(folder: str) -> None:
    for name in files_in(folder):
        default_storage.delete(name)
    default_storage.delete(folder)


def on_disk(name: str, stack: ExitStack) -> Path:
    """For a file that is opened many times, since S3's storage downloads all of it each time."""
    with suppress(NotImplementedError):
        return Path(default_storage.path(name))
    copy = stack.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
    with default_storage.open(name) as stored:
        shutil.copyfileobj(stored, copy)
    copy.flush()
    return Path(copy.name)


def _listing(folder: str) -> tuple[list[str], list[str]]:
    with suppress(FileNotFoundError):
        return default_storage.listdir(folder)
    return [], []
