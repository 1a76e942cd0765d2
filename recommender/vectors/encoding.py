"""Runs that encode a collection's items, in slices that workers share, and keep its index up to date."""

from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F

from catalog.models import Collection
from core import storage
from core.errors import NotReady
from core.progress import Progress
from recommender.models import Space
from recommender.vectors import index, store
from runs import queueing
from runs.jobs import Child
from runs.models import Run
from runs.progress import RunProgress

ENCODE, ENCODE_SLICE = "encode", "encode-slice"
SLICE = 1000
FEW = 100  # are encoded where they are needed, sooner than a worker could be asked


def encoding_run(collection: Collection) -> Run:
    return queueing.create(collection, ENCODE)


def slices_to_encode(run: Run, progress: Progress) -> list[Child]:
    """For a job that reads vectors to return first, if there are any. Its children then include these."""
    if run.children.filter(kind=ENCODE_SLICE).exists():
        return []
    return [child for space in _spaces(run.collection, progress) for child in _slices(space)]


def encode_slice(run: Run, progress: Progress) -> dict[str, Any]:
    space = Space.objects.filter(pk=run.spec["space"]).first()
    if space is None:
        raise NotReady("The collection's encoder was changed meanwhile.")
    items = run.collection.items.filter(pk__range=run.spec["items"])
    contents = store.kind_named(space.kind).contents(items).values()
    return {"encoded": store.encode_missing(space, contents, progress)}


def encode(run: Run, progress: RunProgress) -> dict[str, Any] | list[Child]:
    done = progress.done
    spaces = _spaces(run.collection, progress.part(done, done))
    if not spaces:
        raise NotReady(
            f"Nothing was encoded, for lack of {' and '.join(progress.facts['lacks'])}. The log says why."
            if "lacks" in progress.facts
            else "There is nothing to encode: no item has a title or description, or the encoder is “none”."
        )
    if not run.children.exists() and (slices := [child for space in spaces for child in _slices(space)]):
        return slices
    counts = [_update_index(space, progress, done) for space in spaces]
    by_children = sum(result["encoded"] for result in run.children.values_list("result", flat=True))
    return {
        "searchable": max(items for items, _ in counts),
        "encoded": by_children + sum(n for _, n in counts),
    }


def note_change(collection_id: int) -> None:
    """Items have come, or what an encoder reads of them has changed."""
    Space.objects.filter(collection=collection_id).update(changes=F("changes") + 1)


def encode_changed() -> None:
    """The scheduler's chore. Only a collection that has been encoded before is kept up to date."""
    busy = Run.objects.active().filter(kind=ENCODE).values("collection")
    behind = Space.objects.filter(changes__gt=F("changes_seen")).exclude(collection__in=busy)
    for collection in Collection.objects.filter(pk__in=behind.values("collection")):
        with transaction.atomic():  # A run that fails is not repeated until the next change.
            collection.spaces.update(changes_seen=F("changes"))
            queueing.send(encoding_run(collection))


def _spaces(collection: Collection, progress: Progress) -> list[Space]:
    found = (store.kind_named(name).space(collection, progress) for name in settings.VECTOR_KINDS)
    return [space for space in found if space]


def _slices(space: Space) -> list[Child]:
    pks = [pk for block in index.blocks(space) for pk in _lacking_items(space, block)]
    if len(pks) <= FEW:
        return []
    parts = [pks[start : start + SLICE] for start in range(0, len(pks), SLICE)]
    return [
        Child(ENCODE_SLICE, f"{n} of {len(parts)}", {"space": space.pk, "items": [part[0], part[-1]]}, "gpu")
        for n, part in enumerate(parts, 1)
    ]


def _lacking_items(space: Space, block: index.Block) -> list[int]:
    lacking = set() if block.fingerprint in space.shards else store.lacking(space, block.digests)
    return [pk for pk, digest in zip(block.pks.tolist(), block.digests, strict=True) if digest in lacking]


def _update_index(space: Space, progress: RunProgress, done: float) -> tuple[int, int]:
    """Returns how many items it holds, and how many contents had to be encoded."""
    space.refresh_from_db()
    kind, present = store.kind_named(space.kind), set(storage.files_in(index.folder_of(space)))
    shards, items, encoded = {}, 0, 0
    for block in index.blocks(space):
        progress.step(done + (1 - done) * items / max(space.collection.item_count, 1), "Indexing")
        name = space.shards.get(block.fingerprint)
        if name not in present:
            if pks := _lacking_items(space, block):
                contents = kind.contents(space.collection.items.filter(pk__range=(pks[0], pks[-1])))
                encoded += store.encode_missing(space, contents.values(), progress.part(done, done))
            name = index.write_shard(space, block)
        shards[block.fingerprint] = name
        items += len(block.pks)
    with progress.while_ours():
        Space.objects.filter(pk=space.pk).update(shards=shards, changes_seen=space.changes)
    # Those just replaced stay until next time, for searches that are under way.
    for name in present - {*shards.values(), *space.shards.values()}:
        default_storage.delete(name)
    return items, encoded
