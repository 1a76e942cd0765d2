"""Reads every record and checks it, before anything is stored."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import orjson
from pydantic import ValidationError

from catalog.lookups import stored_items
from catalog.models import Collection
from core.errors import Refusal, describe
from core.progress import Step
from transfer.formats.base import Reading, Records
from transfer.importing.spool import BATCH_BYTES, BATCH_RECORDS, Entry, Spool
from transfer.reading.text import Fault
from transfer.records.kinds import kinds

BAD_ROWS_KEPT = 1000


@dataclass
class BadRows:
    count: int = 0
    first: list[dict[str, Any]] = field(default_factory=list)

    def add(self, file: object, line: int, reason: str) -> None:
        last = self.first[-1] if self.first else {}
        if (last.get("file"), last.get("line")) == (str(file), line):
            return  # a row can give several records
        self.count += 1
        if len(self.first) < BAD_ROWS_KEPT:
            # Reasons quote the file, and Postgres stores neither a NUL nor half a character.
            reason = reason[:300].replace("\0", " ").encode(errors="replace").decode()
            self.first.append({"file": str(file), "line": line, "reason": reason})


def sound_records(reading: Reading, records: Records, bad: BadRows) -> Iterator[tuple[int, str, Any, bytes]]:
    """Each with its line and kind, as its kind's model and as JSON. The others go to `bad`."""
    validators = {name: kind.model.__pydantic_validator__.validate_python for name, kind in kinds().items()}
    for line, kind, given in records:
        if isinstance(given, Fault):
            bad.add(reading.file, line, given)
            continue
        try:
            record, as_json = validators[kind](given), orjson.dumps(given)
        except ValidationError as error:
            bad.add(reading.file, line, _reason(error))
        except orjson.JSONEncodeError as error:
            bad.add(reading.file, line, str(error))
        else:
            yield line, kind, record, as_json


def _reason(error: ValidationError) -> str:
    given = error.errors()[0]["input"]
    return describe(error).replace("Field required", "is empty or missing") + (
        "" if isinstance(given, dict | list) else f" (it is “{str(given)[:60]}”)"
    )


def check(collection: Collection, readings: list[Reading], spool: Spool, step: Step) -> BadRows:
    bad = BadRows()
    total, done = sum(reading.file.size for reading in readings) or 1, 0
    id_fields = {name: "item" for name, kind in kinds().items() if "item" in kind.model.model_fields}
    id_fields["item"] = "id"
    for number, reading in enumerate(readings):
        assert reading.records
        file, message = reading.file, f"Checking {reading.file.path.name}"
        step(done / total, message)
        records = reading.records()
        # In portions, so that a file of nothing but bad rows can be cancelled too.
        for portion in _portions(records):
            entries: dict[str, list[Entry]] = defaultdict(list)
            size = 0
            for line, kind, record, as_json in sound_records(reading, portion, bad):
                item = getattr(record, id_fields[kind]) if kind in id_fields else None
                entries[kind].append((item or "", number, line, as_json))
                if (size := size + len(as_json)) > BATCH_BYTES:
                    break
            for kind, of_kind in entries.items():
                spool.add(kind, of_kind)
            step((done + file.size * file.done) / total, message)
        done += file.size
    spool.index()
    for kind in list(spool.counts):
        if kind != "item":
            _check_items(collection, kind, readings, spool, bad)
    return bad


def _portions(records: Records) -> Iterator[Records]:
    for first in records:
        yield chain([first], islice(records, BATCH_RECORDS))


def _check_items(
    collection: Collection, kind: str, readings: list[Reading], spool: Spool, bad: BadRows
) -> None:
    for ids in spool.items_not_given(kind):
        stored = stored_items(collection, ids)
        for item in ids:
            if item not in stored:
                for number, line in spool.remove(kind, item):
                    bad.add(readings[number].file, line, f"there is no item with the id “{item}”")


def listing(rows: list[dict[str, Any]], count: int, most: int = 50) -> str:
    lines = [f"{row['file']}, line {row['line']}: {row['reason']}" for row in rows[:most]]
    return "\n".join(lines + ([f"… and {count - len(lines):,} more"] if count > len(lines) else []))


def refuse(bad: BadRows) -> Refusal:
    rows = "1 row is" if bad.count == 1 else f"{bad.count:,} rows are"
    advice = "Put them right, or skip them (--skip-bad-rows)."
    return Refusal(f"Nothing was imported, as {rows} bad. {advice}\n{listing(bad.first, bad.count)}")
