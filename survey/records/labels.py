"""Judges' labels of tags."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BeforeValidator

from catalog.fields import Person, Record, TagName
from catalog.lookups import tag_pks
from catalog.models import Collection
from catalog.names import fold, key_of
from core.bulk import Counts, upsert, where_in
from survey.models import TagKind, TagLabel
from transfer.records.kinds import PERSON_COLUMNS, TAG_COLUMNS, Kind


class LabelRecord(Record):
    tag: TagName
    judge: Person
    kind: Annotated[TagKind, BeforeValidator(lambda given: fold(given) if isinstance(given, str) else given)]


def write_labels(collection: Collection, records: list[LabelRecord]) -> Counts:
    tags = tag_pks(collection, (record.tag for record in records))
    keys = dict(where_in(collection.tags.values_list("pk", "key"), "pk", set(tags.values())))
    # As in a merge, a label under the tag's own name beats one under an old name.
    own_last = sorted(records, key=lambda record: keys[tags[record.tag]] == key_of(record.tag))
    rows = [{"tag_id": tags[r.tag], "judge": r.judge, "kind": r.kind.value} for r in own_last]
    return upsert(TagLabel.objects.all(), ["tag_id", "judge"], rows)


def export_labels(collection: Collection) -> Iterator[dict[str, Any]]:
    labels = TagLabel.objects.filter(tag__collection=collection).order_by("tag__key", "judge")
    for tag, judge, kind in labels.values_list("tag__name", "judge", "kind").iterator():
        yield {"tag": tag, "judge": judge, "kind": kind}


class JudgeRecord(Record):
    name: Person
    account: Person


def write_judges(collection: Collection, records: list[JudgeRecord]) -> Counts:
    """Only adds. The account of that name takes the judge over when it first comes to label."""
    rows = [{"collection_id": collection.pk, "name": one.name, "awaits": one.account} for one in records]
    return upsert(collection.judges.all(), ["name"], rows, {"awaits": lambda stored, given: stored})


def export_judges(collection: Collection) -> Iterator[dict[str, Any]]:
    for judge in collection.judges.select_related("user").order_by("name"):
        if account := judge.user.get_username() if judge.user else judge.awaits:
            yield {"name": judge.name, "account": account}


COLUMNS = {
    "tag": TAG_COLUMNS,
    "judge": ("judge id", "labeller", "labeler", "coder", "annotator", "rater", *PERSON_COLUMNS),
    "kind": ("tag kind", "subjectivity", "type", "label", "category", "class"),
}
LABELS = Kind("tag_label", "tag labels", LabelRecord, write_labels, export_labels, COLUMNS)
JUDGES = Kind("judge", "judges", JudgeRecord, write_judges, export_judges)
