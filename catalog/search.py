"""Finding items and tags by what someone has typed."""

from django.db.models import Q

from catalog.models import Collection, ItemQuerySet, Tag, TagQuerySet
from catalog.names import fold

MOST_WORDS = 10
LONGEST_QUERY = 500


def search_items(collection: Collection, text: str = "", tag: Tag | None = None) -> ItemQuerySet:
    """Popular ones first. The text is an id, or words that are all in the title."""
    items = collection.items.all()
    text = text[:LONGEST_QUERY].strip()
    if words := fold(text).split()[:MOST_WORDS]:
        # Apart, each half has an index; and an untitled million is never read.
        titled = items.filter(*(Q(title_key__contains=word) for word in words), title_key__gt="")
        found = titled.values("pk").union(items.filter(external_id=text).values("pk"), all=True)
        items = items.model.objects.filter(pk__in=found)
    if tag:
        items = items.filter(user_tags__tag=tag)
    return items.popular_first()


def search_tags(collection: Collection, text: str = "") -> TagQuerySet:
    """Most used first."""
    return (
        collection.tags.in_use()
        .filter(key__contains=fold(text[:LONGEST_QUERY]))
        .order_by("-item_count", "key")
    )
