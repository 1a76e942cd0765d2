"""Studies, raters and their sittings. Accounts stay behind: a name may mean someone else on another site."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from operator import or_
from typing import Annotated, Any, Self

from django.core.exceptions import ValidationError
from django.db.models import Prefetch
from django.utils.text import slugify
from pydantic import AfterValidator, Field, model_validator

from catalog.models import Collection, Item
from catalog.records.fields import ItemId, Person, Record, TagName, Text
from catalog.records.kinds import Kind, register
from catalog.records.lookups import stored_items, tag_pks
from catalog.records.upsert import Counts, upsert, where_in
from survey.models import MOST_PICKS, MOST_TAGS, Sitting, Study, new_link_key


def _as_name(text: str) -> str:
    if name := slugify(text, allow_unicode=True)[:100]:
        return name
    raise ValueError("needs a letter or a digit")


def _in_utc(moment: datetime) -> datetime:
    if not 1900 < moment.year < 9000:
        raise ValueError("is not a likely date")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


StudyName = Annotated[Person, AfterValidator(_as_name)]
Moment = Annotated[datetime, AfterValidator(_in_utc)]


class StudyRecord(Record):
    name: StudyName
    title: Text
    status: Study.Status = Study.Status.CLOSED
    listed: bool | None = None
    consent: Text = ""
    pick_prompt: Text | None = None
    tags: list[TagName] = Field(default_factory=list, max_length=MOST_TAGS)
    fewest_picks: int | None = None
    questions_a_rater: int | None = None
    raters_a_pair: int | None = None
    attention_checks: int | None = None
    repeats: int | None = None
    ask_by_priority: bool | None = None
    participant_parameter: Text | None = None
    completion_code: Text | None = None
    completion_url: Text | None = None
    link_key: str = Field(default_factory=new_link_key, pattern=r"^[A-Za-z0-9_-]{16,40}$")

    def settings(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"tags"}, exclude_none=True)

    @model_validator(mode="after")
    def _within_the_admins_limits(self) -> Self:
        try:
            Study(**self.settings()).clean_fields(exclude=["collection", "consent"])
        except ValidationError as error:
            faults = error.message_dict
            raise ValueError("; ".join(f"{name}: {faults[name][0]}" for name in faults)) from error
        return self


def write_studies(collection: Collection, records: list[StudyRecord]) -> Counts:
    rows = [{"collection_id": collection.pk, **record.settings()} for record in records]
    links: set[str] = set()
    for row in rows:
        # A copy on the same site cannot have the same link.
        if row["link_key"] in links or Study.objects.filter(link_key=row["link_key"]).exists():
            row["link_key"] = new_link_key()
        links.add(row["link_key"])
    # An old file must not reopen a study.
    kept = dict.fromkeys(["status", "link_key"], lambda stored, given: stored)
    counts = upsert(collection.studies.all(), ["name"], rows, kept)
    for record in records:
        collection.studies.get(name=record.name).tags.add(*tag_pks(collection, record.tags).values())
    return counts


def export_studies(collection: Collection) -> Iterator[dict[str, Any]]:
    for study in collection.studies.order_by("name"):
        tags = list(study.tags.order_by("key").values_list("name", flat=True))
        yield {name: getattr(study, name) for name in StudyRecord.model_fields} | {"tags": tags}


def study_pks(collection: Collection, names: set[str]) -> dict[str, int]:
    """A name that is new makes a closed study, so that its answers can be told from others."""
    pks = dict(where_in(collection.studies.values_list("name", "pk"), "name", names))
    for name in sorted(names - pks.keys()):
        pks[name] = collection.studies.create(name=name, title=name, status=Study.Status.CLOSED).pk
    return pks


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


register(Kind("study", "studies", StudyRecord, write_studies, export_studies, order=100))
register(Kind("rater", "raters", RaterRecord, write_raters, export_raters, order=110))
register(Kind("sitting", "sittings", SittingRecord, write_sittings, export_sittings, order=120))
