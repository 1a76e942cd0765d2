"""The survey in its older form: no header, and tabs between rater, unused, movie, tag and score."""

import re
from collections.abc import Iterator
from functools import partial

from catalog.formats.base import Options, Reading, Records
from catalog.reading.files import File
from catalog.reading.text import Fault, filled_lines, first_line

FIRST_LINE = re.compile(r"(?:[^\t]*\t){2} *\d+ *\t[^\t]+\t *(-1|[1-5]|not sure)([.,]0)?\s*", re.IGNORECASE)


def claim(files: list[File], options: Options) -> Iterator[Reading]:
    for file in files:
        if not file.sheet and FIRST_LINE.fullmatch("\t".join(_fields(first_line(file)))):
            yield Reading(file, "survey answers in their older form", partial(_records, file))


def _fields(line: str) -> list[str]:
    """Quotes are part of a tag, unless the file quotes every field."""
    line = line.rstrip()
    return line[1:-1].replace('""', '"').split('"\t"') if line.startswith('"') else line.split("\t")


def _records(file: File) -> Records:
    for line, text in filled_lines(file):
        match _fields(text):
            case [rater, _, item, tag, score]:
                yield line, "answer", {"rater": rater, "item": item, "tag": tag, "score": score}
            case _:
                yield line, "answer", Fault("should have five fields: rater, unused, movie, tag, score")
