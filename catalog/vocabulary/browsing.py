"""The tree, a level at a time."""

from typing import Any

from django.db.models import Exists, OuterRef, Q

from catalog.models import Collection, Link, Relation, Standing, Tag, TagQuerySet
from catalog.names import fold
from catalog.search import LONGEST_QUERY, search_tags

DEEPEST_SHOWN = 30


def _branching(tags: TagQuerySet) -> TagQuerySet:
    below = Link.objects.filter(other=OuterRef("pk"), relation=Relation.BROADER, tag__blocked=False)
    return tags.annotate(has_narrower=Exists(below))


def top_terms(collection: Collection) -> TagQuerySet:
    """Those that have narrower ones come first. A deprecated one is left out, unless it is such."""
    above = Link.objects.filter(tag=OuterRef("pk"), relation=Relation.BROADER, other__blocked=False)
    tags: Any = _branching(collection.tags.in_use().filter(~Exists(above)))
    tags = tags.filter(Q(has_narrower=True) | ~Q(standing=Standing.DEPRECATED))
    return tags.order_by("-has_narrower", "-standing", "key")


def narrower_terms(term: Tag) -> TagQuerySet:
    below = term.backlinks.filter(relation=Relation.BROADER).values("tag")
    return _branching(Tag.objects.in_use().filter(pk__in=below)).order_by("key")


def found_terms(collection: Collection, text: str) -> TagQuerySet:
    """By any part of a name, label or synonym, or by URI. Names that start so come first."""
    text = text[:LONGEST_QUERY].strip()
    found = search_tags(collection, text) | collection.tags.in_use().filter(uri=text)
    return _branching(found).annotate(starts=Q(key__startswith=fold(text))).order_by("-starts", "key")


def linked(term: Tag, relation: str) -> TagQuerySet:
    others = term.links.filter(relation=relation).values("other")
    return Tag.objects.in_use().filter(pk__in=others).order_by("key")


def way_down(term: Tag) -> list[Tag]:
    """One path from the top to the term, without it."""
    path: list[Tag] = []
    while len(path) < DEEPEST_SHOWN and (
        above := linked(path[0] if path else term, Relation.BROADER).first()
    ):
        path.insert(0, above)
    return path
