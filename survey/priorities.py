"""Where `recommender` writes down which questions it would like asked."""

from collections.abc import Iterable
from itertools import islice

from django.db import transaction

from catalog.models import Collection, Item, Tag
from survey.models import QuestionPriority

Row = tuple[int, int, float, float]

BATCH = 2000


def replace_priorities(collection: Collection, rows: Iterable[Row]) -> None:
    """Rows are (item's primary key, tag's primary key, priority, likelihood); tens an item are plenty.

    It writes in short batches, so raters never wait for it. Meanwhile they are steered a little less well.
    """
    old = QuestionPriority.objects.filter(tag__collection=collection)
    while QuestionPriority.objects.filter(pk__in=old.values("pk")[: 10 * BATCH]).delete()[0]:
        pass
    remaining = iter(rows)
    while batch := list(islice(remaining, BATCH)):
        _store(collection, batch)


@transaction.atomic
def _store(collection: Collection, batch: list[Row]) -> None:
    # Items and tags may have gone while the model trained.
    items = set(Item.objects.filter(pk__in={row[0] for row in batch}).values_list("pk", flat=True))
    in_use = Tag.objects.in_use().filter(collection=collection, pk__in={row[1] for row in batch})
    tags = set(in_use.values_list("pk", flat=True))
    QuestionPriority.objects.bulk_create(
        (
            QuestionPriority(item_id=item, tag_id=tag, priority=priority, likelihood=likelihood)
            for item, tag, priority, likelihood in batch
            if item in items and tag in tags
        ),
        ignore_conflicts=True,
    )
