"""A collection that is closed to its vocabulary, and the tags that are outside it.

Such a tag is stored on its items like any other, but is blocked, so that mapping or adding it loses nothing.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from django.db import transaction
from django.db.models import Q

from catalog import tags
from catalog.counts import mark_untagged
from catalog.models import Collection, Item, Link, Relation, Standing, Tag, TagQuerySet, one_of
from core.bulk import among
from core.errors import Refusal, listed


def has_terms(collection: Collection) -> bool:
    return collection.tags.filter(standing=Standing.TERM).exists()


def loose_tags(collection: Collection) -> TagQuerySet:
    """Those that are not of the vocabulary, and that nobody has blocked."""
    free = Q(standing=Standing.FREE, blocked=False)
    return collection.tags.filter(free | Q(standing=Standing.OUTSIDE), merged_into=None)


def unsettled(collection: Collection) -> TagQuerySet:
    """What someone has to map or add, most used first. Without a vocabulary there is nothing."""
    if not (collection.is_closed or has_terms(collection)):
        return collection.tags.none()
    retired = collection.tags.in_use().filter(standing=Standing.DEPRECATED, item_count__gt=0)
    return (loose_tags(collection) | retired).order_by("-item_count", "key")


def candidates(collection: Collection, waiting: Sequence[Tag]) -> dict[int, list[Tag]]:
    """For each tag, the terms that share it as a label, or its successors."""
    meanings = collection.tags.meanings(tag.key for tag in waiting)
    pks = defaultdict(
        list, {t.pk: meanings.get(t.key, []) for t in waiting if t.standing != Standing.DEPRECATED}
    )
    for tag, heir in Link.objects.filter(tag__in=waiting, relation=Relation.SUCCESSOR).values_list(
        "tag", "other"
    ):
        pks[tag].append(heir)
    terms = {term.pk: term for term in among(collection.tags.in_use(), "pk", chain(*pks.values()))}
    return {tag.pk: [terms[pk] for pk in pks[tag.pk] if pk in terms and pk != tag.pk] for tag in waiting}


def outside_notes(collection: Collection, most: int = 20) -> list[str]:
    """For whoever has just imported."""
    collection.refresh_from_db(fields=["is_closed"])
    waiting = unsettled(collection)
    if not (count := waiting.count()):
        return []
    state = "hidden until someone maps or adds them" if collection.is_closed else "kept as they are"
    notes = [f"Tags that are not current terms of the vocabulary: {count:,}. They are {state}."]
    first = list(waiting[:2000])
    choices = candidates(collection, first)
    unclear = [tag for tag in first if choices[tag.pk]][:most]
    notes += [f"“{tag}” could be {one_of(choices[tag.pk])}." for tag in unclear]
    if others := [tag.name for tag in first if not choices[tag.pk]]:
        notes.append(f"Not found: {listed(others)}.")
    return notes


@transaction.atomic
def close(collection: Collection) -> None:
    """Where there is no vocabulary yet, the tags in use become it."""
    collection.lock()
    if has_terms(collection):
        _restate(collection, loose_tags(collection), Standing.OUTSIDE)
    else:
        add_all(collection)
    _set_closed(collection, True)


@transaction.atomic
def reopen(collection: Collection) -> None:
    collection.lock()
    _restate(collection, loose_tags(collection), Standing.FREE)
    _set_closed(collection, False)


@transaction.atomic
def add_all(collection: Collection) -> None:
    collection.lock()
    _restate(collection, loose_tags(collection), Standing.TERM)


@transaction.atomic
def dismiss(tag: Tag) -> None:
    """It stays blocked, and leaves the list."""
    tags.set_blocked(tag, True)
    Tag.objects.filter(pk=tag.pk, standing=Standing.OUTSIDE).update(standing=Standing.FREE)


@transaction.atomic
def map_to(tag: Tag, term: Tag, by: str) -> None:
    tags.lock_separate(term)
    if term.blocked or term.standing != Standing.TERM:
        raise Refusal(f"“{term}” is not a current term of the vocabulary.")
    tags.merge(tag, term, by)


def _restate(collection: Collection, some: TagQuerySet, standing: Standing) -> None:
    blocked = standing == Standing.OUTSIDE
    turning = list(some.exclude(blocked=blocked).values_list("pk", flat=True))
    some.update(standing=standing, blocked=blocked)
    mark_untagged(among(Item.objects.all(), "user_tags__tag", turning))
    collection.revise()


def _set_closed(collection: Collection, closed: bool) -> None:
    collection.is_closed = closed
    collection.save(update_fields=["is_closed"])
