"""Finding items and tags by what someone has typed."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from catalog.models import Application, Autotag, Collection, Item, ItemQuerySet, Tag, TagQuerySet
from catalog.names import fold, search_form

MOST_WORDS = 10
LONGEST_QUERY = 500


def matching(items: ItemQuerySet, text: str) -> ItemQuerySet:
    """The text is an id, or words that are all in the title."""
    text = text[:LONGEST_QUERY].strip()
    words = search_form(text).split()[:MOST_WORDS]
    if not words:
        return items
    # Apart, each half has an index; and an untitled million is never read.
    ids = items.order_by().values("pk")
    titled = ids.filter(*(Q(title_key__contains=word) for word in words), title_key__gt="")
    return Item.objects.filter(pk__in=titled.union(ids.filter(external_id=text), all=True))


def search_items(collection: Collection, text: str = "", tag: Tag | None = None) -> ItemQuerySet:
    items = matching(collection.items.all(), text)
    return (items.filter(user_tags__tag=tag) if tag else items).popular_first()


def untagged(items: ItemQuerySet, or_tagged_by: str = "") -> ItemQuerySet:
    bare = Q(is_untagged=True)
    theirs = Exists(Application.objects.filter(item=OuterRef("pk"), tagger=or_tagged_by))
    return items.filter(bare | theirs if or_tagged_by else bare)


def search_tags(collection: Collection, text: str = "") -> TagQuerySet:
    """Most used first."""
    return (
        collection.tags.in_use()
        .filter(key__contains=fold(text[:LONGEST_QUERY]))
        .order_by("-item_count", "key")
    )


def search_autotags(collection: Collection, text: str) -> QuerySet[Autotag]:
    return collection.autotags.filter(key__startswith=fold(text[:LONGEST_QUERY])).order_by("key")
