"""Annif's vocabulary: on each line a URI in angle brackets, a label and perhaps a notation, between tabs."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from transfer.formats.base import ImportOptions, Reading, Records, converted
from transfer.reading.files import File
from transfer.reading.text import filled_lines, first_line, tab_fields

IN_BRACKETS = re.compile(r"<\w[\w+.-]*:[^<>\t]+>")


def claim(files: list[File], options: ImportOptions) -> Iterator[Reading]:
    for file in files:
        if not file.sheet:
            fields = tab_fields(first_line(file))
            if len(fields) > 1 and IN_BRACKETS.fullmatch(fields[0].strip()) and fields[1][:1] != "<":
                yield Reading(file, "a vocabulary in Annif's format", partial(_records, file))


def _records(file: File) -> Records:
    return converted("concept", filled_lines(file), _concept)


def _concept(line: str) -> dict[str, Any]:
    uri, label, notation, *_ = (field.strip() for field in [*tab_fields(line), "", ""])
    if not IN_BRACKETS.fullmatch(uri) or not label:
        raise ValueError("a line needs a URI in angle brackets, a tab and a label")
    return {"uri": uri[1:-1], "labels": {"": label}, "notation": notation or None}
