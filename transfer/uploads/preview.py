"""The first records of each file as they would be stored, for a person to look over."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from core.errors import Refusal
from transfer.formats.base import Reading
from transfer.importing.checking import BadRows, sound_records
from transfer.records.kinds import kinds

RECORDS_CHECKED, RECORDS_SHOWN = 500, 5


@dataclass
class Preview:
    reading: Reading
    kind: str = ""
    fields: list[str] = field(default_factory=list)
    # Each record's line, and for each field its value or, if it is a list, its parts.
    rows: list[tuple[int, list[dict[str, Any]]]] = field(default_factory=list)
    bad: BadRows = field(default_factory=BadRows)
    obstacle: str = ""

    @property
    def may_miss_tags(self) -> bool:
        """A table of items in which no column is read as tags, and some column is not read at all."""
        held = set(self.reading.columns.values())
        return {"id", ""} <= held and "tags" not in held


def preview(reading: Reading) -> Preview:
    found = Preview(reading)
    if not reading.records:
        return found
    try:
        sound = list(sound_records(reading, islice(reading.records(), RECORDS_CHECKED), found.bad))
    except Refusal as error:
        found.obstacle = str(error)
        return found
    if sound:
        # A table of tags also gives the items that it names, which say less.
        kind = next((kind for _, kind, _, _ in sound if kind != "item"), "item")
        shown = [
            (line, r.model_dump(exclude_unset=True, mode="json")) for line, k, r, _ in sound if k == kind
        ]
        shown = shown[:RECORDS_SHOWN]
        filled = dict.fromkeys(name for _, record in shown for name, value in record.items() if value)
        found.kind, found.fields = (
            kinds()[kind].plural,
            list(dict.fromkeys([*kinds()[kind].required, *filled])),
        )
        found.rows = [(line, [_cell(record.get(name)) for name in found.fields]) for line, record in shown]
    return found


def _cell(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        value = [name if inner == 1 else f"{name}: {inner}" for name, inner in value.items()]
    return {"parts": value} if isinstance(value, list) else {"text": "" if value is None else str(value)}
