"""A person or a program changing one item."""

from django.db import transaction
from django.db.models import F

from catalog import tags
from catalog.counts import mark_untagged, recount_items, recount_tags
from catalog.models import Item, Tag
from core.errors import Refusal


@transaction.atomic
def add_tag(item: Item, name: str, tagger: str) -> Tag:
    """Each tagger counts once, however often they ask."""
    tag = tags.get_or_create(item.collection, name)
    if tag.blocked:
        raise Refusal(f"The tag “{tag}” is blocked.")
    _, new_tagger = item.applications.get_or_create(tag=tag, tagger=tagger)
    use, new_use = item.user_tags.get_or_create(tag=tag)
    if new_use:
        Item.objects.filter(pk=item.pk).update(is_untagged=False)
        recount_tags(Tag.objects.filter(pk=tag.pk))
    elif new_tagger:
        item.user_tags.filter(pk=use.pk).update(count=F("count") + 1)
    return tag


@transaction.atomic
def remove_tag(item: Item, tag: Tag) -> None:
    row = Item.objects.filter(pk=item.pk)
    row.select_for_update(no_key=True).first()  # two who remove its last two tags take turns
    item.user_tags.filter(tag=tag).delete()
    mark_untagged(row)
    item.applications.filter(tag=tag).delete()
    recount_tags(Tag.objects.filter(pk=tag.pk))


@transaction.atomic
def delete_item(item: Item) -> None:
    its_tags = list(item.user_tags.values_list("tag", flat=True))
    item.delete()
    recount_tags(Tag.objects.filter(pk__in=its_tags))
    recount_items(item.collection)
