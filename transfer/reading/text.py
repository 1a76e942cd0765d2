"""A file's lines, as text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from catalog.names import tidy
from core.errors import Refusal, TooLarge
from transfer.reading.encodings import encoding_of
from transfer.reading.files import File

LONGEST_LINE = 10_000_000
SAMPLE_BYTES = 2**24
NOT_TEXT = "it is not text, as it holds NUL or other control characters"
UNDECODED = re.compile("[\udc80-\udcff]")


class Fault(str):
    """Stands where a row or a cell should be, and says what is wrong with it."""


def encoding_called(name: str) -> str:
    try:
        found = codecs.lookup(name).name
    except (LookupError, ValueError):
        found = ""
    # Python also has codecs such as zlib and punycode.
    if not found.startswith(
        ("utf-8", "utf-16", "utf-32", "cp", "iso", "mac", "koi", "euc", "gb", "big", "shift")
    ):
        raise Refusal(f"“{name}” is not an encoding. Some that are: utf-8, windows-1250, mac-roman, big5.")
    return "utf-8-sig" if found == "utf-8" else found


def is_text(file: File) -> bool:
    if not file.encoding:
        with file.open() as stream:
            file.encoding = encoding_of(stream.read(SAMPLE_BYTES))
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


def check_decoded(file: File, text: str, starts_on: int = 1) -> None:
    if fault := UNDECODED.search(text):
        line = starts_on + text.count("\n", 0, fault.start())
        shown = UNDECODED.sub("�", text[max(0, fault.start() - 10) : fault.end() + 10])
        raise Refusal(
            f"{file}, line {line}: “{tidy(shown)}” is not in the encoding of the rest of the file. "
            "Name its encoding (--encoding), or save it as UTF-8, which Excel calls “CSV UTF-8”."
        )


def lines(file: File) -> Iterator[str]:
    """With their line ends."""
    with open_text(file) as text:
        for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 1), ""), 1):
            if len(line) > LONGEST_LINE:
                raise TooLarge(f"{file}, line {number}: a line can have at most {LONGEST_LINE:,} characters.")
            if not line.isascii():
                check_decoded(file, line, number)
            yield line


def filled_lines(file: File) -> Iterator[tuple[int, str]]:
    """Numbered, without their ends, and without the blank ones."""
    return ((number, line.rstrip("\r\n")) for number, line in enumerate(lines(file), 1) if not line.isspace())


def first_line(file: File) -> str:
    """Enough of it to tell a format by."""
    with open_text(file) as text:
        return re.split(r"[\r\n]", text.read(2**17).lstrip("\r\n"), maxsplit=1)[0]


def tab_fields(line: str) -> list[str]:
    """Of a file without a header. Quotes are part of a field, unless the line quotes every one."""
    if line.startswith('"') and line.endswith('"'):
        return [field.replace('""', '"') for field in line[1:-1].split('"\t"')]
    return line.split("\t")
