"""Accepting and rejecting suggestions. A verdict is also a kind of record, so that exports hold it."""

from collections.abc import Iterator
from typing import Annotated, Any

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone
from pydantic import AwareDatetime, BaseModel, Field

from catalog import tags
from catalog.fields import ItemId, Record, TagName, Text
from catalog.lookups import item_and_tag_pks
from catalog.models import Batch, Collection, How, Item, Tag
from catalog.tagging import add_tags
from core.bulk import Counts, upsert, where_in
from core.errors import Missing, Refusal
from recommender.models import Feedback
from recommender.suggestions.engine import suggesters
from transfer.records.kinds import Kind


class Verdict(BaseModel):
    tag: TagName
    accepted: bool
    model: str | None = Field(None, pattern=r"^\w{1,30}$", description="As in the answer that suggested it.")
    version: int | None = Field(None, ge=1, lt=2**31, description="Without these, the live one is credited.")
    score: float | None = Field(None, allow_inf_nan=False, description="As suggested, for the history.")


@transaction.atomic
def give_verdict(item: Item, verdict: Verdict, by: str) -> Verdict:
    """Returns the verdict as it was stored."""
    item.collection.lock()
    if verdict.model and verdict.model not in suggesters.family:
        raise Refusal(f"There is no suggester called “{verdict.model}”. Pass on the answer's `model`.")
    model = verdict.model or next(iter(suggesters.trained_names(item.collection)), "")
    versions = item.collection.versions.filter(model=model).values_list("number", flat=True)
    # An old one may have been pruned since it answered, but a later one cannot have answered.
    if verdict.version and not versions.filter(number__gte=verdict.version).exists():
        raise Refusal(f"There is no version {verdict.version}. Pass on the answer's `model` and `version`.")
    tag = item.collection.tags.named(verdict.tag)
    version = verdict.version or versions.filter(is_live=True).first()
    if verdict.accepted:
        batch = Batch(collection=item.collection, how=How.SUGGESTION, by=by, model=model, version=version)
        add_tags(item, [tag.name], batch, verdict.score)
    elif not Item.objects.filter(pk=item.pk).exists():
        raise Missing("The item has been deleted.")
    elif item.user_tags.filter(tag=tag).exists():
        raise Refusal(f"The item already has the tag “{tag}”. Remove it first.")
    stored = {"accepted": verdict.accepted, "model": model, "version": version}
    item.feedback.update_or_create(tag=tag, defaults={**stored, "by": by, "created": timezone.now()})
    return verdict.model_copy(update={**stored, "tag": tag.name, "model": model or None})


def acceptance(collection: Collection) -> list[dict[str, Any]]:
    """For each model version, the share of its judged suggestions that were accepted."""
    rows = (
        Feedback.objects.filter(tag__collection=collection)
        .exclude(version=None)
        .values("model", "version")
        .annotate(judged=Count("pk"), taken=Count("pk", filter=Q(accepted=True)))
        .order_by("model", "-version")
    )
    return [{**row, "share": row["taken"] / row["judged"]} for row in rows]


def follow_merge(source: Tag, target: Tag) -> None:
    # A tag that was rejected under either name stays rejected.
    rejected = source.feedback.filter(accepted=False).values("item")
    target.feedback.filter(accepted=True, item__in=rejected).delete()
    tags.move_rows(Feedback, source, target, unique_with=["item"])


class FeedbackRecord(Record):
    item: ItemId
    tag: TagName
    accepted: bool
    by: Annotated[Text, Field(max_length=200)]
    model: Annotated[Text, Field(max_length=30)] = ""
    version: int | None = Field(None, ge=0, lt=2**31)
    created: AwareDatetime


def write_feedback(collection: Collection, records: list[FeedbackRecord]) -> Counts:
    """An old file does not undo a newer verdict, nor the rejection that a merge kept."""
    pairs = item_and_tag_pks(collection, records)
    stored = Feedback.objects.values_list("item", "tag", "created")
    judged = {(item, tag): when for item, tag, when in where_in(stored, "item", {item for item, _ in pairs})}
    # Of two verdicts under names that are now one tag, the last row counts: so rejections go last.
    latest = dict(sorted(zip(pairs, records, strict=True), key=lambda entry: not entry[1].accepted))
    rows = [
        {"item_id": item, "tag_id": tag, **record.model_dump(exclude={"item", "tag"})}
        for (item, tag), record in latest.items()
        if record.created >= judged.get((item, tag), record.created)
    ]
    return upsert(Feedback.objects.all(), ["item_id", "tag_id"], rows) + Counts(
        skipped=len(records) - len(rows)
    )


def export_feedback(collection: Collection) -> Iterator[dict[str, Any]]:
    rows = Feedback.objects.filter(tag__collection=collection).order_by("item", "tag")
    sources = ("item__external_id", "tag__name", "accepted", "by", "model", "version", "created")
    for row in rows.values_list(*sources).iterator():
        yield dict(zip(FeedbackRecord.model_fields, row, strict=True))


VERDICTS = Kind("feedback", "verdicts", FeedbackRecord, write_feedback, export_feedback)
