"""Keeps the stored counts right. Pages read them because counting a million rows is slow."""

from django.db.models import Count, Exists, OuterRef, Subquery
from django.db.models.functions import Coalesce

from catalog.models import Collection, ItemQuerySet, ItemTag, TagQuerySet


def recount_tags(tags: TagQuerySet) -> None:
    uses = ItemTag.objects.filter(tag=OuterRef("pk")).values("tag").annotate(n=Count("*")).values("n")
    tags.update(item_count=Coalesce(Subquery(uses), 0))


def mark_untagged(items: ItemQuerySet) -> None:
    is_tagged = Exists(ItemTag.objects.filter(item=OuterRef("pk"), tag__blocked=False))
    items.filter(is_tagged, is_untagged=True).update(is_untagged=False)
    items.filter(~is_tagged, is_untagged=False).update(is_untagged=True)


def recount_items(collection: Collection) -> None:
    collection.item_count = collection.items.count()
    collection.save(update_fields=["item_count"])
