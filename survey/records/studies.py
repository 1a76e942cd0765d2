"""Studies, with their settings, tags and items."""

from collections.abc import Iterator
from typing import Any, Self

from django.core.exceptions import ValidationError
from pydantic import Field, model_validator

from catalog.fields import ItemId, Record, TagName, Text
from catalog.lookups import stored_items, tag_pks
from catalog.models import Collection
from core.bulk import Counts, upsert, where_in
from survey.models import MOST_ITEMS, MOST_TAGS, Study, new_link_key
from survey.records.fields import StudyName
from transfer.records.kinds import Kind


class StudyRecord(Record):
    name: StudyName
    title: Text
    status: Study.Status = Study.Status.CLOSED
    listed: bool | None = None
    consent: Text = ""
    pick_prompt: Text | None = None
    tags: list[TagName] = Field(default_factory=list, max_length=MOST_TAGS)
    items: list[ItemId] = Field(default_factory=list, max_length=MOST_ITEMS)
    all_items: bool | None = None
    fewest_picks: int | None = None
    questions_per_rater: int | None = None
    raters_per_pair: int | None = None
    attention_checks: int | None = None
    repeats: int | None = None
    ask_by_priority: bool | None = None
    participant_parameter: Text | None = None
    completion_code: Text | None = None
    completion_url: Text | None = None
    link_key: str = Field(default_factory=new_link_key, pattern=r"^[A-Za-z0-9_-]{16,40}$")

    def settings(self) -> dict[str, Any]:
        given = self.model_dump(mode="json", exclude={"tags", "items"}, exclude_none=True)
        return {"all_items": not self.items} | given  # studies once had no choice of items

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
    # An old file must not reopen a study, nor make its link show more.
    kept = dict.fromkeys(["status", "link_key", "all_items"], lambda stored, given: stored)
    counts = upsert(collection.studies.all(), ["name"], rows, kept)
    for record in records:
        study = collection.studies.get(name=record.name)
        study.tags.add(*tag_pks(collection, record.tags).values())
        if not (study.all_items or study.items.exists()):
            study.items.set(stored_items(collection, record.items).values())
    return counts


def export_studies(collection: Collection) -> Iterator[dict[str, Any]]:
    for study in collection.studies.order_by("name"):
        tags = list(study.tags.order_by("key").values_list("name", flat=True))
        items = list(study.items.order_by("external_id").values_list("external_id", flat=True))
        yield {name: getattr(study, name) for name in StudyRecord.model_fields} | {
            "tags": tags,
            "items": items,
        }


def study_pks(collection: Collection, names: set[str]) -> dict[str, int]:
    """A name that is new makes a closed study, so that its answers can be told from others."""
    pks = dict(where_in(collection.studies.values_list("name", "pk"), "name", names))
    for name in sorted(names - pks.keys()):
        closed = collection.studies.create(name=name, title=name, status=Study.Status.CLOSED, all_items=False)
        pks[name] = closed.pk
    return pks


STUDIES = Kind("study", "studies", StudyRecord, write_studies, export_studies)
