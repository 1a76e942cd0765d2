"""A file's lines, as text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from catalog.reading.files import File
from tagsite.errors import Refusal, TooLarge

LONGEST_LINE = 10_000_000
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
UNDECODED = re.compile("[\udc80-\udcff]")
NOT_TEXT = "it is not text, as it holds NUL or other control characters"
CHUNK, CHUNKS_SEARCHED = 2**17, 512


class Fault(str):
    """Stands where a row or a cell should be, and says what is wrong with it."""


def is_text(file: File) -> bool:
    if not file.encoding:
        import chardet

        file.encoding = chardet.detect(_telling_part(file), include_encodings=ENCODINGS)["encoding"] or ""
    return bool(file.encoding)


@contextmanager
def open_text(file: File) -> Iterator[IO[str]]:
    if not is_text(file):
        raise Refusal(f"{file}: {NOT_TEXT}.")
    with file.open() as stream:
        try:
            yield io.TextIOWrapper(stream, file.encoding, errors="surrogateescape", newline="")
        except UnicodeError as error:
            raise Refusal(f"{file} is cut short, or is not {file.encoding} throughout.") from error


def _telling_part(file: File) -> bytes:
    """Plain ASCII tells nothing about the rest."""
    with file.open() as stream:
        first = chunk = stream.read(CHUNK)
        for _ in range(CHUNKS_SEARCHED):
            if not chunk.isascii():
                return chunk + stream.read(16)
            chunk = stream.read(CHUNK)
    return first


def lines(file: File) -> Iterator[str]:
    """With their line ends."""
    with open_text(file) as text:
        for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 1), ""), 1):
            if len(line) > LONGEST_LINE:
                raise TooLarge(f"{file}, line {number}: a line can have at most {LONGEST_LINE:,} characters.")
            if not line.isascii() and UNDECODED.search(line):
                raise Refusal(f"{file}, line {number}: this is not {file.encoding}. Save the file as UTF-8.")
            yield line


def filled_lines(file: File) -> Iterator[tuple[int, str]]:
    """Numbered, without their ends, and without the blank ones."""
    return ((number, line.rstrip("\r\n")) for number, line in enumerate(lines(file), 1) if not line.isspace())


def first_line(file: File) -> str:
    """Enough of it to tell a format by."""
    with open_text(file) as text:
        return re.split(r"[\r\n]", text.read(CHUNK).lstrip("\r\n"), maxsplit=1)[0]
