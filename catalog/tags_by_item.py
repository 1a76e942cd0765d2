"""The tags of many items, by their primary keys. Model instances would take most of a list's time."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from catalog.models import ItemAutotag, ItemTag, Standing


def tags_of(items: Iterable[int]) -> dict[int, dict[str, int]]:
    """How often each tag was applied, the most applied first. Blocked tags are left out."""
    return _by_item(ItemTag.objects.shown().filter(item__in=items), "tag__name", "count")


def autotags_of(items: Iterable[int]) -> dict[int, dict[str, float]]:
    """Each autotag's confidence, the strongest first."""
    uses = ItemAutotag.objects.strongest_first().filter(item__in=items)
    return _by_item(uses, "autotag__name", "confidence")


def _by_item(uses: QuerySet[Any], name: str, figure: str) -> dict[int, dict[str, Any]]:
    """An item that carries nothing gets an empty dict."""
    found: dict[int, dict[str, Any]] = defaultdict(dict)
    for item, term, value in uses.values_list("item", name, figure):
        found[item][term] = value
    return found


def waiting_tags_of(items: Iterable[int]) -> dict[int, list[str]]:
    """Those outside a closed vocabulary, which are hidden until someone maps or adds them."""
    found: dict[int, list[str]] = defaultdict(list)
    uses = ItemTag.objects.filter(item__in=items, tag__standing=Standing.OUTSIDE).order_by("pk")
    for item, name in uses.values_list("item", "tag__name"):
        found[item].append(name)
    return found
