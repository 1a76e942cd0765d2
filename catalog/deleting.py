"""Deleting a collection. It is gone from sight at once, and its rows follow a few at a time."""

import time
from collections.abc import Iterator
from typing import Any

from django.db import models, transaction

from catalog.models import Change, Collection, Token
from core.bulk import among
from core.turns import Turns

ROWS_AT_ONCE = 2000
# The request that deletes finishes a small collection. The scheduler, which has other chores, does the rest.
SECONDS_AT_ONCE = 3


@transaction.atomic
def delete_collection(collection: Collection) -> None:
    collection.lock()
    # No real name has a space, and the old one is free again.
    Collection.objects.filter(pk=collection.pk).update(is_deleted=True, name=f"deleted {collection.pk}")
    Token.objects.filter(collection=collection).delete()
    transaction.on_commit(clear_deleted, robust=True)


def clear_deleted() -> None:
    deadline, turns = time.monotonic() + SECONDS_AT_ONCE, Turns()
    for collection in Collection._base_manager.filter(is_deleted=True):
        row = Collection._base_manager.filter(pk=collection.pk)
        # In this order, nothing is updated or protected on behalf of rows that are about to go.
        for rows in Change.objects.filter(batch__collection=collection), collection.items.all(), row:
            for model, pks in _portions(rows):
                turns.wait()
                with transaction.atomic():
                    list(row.select_for_update(no_key=True))  # a request and the scheduler may both be here
                    among(model._base_manager.only("pk"), "pk", pks).delete()
                if time.monotonic() > deadline:
                    return


def _portions(rows: models.QuerySet[Any]) -> Iterator[tuple[Any, list[int]]]:
    """Yields rows to delete until none is left, those that depend on others first."""
    model = rows.model
    dependants = [
        relation
        for relation in model._meta.related_objects
        if relation.on_delete is models.CASCADE and relation.related_model is not model
    ]
    while pks := list(rows.order_by().values_list("pk", flat=True)[:ROWS_AT_ONCE]):
        for relation in dependants:
            yield from _portions(among(relation.related_model._base_manager.all(), relation.field.name, pks))
        yield model, pks
