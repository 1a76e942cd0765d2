"""Keeps the stored counts right. Pages read them because counting a million rows is slow."""

from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce

from catalog.models import Collection, ItemTag, TagQuerySet


def recount_tags(tags: TagQuerySet) -> None:
    uses = ItemTag.objects.filter(tag=OuterRef("pk")).values("tag").annotate(n=Count("*")).values("n")
    tags.update(item_count=Coalesce(Subquery(uses), 0))


def recount_items(collection: Collection) -> None:
    collection.item_count = collection.items.count()
    collection.save(update_fields=["item_count"])
