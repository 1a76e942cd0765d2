"""Renaming, merging, blocking and deleting tags. Suggestions follow at once, with no retraining."""

from collections.abc import Iterator, Sequence
from pkgutil import resolve_name
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef

from catalog.changes import Edit, Use, change_tags, uses_of
from catalog.counts import mark_untagged
from catalog.lookups import tag_pks
from catalog.models import Batch, Collection, How, Item, Standing, Tag
from catalog.names import checked_name, key_of
from catalog.tree import close_gap
from core.errors import Missing, Refusal

ITEMS_AT_ONCE = 4000


def valid_name(name: str) -> str:
    try:
        return checked_name(name)
    except ValueError as error:
        raise Refusal(f"{str(error).capitalize()}.") from error


@transaction.atomic
def get_or_create(collection: Collection, name: str) -> Tag:
    name = valid_name(name)
    return collection.tags.get(pk=tag_pks(collection, [name])[name])


def check_rename(tag: Tag, name: str) -> None:
    if key_of(valid_name(name)) == tag.key:
        return
    holder = tag.collection.tags.find(name)
    if holder is None and tag not in tag.collection.tags.meanings_of(name):
        tag.collection.tags.refuse_if_ambiguous(name)
    if holder not in (None, tag):
        raise Refusal(f"That name belongs to the tag “{holder}”. Merge the two instead.")


@transaction.atomic
def rename(tag: Tag, name: str) -> None:
    lock_separate(tag)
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
    lock_separate(tag)
    tag.blocked = blocked
    is_closed = Collection.objects.filter(pk=tag.collection_id, is_closed=True).exists()
    if not blocked and (tag.standing == Standing.OUTSIDE or (is_closed and not tag.standing)):
        tag.standing = Standing.TERM
    tag.save(update_fields=["blocked", "standing"])
    mark_untagged(Item.objects.filter(user_tags__tag=tag))
    tag.collection.revise()


@transaction.atomic
def merge(source: Tag, target: Tag, by: str = "") -> None:
    if source.collection_id != target.collection_id:
        raise Refusal("Only tags of the same collection can be merged.")
    _lock(source, target)
    if source == target or source.merged_into_id or target.merged_into_id:
        raise Refusal(f"“{source}” and “{target}” are not two separate tags.")
    aliases = list(source.aliases.order_by("key").values_list("name", flat=True))
    details = {"tag": source.name, "into": target.name, "blocked": source.blocked, "aliases": aliases}
    batch = Batch(collection=target.collection, how=How.MERGE, by=by, details=details)
    for items in _carriers(source):
        uses = uses_of(items)
        moved = [_joined(item, target, uses[item, source.pk], uses.get((item, target.pk))) for item in items]
        change_tags(batch, [*(Edit(item, source.pk, remove=True) for item in items), *moved])
    for follower in settings.MERGE_FOLLOWERS:
        resolve_name(follower)(source, target)
    source.aliases.update(merged_into=target)
    source.merged_into, source.blocked = target, False
    source.save(update_fields=["merged_into", "blocked"])
    target.collection.revise()


def _joined(item: int, target: Tag, moving: Use, there: Use | None) -> Edit:
    """Counts add up, but a machine's guess adds nothing to what people applied."""
    both = [moving, there] if there else [moving]
    times = sum(use.times for use in both if use.confirmed)
    named = {tagger for use in both for tagger in use.taggers}
    unnamed = max(0, times - len(named))
    return Edit(item, target.pk, taggers=moving.taggers, unnamed=unnamed, confirmed=moving.confirmed)


def move_rows(model: Any, source: Tag, target: Tag, unique_with: Sequence[str]) -> None:
    """Points rows at the target. Where it already has such a row, its own is kept."""
    twins = model.objects.filter(tag=target, **{field: OuterRef(field) for field in unique_with})
    model.objects.filter(Exists(twins), tag=source).delete()
    model.objects.filter(tag=source).update(tag=target)


@transaction.atomic
def delete(tag: Tag, by: str = "") -> None:
    lock_separate(tag)
    batch = tag.collection.batches.create(how=How.TAG_DELETION, by=by, details={"tag": tag.name})
    for items in _carriers(tag):
        change_tags(batch, [Edit(item, tag.pk, remove=True) for item in items])
    close_gap(tag)
    tag.collection.revise()
    tag.delete()


def _carriers(tag: Tag) -> Iterator[list[int]]:
    items = sorted(tag.uses.values_list("item", flat=True))
    for start in range(0, len(items), ITEMS_AT_ONCE):
        yield items[start : start + ITEMS_AT_ONCE]


def _lock(*tags: Tag) -> None:
    """Takes their collection's lock, and reads them as they are now."""
    tags[0].collection.lock()
    for tag in tags:
        try:
            tag.refresh_from_db(fields=["name", "key", "blocked", "merged_into", "item_count", "standing"])
        except Tag.DoesNotExist as error:
            raise Missing(f"The tag “{tag}” has been deleted.") from error


def lock_separate(tag: Tag) -> None:
    _lock(tag)
    if tag.merged_into_id:
        raise Refusal(f"“{tag}” has been merged into “{tag.merged_into}”.")
