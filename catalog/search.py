"""Finding items and tags by what someone has typed."""

import time
from collections import defaultdict
from functools import reduce
from itertools import chain
from operator import and_, or_

import numpy as np
from django.db.models import BigIntegerField, Case, Exists, F, Max, Min, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce, Left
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
from core.bulk import among, where_in
from core.memory import MemoryCache

LONGEST_QUERY = 500
FEW_ITEMS = 3000  # are quicker to read than to look up; of more, twice as many are a sample
A_PAGE = 30
SAMPLED_CHARACTERS = 1000

TagKeys = list[tuple[str, int]]
Sample = list[tuple[str, str, tuple[int, ...]]]  # the two keys and the tags of each item

_tag_keys = MemoryCache[tuple[int, TagKeys]](64, lambda known: 200 * len(known[1]))
_samples = MemoryCache[list[Sample]](64, lambda both: sum(len(a + b) + 400 for a, b, _ in chain(*both)))


class _Term:
    """A word of a query. It may be any part of a title, or begin a word of a description or a tag."""

    def __init__(self, text: str, tag_keys: TagKeys, only_title: bool = False) -> None:
        self.text, self.beginning, self.only_title = text, as_beginning(text), only_title
        # Tags are not copied into an item's key, so nothing is rewritten when they change.
        self.tags = {pk for key, pk in tag_keys if self.beginning in key}

    def condition(self) -> Q:
        is_there = Q(title_key__contains=self.text)
        if not self.only_title:
            is_there |= Q(description_key__contains=self.beginning)
        if self.tags:
            # Spelt so that either database reads the item's few tags, and never all the uses of these.
            own = ItemTag.objects.alias(number=F("tag") + 0).filter(item=OuterRef("pk"), number__in=self.tags)
            is_there |= Q(IsNull(Subquery(own.values("tag")[:1]), False))
        return is_there

    def in_sample(self, sample: Sample) -> np.ndarray:
        """Which items have it in their text, and which in a tag."""
        part, beginning = self.text, "\0" if self.only_title else self.beginning
        in_text = [part in title or beginning in text for title, text, _ in sample]
        return np.array([in_text, [not self.tags.isdisjoint(tags) for _, _, tags in sample]], dtype=bool)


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
    is_wanted = by_id | reduce(and_, (term.condition() for term in terms))
    if collection.item_count <= FEW_ITEMS or not (rare := _worth_looking_up(collection, terms)):
        # Postgres takes any words to be rare, and would read every item. Of a CASE it expects half.
        return items.filter(Case(When(is_wanted, then=True), default=False))
    proposed = Item.objects.filter(text_index.proposing(collection, [term.text for term in rare]))
    tagged = ItemTag.objects.filter(tag__in={pk for term in rare for pk in term.tags}).values("item")
    candidates = proposed.values("pk").union(tagged, items.filter(by_id).values("pk"), all=True)
    # Without the sum, they would read the collection's own index from end to end.
    ours = Item.objects.alias(owner=F("collection") + 0).filter(owner=collection.pk)
    return ours.filter(is_wanted, pk__in=candidates)


def _worth_looking_up(collection: Collection, terms: list[_Term]) -> list[_Term]:
    """None if matches are so common that reading the items in order fills a page sooner."""
    first, spread = ([term.in_sample(sample) for term in terms] for sample in _samples_of(collection))
    by_tags, by_any = (np.array([has[rows].any(axis=0).mean() for has in spread]) for rows in ([1], [0, 1]))
    is_letter = [len(term.text) == 1 and term.text.isascii() for term in terms]  # a part of too many words
    rarest = min(range(len(terms)), key=lambda n: (is_letter[n], by_any[n], -len(terms[n].text)))
    to_check = (1 if is_letter[rarest] else by_any[rarest]) * collection.item_count
    matches = min(np.any(has, axis=1).all(axis=0).mean() for has in (first, spread))
    if matches * to_check > A_PAGE and matches * FEW_ITEMS > 2:
        return []
    # Each term more narrows the items found by their text, but adds those that carry its tags.
    most_added = by_any[rarest] / 2 - 1 / FEW_ITEMS
    return [term for n, term in enumerate(terms) if n == rarest or by_tags[n] < most_added]


def _samples_of(collection: Collection) -> list[Sample]:
    """The first items, and some from all over. Being out of date only makes a search slower."""
    items = collection.items.all()

    def read() -> list[Sample]:
        first = list(items.popular_first().values_list("pk", flat=True)[:FEW_ITEMS])
        ends = items.aggregate(low=Min("pk", default=0), high=Max("pk", default=0))
        spread = np.linspace(ends["low"], ends["high"], FEW_ITEMS).astype(int).tolist()
        return [_sampled(collection, pks) for pks in (first, spread)]

    key = collection.pk, collection.item_count.bit_length(), time.time() // 3600
    return _samples.get_or_make(key, read)


def _sampled(collection: Collection, pks: list[int]) -> Sample:
    keys = (Left(name, SAMPLED_CHARACTERS) for name in ("title_key", "description_key"))
    tags = defaultdict(list)
    for item, tag in where_in(ItemTag.objects.values_list("item", "tag"), "item", pks):
        tags[item].append(tag)
    rows = where_in(Item.objects.values_list("pk", "collection", *keys), "pk", pks)
    ours = [(title, text, tuple(tags[pk])) for pk, owner, title, text in rows if owner == collection.pk]
    return ours or [("", "", ())]


def _keys_of_tags(collection: Collection) -> TagKeys:
    """Of every name, former ones and synonyms too, with the tag that it stands for now.

    Only new tags are read, since any other change to one revises the collection.
    """
    cache_key = collection.pk, collection.revision
    last, keys = _tag_keys.get(cache_key) or (0, [])
    shown = collection.tags.filter(pk__gt=last, blocked=False).exclude(merged_into__blocked=True)
    if new := list(shown.values_list("name", "pk", "merged_into")):
        last = max(pk for _, pk, _ in new)
        others = shown.filter(wordings__key__gt="").values_list("wordings__text", "pk", "merged_into")
        keys = keys + [(text_key(name), target or pk) for name, pk, target in chain(new, others)]
        _tag_keys.put(cache_key, (last, keys))
    return keys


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
