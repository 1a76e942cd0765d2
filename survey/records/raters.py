"""Raters, sittings and exclusions. Accounts stay behind: a name may mean someone else on another site."""

from collections.abc import Iterable, Iterator
from operator import or_
from typing import Any

from django.db.models import Prefetch
from pydantic import Field

from catalog.fields import ItemId, Person, Record
from catalog.lookups import stored_items
from catalog.models import Collection, Item
from core.bulk import Counts, upsert, where_in
from survey.models import MOST_PICKS, Exclusion, Sitting
from survey.records.fields import Moment, StudyName
from survey.records.studies import study_pks
from transfer.records.kinds import Kind


class RaterRecord(Record):
    """It can set each flag, and can clear none."""

    id: Person
    excluded: bool = False
    simulated: bool = False
    has_withdrawn: bool = False


FLAGS = ["excluded", "simulated", "has_withdrawn"]


def write_raters(collection: Collection, records: list[RaterRecord]) -> Counts:
    rows = [
        {"collection_id": collection.pk, "external_id": record.id, **record.model_dump(exclude={"id"})}
        for record in records
    ]
    return upsert(collection.raters.all(), ["external_id"], rows, dict.fromkeys(FLAGS, or_))


def store_raters(
    collection: Collection, ids: Iterable[str], flags: Iterable[tuple[str, str]] = ()
) -> dict[str, int]:
    """Primary keys by id. It creates the raters who are new, and sets each (id, flag)."""
    rows: dict[str, dict[str, Any]] = {
        id_: {"collection_id": collection.pk, "external_id": id_} for id_ in ids
    }
    for id_, flag in flags:
        rows[id_][flag] = True
    upsert(collection.raters.all(), ["external_id"], rows.values())
    return dict(where_in(collection.raters.values_list("external_id", "pk"), "external_id", rows))


def export_raters(collection: Collection) -> Iterator[dict[str, Any]]:
    for row in collection.raters.order_by("external_id").values_list("external_id", *FLAGS).iterator():
        yield dict(zip(["id", *FLAGS], row, strict=True))


class SittingRecord(Record):
    study: StudyName
    rater: Person
    code: str = Field(pattern=r"^[A-Za-z0-9]{1,20}$")
    digest: str = Field(pattern=r"^[0-9a-f]{64}$")
    picks: list[ItemId] = Field(default_factory=list, max_length=MOST_PICKS)
    consented: Moment
    finished: Moment | None = None
    withdrawn: Moment | None = None


def write_sittings(collection: Collection, records: list[SittingRecord]) -> Counts:
    """Only adds: a stored sitting is its rater's own doing."""
    studies = study_pks(collection, {record.study for record in records})
    raters = store_raters(collection, (record.rater for record in records))
    items = stored_items(collection, (item for record in records for item in record.picks))
    added = 0
    for record in records:
        sitting, is_new = Sitting.objects.get_or_create(
            study_id=studies[record.study],
            digest=record.digest,
            defaults={
                "rater_id": raters[record.rater],
                **record.model_dump(exclude={"study", "rater", "picks"}),
            },
        )
        if is_new:
            sitting.picks.set(items[item] for item in record.picks if item in items)
        added += is_new
    return Counts(added=added, unchanged=len(records) - added)


def export_sittings(collection: Collection) -> Iterator[dict[str, Any]]:
    picks = Prefetch("picks", Item.objects.only("external_id").order_by("external_id"))
    sittings = Sitting.objects.filter(study__collection=collection).order_by("pk")
    for sitting in sittings.prefetch_related("study", "rater", picks).iterator(500):
        yield {name: getattr(sitting, name) for name in SittingRecord.model_fields} | {
            "study": sitting.study.name,
            "rater": sitting.rater.external_id,
            "picks": [item.external_id for item in sitting.picks.all()],
        }


class ExclusionRecord(Record):
    study: StudyName
    rater: Person
    by_staff: bool = False
    withdrawal_waits: bool = False


def write_exclusions(collection: Collection, records: list[ExclusionRecord]) -> Counts:
    """An old file includes nobody again, and asks for no withdrawal that staff have dealt with."""
    studies = study_pks(collection, {record.study for record in records})
    raters = store_raters(collection, (record.rater for record in records))
    rows = [
        {"rater_id": raters[record.rater], "study_id": studies[record.study]}
        | record.model_dump(exclude={"study", "rater"})
        for record in records
    ]
    combine = {"by_staff": or_, "withdrawal_waits": lambda stored, given: stored}
    return upsert(Exclusion.objects.all(), ["rater_id", "study_id"], rows, combine)


def export_exclusions(collection: Collection) -> Iterator[dict[str, Any]]:
    rows = Exclusion.objects.filter(study__collection=collection).order_by("pk")
    for row in rows.values_list("study__name", "rater__external_id", "by_staff", "withdrawal_waits"):
        yield dict(zip(ExclusionRecord.model_fields, row, strict=True))


RATERS = Kind("rater", "raters", RaterRecord, write_raters, export_raters)
SITTINGS = Kind("sitting", "sittings", SittingRecord, write_sittings, export_sittings)
EXCLUSIONS = Kind("exclusion", "exclusions", ExclusionRecord, write_exclusions, export_exclusions)
