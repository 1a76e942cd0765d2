"""The folder that holds what the site stores by itself."""

from pathlib import Path

from django.core.management.utils import get_random_secret_key
from filelock import FileLock


def open_home(path: Path) -> Path:
    home = path.expanduser().absolute()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def stored_secret_key(home: Path) -> str:
    file = home / "secret_key"
    with FileLock(home / "secret_key.lock"):
        if not file.exists() or not file.read_text():  # a full disk leaves an empty one
            file.touch(mode=0o600)
            file.write_text(get_random_secret_key())
        return file.read_text()
