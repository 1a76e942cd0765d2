"""Star ratings and reviews."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

from django.db.models import Count
from pydantic import Field

from catalog.fields import ItemId, Person, Record, Text
from catalog.lookups import item_pks
from catalog.models import Collection, Item, Review, StarRating
from core.bulk import Counts, upsert, upsert_keys, where_in
from transfer.records.kinds import ITEM_COLUMNS, PERSON_COLUMNS, Kind


class StarRatingRecord(Record):
    item: ItemId
    user: Person
    stars: Annotated[float, Field(ge=0, le=100)]


def write_star_ratings(collection: Collection, records: list[StarRatingRecord]) -> Counts:
    items = item_pks(collection, (record.item for record in records))
    rows = [{"item_id": items[r.item], "user": r.user, "stars": r.stars} for r in records]
    written = upsert_keys(StarRating.objects.all(), ["item_id", "user"], rows)
    _raise_popularity(Counter(item for item, _ in written.added))
    return written.counts


def _raise_popularity(new_ratings: Counter[int]) -> None:
    """It follows the number of ratings, unless the item was given another figure."""
    rated = Item.objects.values_list("pk", "popularity").annotate(Count("star_ratings"))
    rows = [
        {"id": pk, "popularity": ratings}
        for pk, popularity, ratings in where_in(rated, "pk", new_ratings)
        if popularity == ratings - new_ratings[pk]
    ]
    upsert(Item.objects.all(), ["id"], rows)


def export_star_ratings(collection: Collection) -> Iterator[dict[str, Any]]:
    rows = StarRating.objects.filter(item__collection=collection).order_by("item", "pk")
    for item, user, stars in rows.values_list("item__external_id", "user", "stars").iterator():
        yield {"item": item, "user": user, "stars": stars}


class ReviewRecord(Record):
    item: ItemId
    text: Text


def write_reviews(collection: Collection, records: list[ReviewRecord]) -> Counts:
    items = item_pks(collection, (record.item for record in records))
    rows = [{"item_id": items[r.item], "digest": _digest(r.text), "text": r.text} for r in records]
    return upsert(Review.objects.all(), ["item_id", "digest"], rows)


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def export_reviews(collection: Collection) -> Iterator[dict[str, Any]]:
    rows = Review.objects.filter(item__collection=collection).order_by("item", "pk")
    for item, text in rows.values_list("item__external_id", "text").iterator():
        yield {"item": item, "text": text}


STAR_RATINGS = Kind(
    "star_rating",
    "star ratings",
    StarRatingRecord,
    write_star_ratings,
    export_star_ratings,
    columns={"item": ITEM_COLUMNS, "user": PERSON_COLUMNS, "stars": ("rating", "star rating")},
)
REVIEWS = Kind(
    "review",
    "reviews",
    ReviewRecord,
    write_reviews,
    export_reviews,
    columns={
        "item": [name for name in ITEM_COLUMNS if name != "id"],
        "text": ("review", "review text", "txt"),
    },
)
