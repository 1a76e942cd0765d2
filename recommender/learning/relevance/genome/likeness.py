"""How alike two items are, or two tags: kernels over their views, as factors of low rank."""

import numpy as np

from recommender.learning.relevance.evidence import Answers
from recommender.learning.relevance.features import Features
from recommender.learning.relevance.genome.params import GenomeParams
from recommender.learning.relevance.tables import expanded

# How much each view counts, among those that the collection has; and how fast likeness falls off.
ITEM_VIEWS = {
    "autotags": 57,
    "tag_names": 44,
    "audience": 25,
    "tags": 15,
    "text": 10,
    "words": 8,
    "average": 2,
}
TAG_VIEWS = {"tag_names": 115, "autotags": 75, "name": 45, "tags": 6}
ITEM_SHARPNESS, TAG_SHARPNESS = 1.6, 2.4
ITEM_RANK, TAG_RANK, LANDMARKS = 160, 128, 1200


def item_factors(features: Features, params: GenomeParams, answers: Answers) -> np.ndarray:
    vectors = _joined(features, params, "item", ITEM_VIEWS, features.items + 1)
    return kernel_factors(vectors * ITEM_SHARPNESS**0.5, answers.items, ITEM_RANK)


def tag_factors(features: Features, params: GenomeParams, answers: Answers) -> np.ndarray:
    vectors = _joined(features, params, "tag", TAG_VIEWS, features.tags + 1)
    return kernel_factors(vectors * TAG_SHARPNESS**0.5, answers.tags, TAG_RANK)


def _joined(
    features: Features, params: GenomeParams, side: str, shares: dict[str, int], height: int
) -> np.ndarray:
    views = [
        (view, share)
        for name, view in features.views.items()
        if params.uses(name) and view.any() and (share := shares.get(name.partition(f"/{side}.")[2]))
    ]
    total = sum(share for _, share in views)
    parts = [expanded(view) * (share / total) ** 0.5 for view, share in views]
    return np.hstack(parts) if parts else np.zeros((height, 1), np.float32)


def kernel_factors(vectors: np.ndarray, rated: np.ndarray, rank: int) -> np.ndarray:
    """Rows whose dot products approach exp(-distance² / 2), best around the most rated ones (Nyström)."""
    rows, counts = np.unique(rated, return_counts=True)
    marks = rows[np.argsort(-counts, kind="stable")[:LANDMARKS]]
    halves = (vectors**2).sum(axis=1, keepdims=True) / 2

    def kernel(rows: np.ndarray) -> np.ndarray:
        return np.exp(vectors[rows] @ vectors[marks].T - halves[rows] - halves[marks].T)

    values, axes = np.linalg.eigh(kernel(marks))
    kept = np.flatnonzero(values > 1e-4 * values[-1])[::-1][:rank]
    projection = axes[:, kept] / np.sqrt(values[kept])
    parts = np.array_split(np.arange(len(vectors)), len(vectors) // 4096 + 1)
    return np.vstack([kernel(part) @ projection for part in parts]).astype(np.float16)
