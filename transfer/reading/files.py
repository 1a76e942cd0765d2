"""Finds the files in folders and zip archives, and opens them. Nothing is unpacked to disk."""

import bz2
import gzip
import io
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Any

from core.errors import Refusal, TooLarge

# Real data packs ten- or twentyfold. The allowance is for small files, which can do better.
MOST_EXPANSION = 200
ALLOWANCE = 8 * 2**20
MOST_MEMBERS = 100_000
UNPACKERS: dict[str, Callable[[Any], Any]] = {".gz": gzip.open, ".bz2": bz2.open}
DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError)


@dataclass(eq=False)
class File:
    """It can be read any number of times."""

    path: PurePosixPath  # as messages show it
    size: int
    open_packed: Callable[[], IO[bytes]]
    asked_for: bool = False  # by its own name, and not just found in a folder
    shrunk: float = 1  # the share of its size that it takes in its zip archive
    sheet: str = ""
    done: float = 0  # how far the latest reading has come, from 0 to 1
    encoding: str = ""  # once it is known
    layout: Any = None  # of a sheet, once it is known

    def __str__(self) -> str:
        name = str(self.path).encode(errors="replace").decode()
        return f"{name}, sheet {self.sheet}" if self.sheet else name

    @property
    def plain_name(self) -> PurePosixPath:
        """In small letters, and without `.gz` or `.bz2`."""
        name = PurePosixPath(self.path.name.lower())
        return PurePosixPath(name.stem) if name.suffix in UNPACKERS else name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.open_packed() as packed:
                yield io.BufferedReader(_Unpacked(self, packed), 2**16)
        except DAMAGE as error:
            raise Refusal(f"{self} cannot be read: {error}") from error


class _Unpacked(io.RawIOBase):
    def __init__(self, file: File, packed: IO[bytes]) -> None:
        unpack = UNPACKERS.get(file.path.suffix.lower())
        self.file, self.packed, self.given = file, packed, 0
        self.stream = unpack(packed) if unpack else packed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.stream.read(len(buffer))
        buffer[: len(data)] = data
        self.given += len(data)
        taken = self.packed.tell()
        self.file.done = taken / max(self.file.size, 1)
        check_expansion(self.file, taken * self.file.shrunk, self.given)
        return len(data)


def check_expansion(name: object, packed: float, unpacked: int) -> None:
    if unpacked > ALLOWANCE + MOST_EXPANSION * packed:
        raise TooLarge(
            f"{name} expands to more than {MOST_EXPANSION} times its size, which real data does not. "
            "If it is sound, unpack it and import that."
        )


def file_at(path: str | Path, stack: ExitStack) -> File:
    """One file. `-` is standard input."""
    place = Path(path)
    if path != "-" and not place.exists():
        raise Refusal(f"There is no file or folder at {path}.")
    if place.is_dir():
        raise Refusal(f"{path} is a folder, not a file.")
    if path == "-" or not place.is_file():  # a pipe can be read only once
        copy = stack.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(sys.stdin.buffer if path == "-" else stack.enter_context(place.open("rb")), copy)
        copy.flush()
        place = Path(copy.name)
    return File(PurePosixPath(path), place.stat().st_size, lambda: place.open("rb"), asked_for=True)


def files_at(path: str | Path, stack: ExitStack) -> Iterator[File]:
    if Path(path).is_dir():
        for place in sorted(Path(path).rglob("*")):
            if place.is_file() and not _is_hidden(place.relative_to(path).parts):
                yield replace(file_at(place, stack), asked_for=False)
    else:
        yield file_at(path, stack)


def members(archive: File, stack: ExitStack) -> Iterator[File]:
    opened = open_zip(archive, stack)
    for entry in sorted(opened.infolist(), key=lambda entry: entry.filename):
        parts = PureWindowsPath(entry.filename).parts
        if not entry.is_dir() and not _is_hidden(parts):
            path, shrunk = archive.path.joinpath(*parts), entry.compress_size / max(entry.file_size, 1)
            yield File(path, entry.file_size, partial(opened.open, entry), shrunk=shrunk)


def open_zip(archive: File, stack: ExitStack) -> zipfile.ZipFile:
    """Its directory is enough to judge it by: `zipfile` yields no more of a member than is listed there."""
    try:
        opened = stack.enter_context(zipfile.ZipFile(stack.enter_context(archive.open_packed())))
    except (*DAMAGE, UnicodeDecodeError) as error:
        raise Refusal(f"{archive} is damaged, has a password, or is not what its name says.") from error
    entries = opened.infolist()
    if len(entries) > MOST_MEMBERS:
        raise TooLarge(f"{archive} holds more than {MOST_MEMBERS:,} files.")
    check_expansion(archive, archive.size * archive.shrunk, sum(entry.file_size for entry in entries))
    for entry in entries:
        path = PureWindowsPath(entry.filename)  # knows both kinds of slash, and drives
        if path.anchor or ".." in path.parts:
            raise Refusal(f"{archive} names a path outside itself: {entry.filename}")
        if entry.flag_bits & 1:
            raise Refusal(f"{archive} has a password. Unpack it and import that.")
    return opened


def _is_hidden(parts: tuple[str, ...]) -> bool:
    # `~$` begins the lock file of a workbook that is open in Excel.
    return any(part.startswith((".", "~$", "__MACOSX")) for part in parts)
