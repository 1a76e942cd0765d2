"""Finding items and tags by what someone has typed."""

from functools import reduce
from operator import and_, or_
from typing import Any

import numpy as np
from django.db.models import (
    BigIntegerField,
    Case,
    Count,
    Exists,
    F,
    Max,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    When,
)
from django.db.models.functions import Coalesce
from django.db.models.lookups import IsNull

from catalog import text_index
from catalog.models import (
    Application,
    Autotag,
    Collection,
    Item,
    ItemQuerySet,
    ItemTag,
    Tag,
    TagQuerySet,
    Wording,
)
from catalog.names import fold
from catalog.tree import with_narrower
from catalog.words import as_beginning, terms_of, text_key
from core.bulk import among
from core.memory import MemoryCache

LONGEST_QUERY = 500
# Words that this many of the first items have are too common for an index: reading on fills a page sooner.
FIRST_ITEMS, MANY = 2500, 32
SAMPLE = 500  # items that tell which of the words is the rarest

_tag_keys = MemoryCache[list[tuple[str, int]]](64, lambda keys: sum(len(key) + 150 for key, _ in keys))


class _Term:
    """A word of a query. It may be any part of a title, or begin a word of a description or a tag."""

    def __init__(self, text: str, tag_keys: list[tuple[str, int]], only_title: bool = False) -> None:
        self.text, beginning = text, as_beginning(text)
        self.in_text = Q(title_key__contains=text)
        if not only_title:
            self.in_text |= Q(description_key__contains=beginning)
        # Tags are not copied into an item's key, so nothing is rewritten when they change.
        self.tags = sorted({pk for key, pk in tag_keys if beginning in key})
        # Spelt so that either database reads the item's few tags, and never all the uses of these.
        own = ItemTag.objects.alias(number=F("tag") + 0).filter(item=OuterRef("pk"), number__in=self.tags)
        self.in_tags = Q(IsNull(Subquery(own.values("tag")[:1]), False)) if self.tags else Q(pk__in=[])
        self.anywhere = self.in_text | self.in_tags


def search_items(
    collection: Collection, text: str = "", tag: Tag | None = None, narrower: bool = False
) -> ItemQuerySet:
    """The text is an id, or words that are each in the title, the description or a tag.

    With `narrower`, a tag below `tag` in the vocabulary will do as well.
    """
    items = collection.items.all()
    if text := text[:LONGEST_QUERY].strip():
        tag_keys = _keys_of_tags(collection)
        terms = [_Term(term, tag_keys) for term in terms_of(text)]
        items = _found(collection, text, terms, Q(external_id=text))
    if tag and narrower:
        uses = among(ItemTag.objects.filter(tag__blocked=False), "tag", with_narrower(tag.pk))
        return items.filter(pk__in=uses.values("item")).popular_first()
    return (items.filter(user_tags__tag=tag) if tag else items).popular_first()


def search_titles(collection: Collection, text: str) -> ItemQuerySet:
    """By nothing but what stands for an item in a list: its title, or its id where it has none."""
    if not (text := text[:LONGEST_QUERY].strip()):
        return collection.items.popular_first()
    terms = [_Term(term, [], only_title=True) for term in terms_of(text)]
    return _found(collection, text, terms, Q(external_id=text, title="")).popular_first()


def matching(items: ItemQuerySet, text: str) -> ItemQuerySet:
    """`search_items`, among the items of any collections."""
    if not text.strip():
        return items
    collections = Collection.objects.filter(Exists(items.filter(collection=OuterRef("pk"))))
    found = (Q(pk__in=search_items(one, text).order_by().values("pk")) for one in collections)
    return items.filter(reduce(or_, found, Q(pk__in=[])))


def _found(collection: Collection, text: str, terms: list[_Term], by_id: Q) -> ItemQuerySet:
    """Whichever way it goes, the items are the same. The databases cannot tell which is the quicker."""
    items = collection.items.all()
    if not terms:  # only punctuation
        return items.filter(by_id | Q(title__contains=text))
    is_wanted = by_id | reduce(and_, (term.anywhere for term in terms))
    if collection.item_count <= FIRST_ITEMS:
        return items.filter(is_wanted)
    if len(_first(items, FIRST_ITEMS).filter(is_wanted).values_list("pk")[:MANY]) == MANY:
        return items.filter(is_wanted)
    rare = _rarest(items, terms)
    proposed = Item.objects.filter(text_index.proposing(collection, [term.text for term in rare]))
    tagged = ItemTag.objects.filter(tag__in={pk for term in rare for pk in term.tags}).values("item")
    candidates = proposed.values("pk").union(tagged, items.filter(by_id).values("pk"), all=True)
    # Without the sum, they would read the collection's own index from end to end.
    ours = Item.objects.alias(owner=F("collection") + 0).filter(owner=collection.pk)
    return ours.filter(is_wanted, pk__in=candidates)


def _first(items: ItemQuerySet, count: int) -> ItemQuerySet:
    return Item.objects.filter(pk__in=items.popular_first().values("pk")[:count])


def _rarest(items: ItemQuerySet, terms: list[_Term]) -> list[_Term]:
    """Those to look up. Each one more narrows the items found by text, but adds those that carry its tags."""
    if len(terms) == 1:
        return terms
    tests: list[Any] = [test for term in terms for test in (term.in_text, term.in_tags)]
    rows = _first(items, SAMPLE).values_list(*(Case(When(test, then=1), default=0) for test in tests))
    in_text, in_tags = np.array(list(rows)).reshape(-1, len(terms), 2).sum(axis=0).T
    counts = in_text + in_tags
    rarest = min(range(len(terms)), key=lambda n: (counts[n], -len(terms[n].text)))
    return [term for n, term in enumerate(terms) if n == rarest or in_tags[n] < (counts[rarest] - 1) / 2]


def _keys_of_tags(collection: Collection) -> list[tuple[str, int]]:
    """Of every name, former ones and synonyms too, with the tag that it stands for now."""
    shown = collection.tags.filter(blocked=False).exclude(merged_into__blocked=True)
    newest = collection.tags.aggregate(Max("pk"), Count("pk"))

    def read() -> list[tuple[str, int]]:
        names = shown.values_list("name", "pk", "merged_into")
        others = shown.filter(wordings__key__gt="").values_list("wordings__text", "pk", "merged_into")
        return [(text_key(name), target or pk) for name, pk, target in names.union(others)]

    return _tag_keys.get_or_make((collection.pk, collection.revision, *newest.values()), read)


def untagged(items: ItemQuerySet, or_tagged_by: str = "") -> ItemQuerySet:
    bare = Q(is_untagged=True)
    theirs = Exists(Application.objects.filter(item=OuterRef("pk"), tagger=or_tagged_by))
    return items.filter(bare | theirs if or_tagged_by else bare)


def search_tags(collection: Collection, text: str = "") -> TagQuerySet:
    """By part of a name, a label or a synonym. Most used first."""
    tags = collection.tags.in_use().order_by("-item_count", "key")
    if not (part := fold(text[:LONGEST_QUERY])):
        return tags
    wordings = Wording.objects.filter(tag__collection=collection, key__contains=part)
    owners = wordings.values_list(Coalesce("tag__merged_into", "tag", output_field=BigIntegerField()))
    return tags.filter(Q(key__contains=part) | Q(pk__in=owners))


def search_autotags(collection: Collection, text: str) -> QuerySet[Autotag]:
    return collection.autotags.filter(key__startswith=fold(text[:LONGEST_QUERY])).order_by("key")
