"""Accepting and rejecting suggestions."""

from typing import Any

from django.db import transaction
from django.db.models import Count, Q
from django.dispatch import receiver
from django.utils import timezone

from catalog import tags
from catalog.models import Collection, Item, Tag
from catalog.tagging import add_tag
from recommender.models import Feedback
from tagsite.errors import Refusal


@transaction.atomic
def give_verdict(item: Item, name: str, accepted: bool, by: str, model: str, version: int | None) -> Feedback:
    tag = item.collection.tags.named(name)
    if accepted:
        add_tag(item, tag.name, by)
    elif item.user_tags.filter(tag=tag).exists():
        raise Refusal(f"The item already has the tag “{tag}”. Remove it first.")
    verdict = {"accepted": accepted, "by": by, "model": model, "version": version, "created": timezone.now()}
    return item.feedback.update_or_create(tag=tag, defaults=verdict)[0]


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


@receiver(tags.merging)
def _follow_merge(source: Tag, target: Tag, **_: Any) -> None:
    # A tag that was rejected under either name stays rejected.
    rejected = source.feedback.filter(accepted=False).values("item")
    target.feedback.filter(accepted=True, item__in=rejected).delete()
    tags.move_rows(Feedback, source, target, unique_with=["item"])
