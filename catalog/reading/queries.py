"""The file of queries that `suggest` answers. The first bad line stops it."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from catalog.reading import json_objects
from catalog.reading.files import file_at
from catalog.reading.text import Fault
from tagsite.errors import Refusal


def read_json_lines(path: str | Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. The file may be gzipped, and `-` is standard input."""
    with ExitStack() as stack:
        for line, value in json_objects.objects(file_at(path, stack)):
            if isinstance(value, Fault):
                raise Refusal(f"{path}, line {line}: {value}")
            yield line, value
