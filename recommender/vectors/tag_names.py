"""Vectors of tags' names, by which near meanings are offered for merging."""

from collections.abc import Sequence

import numpy as np

from catalog.models import Collection
from core.progress import Progress
from recommender.vectors import store
from recommender.vectors.texts import FEW, TEXT, TEXTS


def name_vectors(collection: Collection, names: Sequence[str]) -> np.ndarray | None:
    """None while the collection has no encoder. A page waits, so some rows stay zeros till a later call."""
    if not (space := store.current_space(collection, TEXT)):
        return None
    digests = [TEXTS.digest(name) for name in names]
    lacking = store.lacking(space, digests)
    first = [name for name, digest in zip(names, digests, strict=True) if digest in lacking][:FEW]
    store.encode_missing(space, first, Progress())
    return store.stored(space, digests)[0]
