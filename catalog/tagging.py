"""A person or a program changing one item."""

from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from catalog import tags
from catalog.changes import Edit, change_tags
from catalog.counts import count_items
from catalog.models import Batch, How, Item, Relation, Standing, Tag, one_of
from core.errors import Missing, Refusal


@transaction.atomic
def add_tags(item: Item, names: Iterable[str], batch: Batch, score: float | None = None) -> list[Tag]:
    """The batch's `by` is their tagger. Each tagger counts once, however often they ask."""
    item.collection.lock()
    found = [tags.get_or_create(item.collection, name) for name in names]
    for tag in found:
        _check_usable(tag)
    taggers = {batch.by: timezone.now()}
    change_tags(batch, [Edit(item.pk, tag.pk, taggers=taggers, score=score) for tag in found])
    return found


def _check_usable(tag: Tag) -> None:
    """One that is outside a closed vocabulary is taken, and shows once someone has mapped or added it."""
    if tag.standing in (Standing.FREE, Standing.OUTSIDE):
        tag.collection.tags.refuse_if_ambiguous(tag.name)
    if tag.blocked and tag.standing != Standing.OUTSIDE:
        raise Refusal(f"The tag “{tag}” is blocked.")
    if tag.standing == Standing.DEPRECATED:
        heirs = Tag.objects.filter(backlinks__tag=tag, backlinks__relation=Relation.SUCCESSOR).order_by("key")
        raise Refusal(f"The term “{tag}” is deprecated." + (f" Use {one_of(heirs)}." if heirs else ""))


def add_tag(item: Item, name: str, tagger: str) -> Tag:
    return add_tags(item, [name], Batch(collection=item.collection, how=How.HAND, by=tagger))[0]


def remove_tag(item: Item, tag: Tag, by: str = "") -> None:
    change_tags(Batch(collection=item.collection, how=How.HAND, by=by), [Edit(item.pk, tag.pk, remove=True)])


@transaction.atomic
def delete_item(item: Item, by: str = "") -> None:
    item.collection.lock()
    if not Item.objects.filter(pk=item.pk).exists():
        raise Missing("The item has been deleted.")
    # Saved even if the item has no tags: its going is a change too.
    batch = item.collection.batches.create(how=How.ITEM_DELETION, by=by, details={"item": item.external_id})
    change_tags(
        batch, [Edit(item.pk, tag, remove=True) for tag in item.user_tags.values_list("tag", flat=True)]
    )
    item.delete()
    count_items(item.collection, -1)
