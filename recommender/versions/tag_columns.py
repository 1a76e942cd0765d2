"""Joins a model's tag columns to the collection's tags as they are now."""

from collections import defaultdict

import numpy as np
from django.db.models import F

from catalog.models import Collection, Wording
from catalog.names import key_of


class TagColumns:
    """A version knows tags by id. They may since have been renamed, merged, blocked or deleted."""

    def __init__(self, collection: Collection, tag_ids: np.ndarray) -> None:
        rows = list(collection.tags.values_list("pk", "key", "name", "blocked", "merged_into"))
        name_of = {pk: name for pk, _, name, blocked, merged_into in rows if not blocked and not merged_into}
        current_of = {pk: merged_into or pk for pk, _, _, _, merged_into in rows}

        # For each column: the tag that it stands for today, or None, and that tag's name.
        self.ids = [now if (now := current_of.get(pk)) in name_of else None for pk in tag_ids.tolist()]
        self.names = [name_of[pk] if pk else "" for pk in self.ids]

        # A tag has several columns if others were merged into it.
        by_id = defaultdict(list)
        for column, pk in enumerate(self.ids):
            if pk is not None:
                by_id[pk].append(column)
        self.by_id: dict[int, list[int]] = dict(by_id)
        self.by_key = {key: by_id[current_of[pk]] for pk, key, *_ in rows if current_of[pk] in by_id}

        wordings = Wording.objects.filter(tag__collection=collection).exclude(key=F("tag__key"))
        labels = wordings.values_list("key", flat=True)
        for key, meant in collection.tags.meanings(set(labels) - {row[1] for row in rows}).items():
            if len(meant) == 1 and meant[0] in by_id:
                self.by_key[key] = by_id[meant[0]]
        for uri, pk in collection.tags.filter(uri__gt="").values_list("uri", "pk"):
            if current_of.get(pk) in by_id:
                self.by_key.setdefault(key_of(uri), by_id[current_of[pk]])
        self.uris = dict(collection.tags.in_use().filter(uri__gt="").values_list("name", "uri"))

        # Never to be suggested. A deprecated tag, or one that is marked so, still says something of its item.
        suggestible = set(collection.tags.suggestible().values_list("pk", flat=True))
        self.retired = np.flatnonzero([pk not in suggestible for pk in self.ids])
        self._repeats = sorted((len(columns) - 1 for columns in by_id.values()), reverse=True)

    def columns_for(self, limit: int) -> int:
        """How many columns are sure to hold this many different tags."""
        return limit + sum(self._repeats[:limit])
