"""Answers: a plain `rater,item,tag,score`, or with all that a study knows about them."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from django.db.models import Exists
from pydantic import Field

from catalog.fields import ItemId, Person, Record, TagName
from catalog.lookups import item_and_tag_pks
from catalog.models import Collection
from catalog.names import key_of
from core.bulk import Counts, Row, upsert, where_in
from survey.models import LOOSE_CHECK, Answer, AnswerQuerySet, Exclusion, Role, Sitting, same_person
from survey.records.fields import Moment, Score, StudyName
from survey.records.raters import ExclusionRecord, store_raters, write_exclusions
from survey.records.studies import study_pks
from transfer.records.kinds import ITEM_COLUMNS, PERSON_COLUMNS, TAG_COLUMNS, Kind

KEY = ["item_id", "rater_id", "tag_id"]


class AnswerRecord(Record):
    rater: Person
    item: ItemId
    tag: TagName
    score: Score
    answer_role: Role = Field(Role.REGULAR, description="Only regular answers count.")
    simulated: bool = Field(False, description="A program made it up.")
    rater_excluded: bool = False
    study: StudyName | None = None
    sitting: Person | None = Field(None, description="The code of the rater's sitting in that study.")
    expected: Score | None = Field(None, description="What a check asked for, or a repeat's first answer.")
    asked_as: TagName | None = Field(None, description="The tag's name before it was merged.")
    seconds: float | None = Field(None, ge=0)
    answered_at: Moment | None = None
    excluded_in_study: bool = Field(False, description="Staff have excluded the rater in this study.")
    withdrawal_waits: bool = Field(
        False, description="The rater has withdrawn, and staff have yet to confirm."
    )


# Where each field of a record is stored.
SOURCES = {name: name for name in AnswerRecord.model_fields} | {
    "rater": "rater__external_id",
    "item": "item__external_id",
    "tag": "tag__name",
    "answer_role": "role",
    "simulated": "rater__simulated",
    "rater_excluded": "rater__excluded",
    "study": "study__name",
    "sitting": "sitting__code",
    "answered_at": "answered",
}


def answer_rows(answers: AnswerQuerySet) -> Any:
    """Tuples in the order of `SOURCES`."""
    exclusion = Exclusion.objects.filter(same_person())
    flagged = answers.exclude(LOOSE_CHECK).annotate(
        excluded_in_study=Exists(exclusion.filter(by_staff=True)),
        withdrawal_waits=Exists(exclusion.filter(withdrawal_waits=True)),
    )
    return flagged.order_by("pk").values_list(*SOURCES.values())


def export_answers(collection: Collection) -> Iterator[dict[str, Any]]:
    for row in answer_rows(Answer.objects.of(collection)).iterator():
        given = zip(SOURCES, row, strict=True)
        yield {name: value for name, value in given if value is not False and value not in (None, "")}


def write_answers(collection: Collection, records: list[AnswerRecord]) -> Counts:
    if exclusions := [
        ExclusionRecord(
            study=one.study,
            rater=one.rater,
            by_staff=one.excluded_in_study,
            withdrawal_waits=one.withdrawal_waits,
        )
        for one in records
        if one.study and (one.excluded_in_study or one.withdrawal_waits)
    ]:
        write_exclusions(collection, exclusions)
    rows = _rows(collection, records)
    regular, others = _sort_out(rows)
    counts = upsert(Answer.objects.filter(role=Role.REGULAR), KEY, regular)
    others = [{"answered": None, "asked_as": ""} | row for row in others]
    counts += upsert(
        Answer.objects.exclude(role=Role.REGULAR), [*KEY, "role", "answered", "asked_as"], others
    )
    return counts + Counts(skipped=len(records) - len(regular) - len(others))


class Owned(Protocol):
    rater: str
    study: str | None
    sitting: str | None


class Owners:
    """Whose the answers in a batch are."""

    def __init__(self, collection: Collection, raters: dict[str, int], records: Sequence[Owned]) -> None:
        self.raters, keys = raters, raters.values()
        self.withdrew = set(
            collection.raters.filter(pk__in=keys, has_withdrawn=True).values_list("pk", flat=True)
        )
        self.studies = study_pks(collection, {record.study for record in records if record.study})
        standing = Sitting.objects.filter(study__in=self.studies.values()).standing()
        found = where_in(standing.values_list("rater", "study__name", "code", "pk"), "rater", keys)
        self.sittings = {(rater, study, code): key for rater, study, code, key in found}

    def of(self, record: Owned) -> Row | None:
        """None if it was withdrawn."""
        rater = self.raters[record.rater]
        sitting = self.sittings.get((rater, record.study, record.sitting))
        if rater in self.withdrew and sitting is None:
            return None
        return {"rater_id": rater, "study_id": self.studies.get(record.study or ""), "sitting_id": sitting}


def _rows(collection: Collection, records: list[AnswerRecord]) -> list[tuple[Row, str]]:
    """Each with the name of the tag that was asked about. Withdrawn answers are left out."""
    flags = [(record.rater, "simulated") for record in records if record.simulated]
    flags += [(record.rater, "excluded") for record in records if record.rater_excluded]
    raters = store_raters(collection, (record.rater for record in records), flags)
    owners = Owners(collection, raters, records)
    rows = []
    for record, (item, tag) in zip(records, item_and_tag_pks(collection, records), strict=True):
        if (owner := owners.of(record)) is None:
            continue
        row = owner | {
            "item_id": item,
            "tag_id": tag,
            "score": record.score,
            "role": record.answer_role.value,
            "expected": record.expected,
            "asked_as": record.asked_as,
            "seconds": record.seconds,
            "answered": record.answered_at,
        }
        rows.append(
            ({name: value for name, value in row.items() if value is not None}, record.asked_as or record.tag)
        )
    return rows


def _sort_out(rows: list[tuple[Row, str]]) -> tuple[list[Row], list[Row]]:
    """Regular answers, and the rest. An old file undoes neither a merge nor a newer answer."""
    superseded = Answer.objects.filter(role=Role.SUPERSEDED).values_list(*KEY, "asked_as", "answered")
    merged = {
        (item, rater, tag, key_of(name)): {
            "role": Role.SUPERSEDED.value,
            "asked_as": name,
            "answered": answered,
        }
        for item, rater, tag, name, answered in where_in(
            superseded, "item", {row["item_id"] for row, _ in rows}
        )
    }
    timed = Answer.objects.filter(role=Role.REGULAR).exclude(answered=None).values_list(*KEY, "answered")
    timed_items = {row["item_id"] for row, _ in rows if "answered" in row}
    times = {stored[:3]: stored[3] for stored in where_in(timed, "item", timed_items)}
    checked = {row["rater_id"] for row, _ in rows if row["role"] == Role.CHECK}
    loose = set(
        where_in(Answer.objects.filter(LOOSE_CHECK).values_list("rater", "answered"), "rater", checked)
    )
    regular, others = [], []
    for row, name in rows:
        key = (row["item_id"], row["rater_id"], row["tag_id"])
        if row["role"] == Role.CHECK and (row["rater_id"], row.get("answered")) in loose:
            continue  # it is stored already, from before its item or tag was deleted
        if row["role"] != Role.REGULAR:
            others.append(row)
        elif set_aside := merged.get((*key, key_of(name))):
            others.append(row | set_aside)
        elif not ("answered" in row and key in times and row["answered"] < times[key]):
            regular.append(row)
    return regular, others


COLUMNS = dict.fromkeys(SOURCES, ()) | {
    "rater": (
        *("rater id", "participant", "participant id", "prolific pid", "respondent", "respondent id"),
        *("annotator", "annotator id", "worker", "worker id", *PERSON_COLUMNS),
    ),
    "item": ITEM_COLUMNS,
    "tag": TAG_COLUMNS,
    "score": ("answer", "response", "relevance", "relevance score", "rating"),
}
ANSWERS = Kind("answer", "survey answers", AnswerRecord, write_answers, export_answers, COLUMNS)
