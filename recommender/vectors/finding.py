"""Items by meaning: those nearest to some words, or to another item."""

from dataclasses import dataclass

import numpy as np

from catalog.models import Collection, Item
from catalog.search import LONGEST_QUERY
from core.errors import NotReady
from core.progress import Progress
from recommender.models import Space
from recommender.vectors import index, store
from recommender.vectors.texts import TEXT

MOST_FOUND = 300


@dataclass(frozen=True)
class Found:
    item: Item
    similarity: float  # a cosine


def indexed_space(collection: Collection, kind: str = TEXT) -> Space | None:
    """While a new encoder's index is being made, the one before it answers."""
    return next(
        (space for space in collection.spaces.filter(kind=kind).order_by("-chosen") if space.shards), None
    )


def by_meaning(collection: Collection, text: str, count: int, kind: str = TEXT) -> list[Found]:
    space = _ready(collection, kind)
    return _nearest(space, store.kind_named(kind).query(space, text[:LONGEST_QUERY]), count)


def similar_to(item: Item, count: int, kind: str = TEXT) -> list[Found]:
    """None for an item that has no such content."""
    space, reading = _ready(item.collection, kind), store.kind_named(kind)
    contents = list(reading.contents(Item.objects.filter(pk=item.pk)).values())
    if not contents:
        return []
    vectors, is_stored = store.stored(space, [reading.digest(contents[0])])
    if not is_stored[0]:  # it was edited a moment ago
        vectors = reading.encoder(space, 1, Progress())(contents)
    return [found for found in _nearest(space, vectors[0], count + 1) if found.item != item][:count]


def _ready(collection: Collection, kind: str) -> Space:
    if space := indexed_space(collection, kind):
        return space
    raise NotReady(f"The collection is not encoded yet. `tagsite encode {collection.name}` does that.")


def _nearest(space: Space, vector: np.ndarray, count: int) -> list[Found]:
    # With some to spare, as the index may still hold items that have just been deleted.
    nearest = index.nearest(space, vector, count + 20)
    items = Item.objects.defer("title_key", "description_key", "extra").in_bulk(nearest)
    return [Found(items[pk], round(cosine, 4)) for pk, cosine in nearest.items() if pk in items][:count]
