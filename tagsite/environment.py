"""Reads settings from the environment and the home folder, and names a variable whose value is no use."""

import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from django.core.exceptions import ImproperlyConfigured
from django.core.management.utils import get_random_secret_key
from filelock import FileLock

Value = TypeVar("Value")


def setting(name: str, default: str, parse: Callable[[str], Value], expected: str) -> Value:
    """The value stays out of the message, since an address may hold a password."""
    try:
        return parse(os.environ.get(name, "").strip() or default)
    except (ValueError, LookupError, OSError, ImproperlyConfigured) as error:
        raise ImproperlyConfigured(f"{name} should be {expected}.") from error


def number(name: str, default: int) -> int:
    return setting(name, str(default), int, "a whole number")


def choice(name: str, default: str, *others: str) -> str:
    """In any letter case."""
    known = {one.lower(): one for one in (default, *others)}
    return setting(name, default, lambda text: known[text.lower()], f"one of {', '.join(known.values())}")


def address(name: str, *schemes: str) -> str:
    """Empty if it is not set."""

    def checked(text: str) -> str:
        if text and not text.startswith(schemes):
            raise ValueError
        return text

    return setting(name, "", checked, f"an address that starts with {schemes[0]}://")


def open_home(path: Path) -> Path:
    """Closed to other users, whoever made it. A folder that is lent to us may stay open to its group."""
    home = path.expanduser().absolute()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    found = home.stat()
    if found.st_uid == os.geteuid() and not found.st_mode & stat.S_ISVTX:  # as /tmp is marked
        if found.st_mode & 0o077:
            home.chmod(0o700)
    elif found.st_mode & stat.S_IRWXO:
        raise ImproperlyConfigured(
            f"Other users can read {home}. Set TAGSITE_HOME to a new folder inside it."
        )
    return home


def private_file(path: Path) -> Path:
    """SQLite would make a database that everyone can read. Its journals take their mode from it."""
    file = path.expanduser().absolute()
    if not file.exists():
        file.touch(mode=0o600)
    return file


def stored_secret_key(home: Path) -> str:
    file = home / "secret_key"
    with FileLock(home / "secret_key.lock"):
        if not file.exists() or not file.read_text():  # a full disk leaves an empty one
            file.touch(mode=0o600)
            file.write_text(get_random_secret_key())
        return file.read_text()
