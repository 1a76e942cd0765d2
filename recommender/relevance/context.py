"""What a relevance version stores beside its model, so that serving has little left to work out."""

from typing import TYPE_CHECKING

import numpy as np

from recommender.learning.model import State
from recommender.learning.packing import nest
from recommender.learning.progress import Progress
from recommender.learning.relevance.base import UNKNOWN, RelevanceModel
from recommender.learning.relevance.navigator import fit_navigator
from recommender.learning.suggesters.matrices import row_sizes

if TYPE_CHECKING:
    from recommender.relevance.snapshot import RelevanceSnapshot

APPLICATIONS_SAMPLED = 1000


def context_of(model: RelevanceModel, data: "RelevanceSnapshot", progress: Progress) -> State:
    genome = model.genome(progress)
    applications = data.evidence.applications
    reviews = np.bincount(data.reviews.rows, minlength=len(genome))
    # An import may give the number of an item's star ratings, as its popularity, without the ratings.
    stars = np.maximum(data.popularity, row_sizes(data.evidence.stars))
    navigator = fit_navigator(
        genome, applications.sum(axis=0)[model.surveyed], applications.sum(axis=1) + stars + reviews
    )
    return {
        "item_ids": data.item_ids,
        "tag_ids": data.tag_ids,
        "rater_ids": np.unique(data.answers.scored().raters),
        "simulated_answers": np.array([data.simulated_answers]),
        "answers_by_tag": np.bincount(data.answers.tags, minlength=len(data.tag_ids)),
        "typical_application": _typical_application(model, *applications.nonzero()),
        "genome": genome,
        **nest("navigator", navigator),
    }


def _typical_application(model: RelevanceModel, items: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """The item and tag of the application whose relevance is the median. It stands in for newer ones."""
    if not len(items):
        return np.array([UNKNOWN, UNKNOWN])
    sample = np.random.default_rng(0).permutation(len(items))[:APPLICATIONS_SAMPLED]
    middle = sample[np.argsort(model.predict(items[sample], tags[sample]).relevance)[len(sample) // 2]]
    return np.array([items[middle], tags[middle]])
