"""Keeps the stored counts right. Pages read them because counting a million rows is slow."""

from django.db import transaction
from django.db.models import Exists, OuterRef

from catalog.models import Collection, ItemQuerySet, ItemTag
from core.bulk import add_to


def mark_untagged(items: ItemQuerySet) -> None:
    is_tagged = Exists(ItemTag.objects.filter(item=OuterRef("pk"), tag__blocked=False))
    items.filter(is_tagged, is_untagged=True).update(is_untagged=False)
    items.filter(~is_tagged, is_untagged=False).update(is_untagged=True)


def count_items(collection: Collection, gained: int) -> None:
    add_to(Collection, "item_count", {collection.pk: gained})


@transaction.atomic
def recount_items(collection: Collection) -> None:
    collection.lock()
    collection.item_count = collection.items.count()
    collection.save(update_fields=["item_count"])
