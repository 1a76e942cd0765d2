"""Renaming, merging, blocking and deleting tags. Suggestions follow at once, with no retraining."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Subquery

from catalog.counts import mark_untagged, recount_tags
from catalog.models import Application, Collection, Item, ItemTag, Tag
from catalog.names import checked_name, key_of
from core.errors import Refusal


def valid_name(name: str) -> str:
    try:
        return checked_name(name)
    except ValueError as error:
        raise Refusal(f"{str(error).capitalize()}.") from error


def get_or_create(collection: Collection, name: str) -> Tag:
    name = valid_name(name)
    tag, _ = collection.tags.get_or_create(key=key_of(name), defaults={"name": name})
    return tag.merged_into or tag


def check_rename(tag: Tag, name: str) -> None:
    holder = tag.collection.tags.find(valid_name(name))
    if holder not in (None, tag):
        raise Refusal(f"That name belongs to the tag “{holder}”. Merge the two instead.")


@transaction.atomic
def rename(tag: Tag, name: str) -> None:
    check_rename(tag, name)
    old_name = tag.name
    tag.aliases.filter(key=key_of(name)).update(key=f" {tag.pk}")  # no real key starts with a space
    tag.name = name
    tag.save(update_fields=["name", "key"])
    if key_of(old_name) != tag.key:
        # The old name becomes an alias, so importing the same file again does not bring it back.
        # An alias that gave up its name takes this one: trained models may know it by its id.
        tag.aliases.update_or_create(
            key=f" {tag.pk}",
            defaults={"collection": tag.collection, "name": old_name, "key": key_of(old_name)},
        )
    tag.collection.revise()


@transaction.atomic
def set_blocked(tag: Tag, blocked: bool) -> None:
    tag.blocked = blocked
    tag.save(update_fields=["blocked"])
    mark_untagged(Item.objects.filter(user_tags__tag=tag))
    tag.collection.revise()


@transaction.atomic
def merge(source: Tag, target: Tag) -> None:
    if source.collection_id != target.collection_id:
        raise Refusal("Only tags of the same collection can be merged.")
    target.collection.revise()  # first, so that two merges at once take turns
    source.refresh_from_db()
    target.refresh_from_db()
    if source == target or source.merged_into_id or target.merged_into_id:
        raise Refusal(f"“{source}” and “{target}” are not two separate tags.")
    on_source = ItemTag.objects.filter(tag=source, item=OuterRef("item"))
    target.uses.filter(Exists(on_source)).update(count=F("count") + Subquery(on_source.values("count")))
    move_rows(ItemTag, source, target, unique_with=["item"])
    move_rows(Application, source, target, unique_with=["item", "tagger"])
    for follower in settings.MERGE_FOLLOWERS:
        resolve_name(follower)(source, target)
    source.aliases.update(merged_into=target)
    if source.blocked != target.blocked:
        mark_untagged(Item.objects.filter(user_tags__tag=target))
    source.merged_into, source.blocked = target, False
    source.save(update_fields=["merged_into", "blocked"])
    recount_tags(Tag.objects.filter(pk__in=[source.pk, target.pk]))


def move_rows(model: Any, source: Tag, target: Tag, unique_with: Sequence[str]) -> None:
    """Points rows at the target. Where it already has such a row, its own is kept."""
    twins = model.objects.filter(tag=target, **{field: OuterRef(field) for field in unique_with})
    model.objects.filter(Exists(twins), tag=source).delete()
    model.objects.filter(tag=source).update(tag=target)


@transaction.atomic
def delete(tag: Tag) -> None:
    set_blocked(tag, True)  # which finds the items that have no other tag
    tag.delete()
