"""The survey in its older form: no header, and tabs between rater, unused, movie, tag and score."""

import re
from collections.abc import Iterator
from functools import partial

from transfer.formats.base import ImportOptions, Reading, Records
from transfer.reading.files import File
from transfer.reading.text import Fault, filled_lines, first_line, tab_fields

FIRST_LINE = re.compile(r"(?:[^\t]*\t){2} *\d+ *\t[^\t]+\t *(-1|[1-5]|not sure)([.,]0)?\s*", re.IGNORECASE)


def claim(files: list[File], options: ImportOptions) -> Iterator[Reading]:
    for file in files:
        if not file.sheet and FIRST_LINE.fullmatch("\t".join(tab_fields(first_line(file).rstrip()))):
            yield Reading(file, "survey answers in their older form", partial(_records, file))


def _records(file: File) -> Records:
    for line, text in filled_lines(file):
        match tab_fields(text.rstrip()):
            case [rater, _, item, tag, score]:
                yield line, "answer", {"rater": rater, "item": item, "tag": tag, "score": score}
            case _:
                yield line, "answer", Fault("should have five fields: rater, unused, movie, tag, score")
