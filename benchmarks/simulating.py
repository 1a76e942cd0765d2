"""Stands in for encoding a million items. It runs inside a site, through `tagsite shell`."""

import json
from pathlib import Path

import numpy as np
from django.db import transaction

from catalog.models import Collection
from core.progress import Progress
from recommender.vectors import index, store
from recommender.vectors.texts import text_encoder, text_space


def simulate(asked_file: str) -> list[list[str]]:
    """Each item gets a blend of two real titles' vectors, with noise. Returns each query's exact top ten."""
    asked, collection = json.loads(Path(asked_file).read_text()), Collection.objects.get()
    space, draw = text_space(collection, Progress()), np.random.default_rng(0)
    topics, queries = (text_encoder(space.encoder).encode(asked[name]) for name in ("topics", "queries"))
    pks, cosines = [], []
    for block in index.blocks(space):
        pairs = topics[draw.integers(len(topics), size=(2, len(block.pks)))]
        vectors = pairs.sum(axis=0) + draw.normal(scale=0.03, size=pairs.shape[1:])
        with transaction.atomic():
            store.put(space, block.digests, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
        exact = queries @ store.stored(space, block.digests)[0].T  # items of one text share a vector
        best = np.argsort(-exact)[:, :10]
        pks.append(block.pks[best])
        cosines.append(np.take_along_axis(exact, best, axis=1))
    best_pks = np.take_along_axis(np.hstack(pks), np.argsort(-np.hstack(cosines))[:, :10], axis=1).tolist()
    items = collection.items.in_bulk([pk for row in best_pks for pk in row])
    return [[items[pk].external_id for pk in row] for row in best_pks]
