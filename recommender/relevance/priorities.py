"""Tells the survey which questions the genome would like asked."""

import logging
from collections.abc import Iterator

import numpy as np

from catalog.models import Collection
from core.arrays import positions
from core.progress import Progress
from recommender.learning.suggesters.base import best
from recommender.versions.files import Trained
from survey.models import Study
from survey.priorities import replace_priorities

logger = logging.getLogger(__name__)

# Raters pick items that they know, so the rest would be rows that nobody reads.
MOST_ITEMS = 3000
ITEMS_AT_ONCE = 250
# For each item: the tags that are weighed up, the best of those, and the likeliest, which balance a queue.
CANDIDATES, URGENT, LIKELIEST = 40, 12, 6
UNDECIDED = 0.5


def store_priorities(collection: Collection, trained: Trained, progress: Progress) -> None:
    """The version is live by now, so nothing here may fail its run."""
    if not trained.model.ranks_questions:
        return
    try:
        popular = collection.items.popular_first().values_list("pk", flat=True)[:MOST_ITEMS]
        rows = positions(trained.context["item_ids"], np.array(popular, np.int64))
        questions = list(_questions(trained, rows[rows >= 0], _columns(collection, trained)))
        replace_priorities(collection, questions)
    except Exception as error:
        logger.exception("%s: question priorities were not stored.", collection.name)
        progress.log(f"The survey's question priorities could not be renewed: {error}")
    else:
        progress.log(f"The survey has priorities for {len(questions):,} questions.")


def _columns(collection: Collection, trained: Trained) -> np.ndarray:
    """The tags of the studies that may still ask something, or else all that have been surveyed."""
    running = collection.studies.exclude(status=Study.Status.CLOSED)
    asked = collection.tags.filter(studies__in=running).values_list("pk", flat=True)
    columns = np.flatnonzero(np.isin(trained.context["tag_ids"], list(asked)))
    return columns if len(columns) else trained.model.surveyed


def _questions(
    trained: Trained, rows: np.ndarray, columns: np.ndarray
) -> Iterator[tuple[int, int, float, float]]:
    model, context, random = trained.model, trained.context, np.random.default_rng(0)
    places = positions(model.surveyed, columns)
    for start in range(0, len(rows), ITEMS_AT_ONCE):
        items = rows[start : start + ITEMS_AT_ONCE, None]
        # Tags with no answer yet are all undecided, and take turns by chance.
        unknown = UNDECIDED + random.uniform(-0.01, 0.01, (len(items), len(columns)))
        relevance = np.where(places >= 0, context["genome"][items, places], unknown)
        open_tags = columns[best(-np.abs(relevance - UNDECIDED), CANDIDATES)[0]]
        worth = model.priorities(items.repeat(open_tags.shape[1]), open_tags.ravel())
        urgent = np.take_along_axis(open_tags, best(worth.reshape(open_tags.shape), URGENT)[0], axis=1)
        tags = np.hstack([urgent, columns[best(relevance, LIKELIEST)[0]]])
        items, tags = np.unique([items.repeat(tags.shape[1]), tags.ravel()], axis=1)
        yield from zip(
            context["item_ids"][items].tolist(),
            context["tag_ids"][tags].tolist(),
            model.priorities(items, tags).tolist(),
            model.predict(items, tags).relevance.tolist(),
            strict=True,
        )
