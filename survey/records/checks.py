"""Attention checks whose item or tag has been deleted. The others are among the answers."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from catalog.fields import Person, Record
from catalog.models import Collection
from core.bulk import Counts, where_in
from survey.models import LOOSE_CHECK, Answer, Role
from survey.records.answers import SOURCES, Owners
from survey.records.fields import Moment, Score, StudyName
from survey.records.raters import store_raters
from transfer.records.kinds import Kind


class CheckRecord(Record):
    rater: Person
    study: StudyName | None = None
    sitting: Person | None = None
    expected: Score | None = None
    score: Score
    seconds: float | None = Field(None, ge=0)
    answered_at: Moment | None = None


def write_checks(collection: Collection, records: list[CheckRecord]) -> Counts:
    raters = store_raters(collection, (record.rater for record in records))
    owners = Owners(collection, raters, records)
    checks = Answer.objects.filter(role=Role.CHECK).values_list("rater", "answered", "expected", "score")
    stored, counts = Counter(where_in(checks, "rater", raters.values())), Counts()
    for record in records:
        key = (raters[record.rater], record.answered_at, record.expected, record.score)
        if (owner := owners.of(record)) is None:
            counts += Counts(skipped=1)
        elif stored[key]:
            stored[key] -= 1
            counts += Counts(unchanged=1)
        else:
            given = record.model_dump(include={"expected", "score", "seconds"})
            Answer.objects.create(role=Role.CHECK, answered=record.answered_at, **owner, **given)
            counts += Counts(added=1)
    return counts


def export_checks(collection: Collection) -> Iterator[dict[str, Any]]:
    loose = Answer.objects.of(collection).filter(LOOSE_CHECK).order_by("pk")
    for row in loose.values_list(*(SOURCES[name] for name in CheckRecord.model_fields)).iterator():
        yield dict(zip(CheckRecord.model_fields, row, strict=True))


CHECKS = Kind("attention_check", "attention checks", CheckRecord, write_checks, export_checks)
