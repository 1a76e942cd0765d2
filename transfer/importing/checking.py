"""Reads every record and checks it, before anything is stored."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import orjson
from pydantic import ValidationError

from catalog.lookups import stored_items
from catalog.models import Collection, Item
from catalog.names import fold
from catalog.words import text_key
from core.bulk import where_in
from core.errors import describe
from core.progress import Step
from transfer.formats.base import ImportOptions, Reading, Records
from transfer.importing.repeats import settle_repeats
from transfer.importing.spool import BATCH_BYTES, BATCH_RECORDS, Entry, Spool
from transfer.importing.suspects import Suspects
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
            self.first.append({"file": str(file), "line": line, "reason": storable(reason[:300])})


def storable(message: str) -> str:
    """Messages quote the file, and Postgres stores neither a NUL nor half a character."""
    return message.replace("\0", " ").encode(errors="replace").decode()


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


@dataclass
class Checked:
    bad: BadRows = field(default_factory=BadRows)
    clashes: BadRows = field(default_factory=BadRows)  # rows whose id another row has, with another title
    is_whole: bool = True


def check(
    collection: Collection, readings: list[Reading], spool: Spool, step: Step, most: int | None = None
) -> Checked:
    """The collection need not be saved. `most` limits the records that are taken from each file."""
    found = Checked()
    bad = found.bad
    total, done = sum(reading.file.size for reading in readings) or 1, 0
    id_fields = {name: "item" for name, kind in kinds().items() if "item" in kind.model.model_fields}
    id_fields["item"] = "id"
    for number, reading in enumerate(readings):
        assert reading.records
        file, message = reading.file, f"Checking {reading.file.path.name}"
        step(done / total, message)
        records, suspects = reading.records(), Suspects()
        # In portions, so that a file of nothing but bad rows can be cancelled too.
        for portion in _portions(islice(records, most)):
            entries: dict[str, list[Entry]] = defaultdict(list)
            size = 0
            for line, kind, record, as_json in sound_records(reading, portion, bad):
                item = getattr(record, id_fields[kind]) if kind in id_fields else None
                entries[kind].append((item or "", number, line, as_json))
                suspects.look_at(line, kind, record)
                if (size := size + len(as_json)) > BATCH_BYTES:
                    break
            for kind, of_kind in entries.items():
                spool.add(kind, of_kind)
            step((done + file.size * file.done) / total, message)
        done += file.size
        found.is_whole &= next(records, None) is None
        reading.warnings += suspects.warnings() if reading.may_be_misread else []
    spool.index()
    for number, line, reason, is_clash in settle_repeats(spool, [str(reading.file) for reading in readings]):
        (found.clashes if is_clash else bad).add(readings[number].file, line, reason)
    for kind in list(spool.counts):
        if kind != "item" and found.is_whole:
            _check_items(collection, kind, readings, spool, bad)
    return found


def _portions(records: Records) -> Iterator[Records]:
    for first in records:
        yield chain([first], islice(records, BATCH_RECORDS))


def _check_items(
    collection: Collection, kind: str, readings: list[Reading], spool: Spool, bad: BadRows
) -> None:
    by_title = any(reading.names_items_by_title for reading in readings)
    for ids in spool.items_not_given(kind):
        stored = stored_items(collection, ids) if collection.pk else {}
        absent = [item for item in ids if item not in stored]
        titled = _titled(collection, spool, absent) if by_title and absent else {}
        for item in absent:
            if len(meant := titled.get(fold(item), set())) == 1:
                spool.rename(kind, item, *meant)
                continue
            reason = f"there is no item with the id{' or title' * by_title} “{item}”"
            for number, line in spool.remove(kind, item):
                bad.add(
                    readings[number].file, line, f"several items are called “{item}”" if meant else reason
                )


def _titled(collection: Collection, spool: Spool, titles: list[str]) -> dict[str, set[str]]:
    """The ids of the items, stored or in this import, that have each title."""
    found: dict[str, set[str]] = {fold(title): set() for title in titles}
    stored = collection.items.values_list("external_id", "title") if collection.pk else Item.objects.none()
    for item, title in chain(where_in(stored, "title_key", map(text_key, titles)), spool.titles()):
        found.get(fold(title), set()).add(item)
    return found


def listing(rows: list[dict[str, Any]], count: int, most: int = 50) -> str:
    lines = [f"{row['file']}, line {row['line']}: {row['reason']}" for row in rows[:most]]
    return "\n".join(lines + ([f"… and {count - len(lines):,} more"] if count > len(lines) else []))


def obstacle_among_rows(found: Checked, options: ImportOptions) -> str:
    bad, clashes = found.bad, found.clashes
    if bad.count and not options.skip_bad_rows:
        rows = "1 row is" if bad.count == 1 else f"{bad.count:,} rows are"
        return f"{rows} bad. Put them right, or skip them (--skip-bad-rows).\n{listing(bad.first, bad.count)}"
    if clashes.count and not options.merge_repeated_ids:
        return (
            "rows with one id have different titles, and would become one item. Give each item an id of its "
            "own, or say that another column is the id (--column). If they are one item, merge them "
            f"under the last title (--merge-repeated-ids).\n{listing(clashes.first, clashes.count)}"
        )
    return ""
