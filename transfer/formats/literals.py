"""Tags in the values of a programming language: JSON, Python, numpy and R. Nothing is ever run."""

import ast
import re
import warnings
from typing import Any

import orjson

BARE = r"-?\d++(?:\.\d+)?|None|nan|NA|null"
STARTS = re.compile(
    r"(?:array\(|frozenset\(|ARRAY|c(?=\()|list(?=\())?"
    rf"""(?:[\[({{]\s*(?:[ub]?["']|[\[({{]\s*["']|np\.str_|[\])}}])|[\[(](?:(?:{BARE})[\s,]++)++["'])"""
)
TEXT = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
ELEMENT = re.compile(rf"(?:np\.str_\(|[ub])?({TEXT})\)?|(-?\d++(?:\.\d+)?)|(None|nan|NA|null)")
# Python would join the texts of numpy's `['a' 'b']`, which has no commas, into one.
FLAT = re.compile(
    rf"(?:array\(|frozenset\(|ARRAY|c|list)?[\[({{]\s*+(?:(?:(?:[ub]?(?:{TEXT})|np\.str_\((?:{TEXT})\)|{BARE}))"
    rf"[\s,]*+)*+[\])}}](?P<dtype>(?:,\s*dtype=[^)]*)?\))?"
)
EMPTY = {"character(0)", "set()", "frozenset()", "[nan]", "[None]", "[null]"}
NAME_KEYS: tuple[str, ...] = (
    "name",
    "tag",
    "tag_name",
    "label",
    "keyword",
    "term",
    "title",
    "display_name",
    "text",
    "value",
)
NAME_KEYS += ("@value", "o:label")  # JSON-LD, and Omeka S
CONFIDENCE_KEYS = ("confidence", "score", "probability")
LONGEST = 1_000_000


def starts_one(cell: str) -> bool:
    return STARTS.match(cell) is not None


def parsed(cell: str) -> list[Any] | dict[str, Any] | None:
    """None unless the cell is plainly such a value, as `[draft]` is not."""
    if cell[-1] not in "])}" or len(cell) > LONGEST:
        return None
    if cell in EMPTY:
        return []
    if not starts_one(cell):
        return None
    try:
        return orjson.loads(cell)
    except orjson.JSONDecodeError:
        pass
    try:
        if flat := FLAT.fullmatch(cell):
            found = ELEMENT.findall(cell, 0, flat.start("dtype") if flat["dtype"] else len(cell))
            # In Postgres's braces, a bare None is a word like any other.
            kept = (parts for parts in found if not parts[2] or cell[0] == "{")
            return [number or word or _text(text) for text, number, word in kept]
        value = _evaluated(cell) if ":" in cell or "(" in cell else None  # objects, or pairs
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    is_nested = isinstance(value, list) and all(isinstance(part, dict | tuple) for part in value)
    return value if is_nested or isinstance(value, dict) else None


def _text(quoted: str) -> str:
    return _evaluated(quoted) if "\\" in quoted else quoted[1:-1]


def _evaluated(source: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # about escapes that Python does not know
        return ast.literal_eval(source)


def tags_in(value: Any) -> list[Any]:
    return [name for name, _ in _entries(value)]


def autotags_in(value: Any) -> dict[str, Any]:
    return dict(_entries(value))


def _entries(value: Any) -> list[tuple[str, Any]]:
    """Each name with its confidence. A ValueError says what has no name."""
    if isinstance(value, dict):
        inner = list(value.values())
        lists = [one for one in inner if isinstance(one, list)]
        if lists and not any(isinstance(one, str) for one in inner):  # as in {"count": 2, "nodes": [...]}
            value = [part for one in lists for part in one]
        elif any(isinstance(one, str) for one in inner):  # one object, or names by their numbers
            value = inner if all(str(key).isdecimal() for key in value) else [value]
        else:  # by name, with a confidence, a count, a tick or an object
            value = [(name, one) for name, one in value.items() if one is not False]
    entries = (_entry(part) for part in value if part is not None)
    return [(name, confidence) for name, confidence in entries if name.strip()]


def _entry(part: Any) -> tuple[str, Any]:
    name, confidence = part, None
    if isinstance(part, dict):
        keys = {str(key).lower(): inner for key, inner in part.items()}
        name = next((keys[key] for key in NAME_KEYS if keys.get(key) is not None), None)
        confidence = next((keys[key] for key in CONFIDENCE_KEYS if key in keys), None)
        if isinstance(within := name or keys.get("node") or keys.get("topic"), dict):
            name = next((within[key] for key in NAME_KEYS if key in within), None)
    elif isinstance(part, list | tuple) and len(part) == 2 and not isinstance(part[1], str):
        name, confidence = part
    if type(name) not in (str, int):
        raise ValueError(f"{str(part)[:60]} is neither a text nor an object with a “name”")
    return str(name), confidence if type(confidence) in (int, float, str) else 1.0
