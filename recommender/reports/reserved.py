"""Which of a collection's items reports test on, and tuning never sees."""

import numpy as np

from catalog.models import Collection
from recommender.learning.evaluation.splits import is_reserved


def reserved_among(collection: Collection, item_ids: np.ndarray) -> np.ndarray:
    """A mask over these primary keys."""
    names = dict(collection.items.values_list("pk", "external_id"))
    return is_reserved(names.get(pk, "") for pk in item_ids.tolist())
