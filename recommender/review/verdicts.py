"""Accepting and rejecting suggestions."""

from typing import Any

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone
from pydantic import BaseModel, Field

from catalog import tags
from catalog.fields import TagName
from catalog.models import Collection, Item, Tag
from catalog.tagging import add_tag
from core.errors import Refusal
from recommender.models import Feedback
from recommender.suggestions.engine import suggesters


class Verdict(BaseModel):
    tag: TagName
    accepted: bool
    model: str | None = Field(None, pattern=r"^\w{1,30}$", description="As in the answer that suggested it.")
    version: int | None = Field(None, ge=1, lt=2**31, description="Without these, the live one is credited.")


@transaction.atomic
def give_verdict(item: Item, verdict: Verdict, by: str) -> Verdict:
    """Returns the verdict as it was stored."""
    if verdict.model and verdict.model not in suggesters.family:
        raise Refusal(f"There is no suggester called “{verdict.model}”. Pass on the answer's `model`.")
    model = verdict.model or next(iter(suggesters.trained_names(item.collection)), "")
    versions = item.collection.versions.filter(model=model).values_list("number", flat=True)
    # An old one may have been pruned since it answered, but a later one cannot have answered.
    if verdict.version and not versions.filter(number__gte=verdict.version).exists():
        raise Refusal(f"There is no version {verdict.version}. Pass on the answer's `model` and `version`.")
    tag = item.collection.tags.named(verdict.tag)
    if verdict.accepted:
        add_tag(item, tag.name, by)
    elif item.user_tags.filter(tag=tag).exists():
        raise Refusal(f"The item already has the tag “{tag}”. Remove it first.")
    version = verdict.version or versions.filter(is_live=True).first()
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
