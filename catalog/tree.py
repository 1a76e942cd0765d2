"""The links between tags: walking them, and keeping them when a tag is merged or deleted."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Q

from catalog.models import Link, Relation, Tag
from core.bulk import insert, where_in


def with_narrower(tag: int) -> set[int]:
    """The tag and all below it, at any depth."""
    return _walk([tag], "other", "tag")


def with_broader(tag: int) -> set[int]:
    return _walk([tag], "tag", "other")


def _walk(start: Iterable[int], here: str, there: str) -> set[int]:
    onward = Link.objects.filter(relation=Relation.BROADER).values_list(there, flat=True)
    found = level = set(start)
    while level := set(where_in(onward, here, level)) - found:
        found |= level
    return found


def move_links(source: Tag, target: Tag) -> None:
    """Gives the target the source's links, but for those that would put it above itself."""
    links = Link.objects.filter(Q(tag=source) | Q(other=source))
    rows: list[Any] = list(links.order_by("pk").values("tag_id", "relation", "other_id", "imported"))
    if not rows:
        return
    below, above = with_narrower(target.pk), with_broader(target.pk)
    links.delete()
    moved = []
    for row in rows:
        own, far = ("tag_id", "other_id") if row["tag_id"] == source.pk else ("other_id", "tag_id")
        circle = row["relation"] == Relation.BROADER and row[far] in (below if own == "tag_id" else above)
        succeeded = row["relation"] == Relation.SUCCESSOR and own == "tag_id"
        if not (circle or succeeded or row[far] == target.pk):
            moved.append(row | {own: target.pk})
    insert(Link, moved)


def close_gap(tag: Tag) -> None:
    """Its narrower tags move up under its broader ones."""
    above = list(tag.links.filter(relation=Relation.BROADER).values_list("other", flat=True))
    below = tag.backlinks.filter(relation=Relation.BROADER).values("tag_id", "relation", "imported")
    insert(Link, [dict(row, other_id=other) for row in below for other in above])
