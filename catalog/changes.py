"""The one function that changes items' tags.

It holds the collection's lock, so the changes to a collection happen one after another: the counts are
exact, nothing deadlocks, and the records are committed in the order of their primary keys.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from types import MappingProxyType
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import BigIntegerField
from django.db.models.functions import Coalesce
from django.utils import timezone

from catalog.counts import mark_untagged
from catalog.models import Action, Application, Batch, Change, How, Item, ItemTag, Tag
from core import bulk
from core.bulk import Row, among, where_in
from core.errors import Missing

Pair = tuple[int, int]  # an item and a tag, by primary key
Taggers = Mapping[str, datetime | None]  # who applied a tag, and when
NOBODY: Taggers = MappingProxyType({})
HIGHEST_COUNT = 2**31 - 1
# They bring whole records, which may have come from here, so they confirm nothing.
IN_BULK = (How.IMPORT, How.API)
MACHINE = How.MACHINE  # looking it up for each edit would be slow
# They leave off what someone has removed by hand.
DEFERRING = (How.IMPORT, How.MACHINE)


class Edit(NamedTuple):
    """Puts a tag on an item, or takes it off."""

    item: int
    tag: int
    remove: bool = False
    taggers: Taggers = NOBODY  # each counts once, however often they ask
    unnamed: int | None = None  # replaces the number of taggers who are not known by name
    confirmed: bool = True
    score: float | None = None  # of the model that the batch names


class Use(NamedTuple):
    """A tag as it stands on an item."""

    times: int
    confirmed: bool
    taggers: Taggers
    pk: int = 0
    imported_in: int | None = None


PLAIN_USE = Use(1, True, NOBODY)  # nearly all that an import brings


@dataclass(frozen=True)
class Outcome:
    added: list[Pair]
    changed: list[Pair]  # counted again, or confirmed
    removed: list[Pair]
    left_off: list[Pair]  # removed by hand before, and not brought back
    new_taggers: int


@transaction.atomic
def change_tags(batch: Batch, edits: Sequence[Edit]) -> Outcome:
    """Applies some thousands of edits at most, in order. It is safe to repeat.

    The batch says who or what is acting, and is saved once it changes something. It can span many calls.
    An edit of a tag that has been merged applies to the tag that took it over.
    """
    batch.collection.lock()
    items, tags = _items(batch, edits), _tags(batch, edits)
    stored = uses_of(items)
    barred = removed_by_hand(items) if batch.how in DEFERRING else set()
    wanted: dict[Pair, Use | None] = {}
    scores, left_off = {}, {}
    for edit in edits:
        pair = edit.item, tags[edit.tag].pk
        use = wanted[pair] if pair in wanted else stored.get(pair)
        if edit.remove:
            wanted[pair] = None
        elif use is None and pair in barred:
            left_off[pair] = True
        else:
            wanted[pair] = _applied(edit, use, batch.how)
        if edit.score is not None:
            scores[pair] = edit.score

    # One that was taken off and put back is a new use, so it is both removed and added.
    added = {pair: use for pair, use in wanted.items() if use and not use.pk}
    changed = {pair: use for pair, use in wanted.items() if use and use.pk and use != stored[pair]}
    removed = [pair for pair, use in wanted.items() if pair in stored and not (use and use.pk)]
    new_taggers = 0
    if added or changed or removed:
        if batch.pk is None:
            batch.at = timezone.now()  # not when it began to wait for its turn
            batch.save()
        _write_uses(batch, added, changed, removed, stored)
        new_taggers = _write_applications(added | changed, removed, stored)
        _write_counts(added, removed, items, tags)
        _write_history(batch, added, changed, removed, stored, scores, items, tags)
    # An item may have been created as tagged, ahead of its tags.
    doubtful = {edit.item for edit in edits if edit.remove or tags[edit.tag].blocked}
    if doubtful:
        mark_untagged(among(Item.objects.all(), "pk", doubtful))
    return Outcome(list(added), list(changed), removed, list(left_off), new_taggers)


def uses_of(items: Iterable[int]) -> dict[Pair, Use]:
    rows = ItemTag.objects.values_list("item", "tag", "count", "is_confirmed", "pk", "imported_in")
    uses = list(where_in(rows, "item", items))
    taggers: dict[Pair, dict[str, datetime | None]] = {}
    applications = Application.objects.values_list("item", "tag", "tagger", "applied_at")
    for item, tag, tagger, at in where_in(applications, "item", (use[0] for use in uses)):
        taggers.setdefault((item, tag), {})[tagger] = at
    return {
        (item, tag): Use(times, confirmed, taggers.get((item, tag), NOBODY), pk, imported_in)
        for item, tag, times, confirmed, pk, imported_in in uses
    }


def removed_by_hand(items: Iterable[int]) -> set[Pair]:
    """At any time, so the item may carry the tag again."""
    removals = Change.objects.filter(action=Action.REMOVED, batch__how=How.HAND, tag__isnull=False)
    tag_now = Coalesce("tag__merged_into", "tag", output_field=BigIntegerField())
    return set(where_in(removals.values_list("item", tag_now), "item", items))


_ItemNow = tuple[str, bool]  # its id, and whether it is untagged; there are too many for a class


class _TagNow(NamedTuple):
    pk: int
    name: str
    blocked: bool


def _items(batch: Batch, edits: Sequence[Edit]) -> dict[int, _ItemNow]:
    wanted = {edit.item for edit in edits}
    rows = where_in(Item.objects.values_list("pk", "collection", "external_id", "is_untagged"), "pk", wanted)
    found = {pk: (name, bare) for pk, owner, name, bare in rows if owner == batch.collection_id}
    if len(found) < len(wanted):
        raise Missing("The item has been deleted.")
    return found


def _tags(batch: Batch, edits: Sequence[Edit]) -> dict[int, _TagNow]:
    """Under the key that an edit gives, and under its own."""
    wanted = {edit.tag for edit in edits}
    now = (Coalesce(f"merged_into__{name}", name) for name in ("id", "name", "blocked"))
    rows = where_in(Tag.objects.values_list("pk", "collection", *now), "pk", wanted)
    found = {pk: _TagNow(*tag) for pk, owner, *tag in rows if owner == batch.collection_id}
    if len(found) < len(wanted):
        raise Missing("The tag has been deleted.")
    return found | {tag.pk: tag for tag in found.values()}


def _applied(edit: Edit, use: Use | None, how: str) -> Use:
    confirms = edit.confirmed and how != MACHINE
    if use is None:
        if confirms and not edit.taggers and edit.unnamed is None:
            return PLAIN_USE
        times = min(max(1, len(edit.taggers) + (edit.unnamed or 0)), HIGHEST_COUNT)
        return Use(times, confirms, edit.taggers)
    if how in IN_BULK and not edit.taggers and edit.unnamed is None:
        return use
    taggers = use.taggers
    if news := {who: at for who, at in edit.taggers.items() if taggers.get(who) is None}:
        taggers = {**taggers, **news}
    if edit.unnamed is not None:
        times = edit.unnamed + len(taggers)
    elif how in IN_BULK or not use.confirmed:  # the new names are among those who were counted
        times = max(use.times, len(taggers))
    else:
        times = use.times + len(taggers) - len(use.taggers)
    confirmed = use.confirmed or (confirms and (bool(edit.taggers) or how not in IN_BULK))
    return Use(min(max(1, times), HIGHEST_COUNT), confirmed, taggers, use.pk, use.imported_in)


def _write_uses(
    batch: Batch,
    added: dict[Pair, Use],
    changed: dict[Pair, Use],
    removed: list[Pair],
    stored: dict[Pair, Use],
) -> None:
    if removed:
        among(ItemTag.objects.all(), "pk", (stored[pair].pk for pair in removed)).delete()
    new = [
        {"item_id": item, "tag_id": tag, "count": use.times, "is_confirmed": use.confirmed}
        for (item, tag), use in added.items()
    ]
    bulk.insert(ItemTag, new, shared={"imported_in_id": batch.pk if batch.how in IN_BULK else None})
    bulk.update(
        ItemTag, {use.pk: {"count": use.times, "is_confirmed": use.confirmed} for use in changed.values()}
    )


def _write_applications(written: dict[Pair, Use], removed: list[Pair], stored: dict[Pair, Use]) -> int:
    gone = {pair for pair in removed if stored[pair].taggers}
    theirs = where_in(
        Application.objects.values_list("pk", "item", "tag"), "item", (item for item, _ in gone)
    )
    if gone:
        among(
            Application.objects.all(), "pk", (pk for pk, item, tag in theirs if (item, tag) in gone)
        ).delete()
    rows = [
        {"item_id": item, "tag_id": tag, "tagger": tagger, "applied_at": at}
        for (item, tag), use in written.items()
        if use.taggers
        for tagger, at in use.taggers.items()
    ]
    return bulk.upsert(Application.objects.all(), ["item_id", "tag_id", "tagger"], rows).added if rows else 0


def _write_counts(
    added: dict[Pair, Use], removed: list[Pair], items: dict[int, _ItemNow], tags: dict[int, _TagNow]
) -> None:
    gains = Counter(tag for _, tag in added)
    gains.subtract(tag for _, tag in removed)
    bulk.add_to(Tag, "item_count", gains)
    untagged = {pk for pk, (_, is_untagged) in items.items() if is_untagged}
    if tagged := untagged and {item for item, tag in added if item in untagged and not tags[tag].blocked}:
        among(Item.objects.all(), "pk", tagged).update(is_untagged=False)


def _write_history(
    batch: Batch,
    added: dict[Pair, Use],
    changed: dict[Pair, Use],
    removed: list[Pair],
    stored: dict[Pair, Use],
    scores: dict[Pair, float],
    items: dict[int, _ItemNow],
    tags: dict[int, _TagNow],
) -> None:
    now = timezone.now()

    def record(pair: Pair, action: Action) -> Row:
        item, tag = pair
        name, _ = items[item]
        return {
            **{"item_id": item, "item_name": name, "tag_id": tag, "tag_name": tags[tag].name},
            **{"batch_id": batch.pk, "at": now, "action": action.value, "score": scores.get(pair)},
            "before": None if action == Action.ADDED else _as_json(stored[pair]),
        }

    # A use that was imported is its own record, until it goes.
    origins = {pair: origin for pair in removed if (origin := stored[pair].imported_in)}
    times = dict(where_in(Batch.objects.values_list("pk", "at"), "pk", origins.values()))
    rows = [
        record(pair, Action.ADDED) | {"batch_id": origin, "at": times[origin], "score": None}
        for pair, origin in origins.items()
    ]
    rows += [record(pair, Action.REMOVED) for pair in removed]
    if batch.how not in IN_BULK:
        rows += [record(pair, Action.ADDED) for pair in added]
    rows += [
        record(pair, Action.COUNTED if stored[pair].confirmed == use.confirmed else Action.CONFIRMED)
        for pair, use in changed.items()
        if use.imported_in != batch.pk
    ]
    bulk.insert(Change, rows)


def _as_json(use: Use) -> dict[str, Any]:
    taggers = {who: at and at.isoformat().replace("+00:00", "Z") for who, at in use.taggers.items()}
    return {"count": use.times, "confirmed": use.confirmed, "taggers": taggers}
