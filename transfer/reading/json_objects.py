"""Objects from JSON Lines, or from one JSON array."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import orjson

from core.errors import Refusal, TooLarge
from transfer.reading.files import File, file_at
from transfer.reading.text import Fault, check_decoded, filled_lines, open_text

LONGEST_DOCUMENT = 250_000_000
JSON_LINES = (".jsonl", ".ndjson")
BETWEEN = re.compile(r"[\s,]*")
NOT_AN_OBJECT = Fault("this should be a JSON object, in { }")

Objects = Iterator[tuple[int, dict[str, Any] | Fault]]


def is_json(file: File) -> bool:
    return file.plain_name.suffix in (".json", *JSON_LINES) or (
        not file.sheet and re.match(r'(\[\s*)?\{\s*"', _start(file)) is not None
    )


def objects(file: File, parse_float: Callable[[str], Any] = float) -> Objects:
    """Each with the number of the line that it starts on."""
    if re.match(r"\[|\{\s*[\r\n]", _start(file)):
        return _from_document(file, json.JSONDecoder(parse_float=parse_float))
    return from_lines(file)


def _start(file: File) -> str:
    with open_text(file) as text:
        return text.read(1000).lstrip()


def from_lines(file: File) -> Objects:
    for number, line in filled_lines(file):
        try:
            value = orjson.loads(line)
        except orjson.JSONDecodeError as error:
            yield number, Fault(f"not valid JSON at character {error.pos + 1}: {error.msg}")
        else:
            yield number, value if type(value) is dict else NOT_AN_OBJECT


def _from_document(file: File, decoder: json.JSONDecoder) -> Objects:
    with open_text(file) as stream:
        text = stream.read(LONGEST_DOCUMENT + 1).rstrip()
    if len(text) >= LONGEST_DOCUMENT - 2:
        raise TooLarge(f"{file}: a JSON array can have {LONGEST_DOCUMENT:,} characters. Use JSON Lines.")
    check_decoded(file, text)
    at, end, line, counted = 0, len(text), 1, 0
    if text.lstrip().startswith("["):
        if not text.endswith("]"):
            raise Refusal(f"{file} is cut short: its JSON array does not end with ].")
        at, end = text.index("[") + 1, end - 1
    while (at := BETWEEN.match(text, at).end()) < end:  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        file.done = at / end
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise Refusal(f"{file}, line {line}: not valid JSON: {error}") from error
        yield line, value if type(value) is dict else NOT_AN_OBJECT


def read_json_lines(path: str | Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. The file may be gzipped, and `-` is standard input."""
    with ExitStack() as stack:
        for line, value in objects(file_at(path, stack)):
            if isinstance(value, Fault):
                raise Refusal(f"{path}, line {line}: {value}")
            yield line, value
