"""Collects tables and views.

Each is named `sources/what`, such as `encoder+tags/name_to_tags`, so that it can be left out along with
any of its sources. Views are the vectors by which `genome` compares items, and tags.
"""

import numpy as np
from scipy.sparse import csr_array

from recommender.learning.relevance.evidence import Evidence
from recommender.learning.relevance.tables import Table, expanded
from recommender.learning.relevance.vectors import centred, centroid_similarity, logged, main_axes, tf_idf

SPARSE_RANK = 64
NEAREST = 30  # related tags that are kept for each tag


class Builder:
    """A small number added to a count, here and in the features, keeps a rare tag's ratio near zero."""

    def __init__(self, evidence: Evidence) -> None:
        self.tables: dict[str, Table] = {}
        self.views: dict[str, np.ndarray] = {}
        self.items, self.tags = evidence.applications.shape
        self.applied = logged(evidence.applications)
        self.distinctive = tf_idf(evidence.applications)

    def of_items(self, name: str, values: np.ndarray) -> None:
        self.tables[name] = Table.of_items(values, self.tags)

    def of_tags(self, name: str, values: np.ndarray) -> None:
        self.tables[name] = Table.of_tags(values, self.items)

    def view(self, sources: str, name: str, vectors: np.ndarray) -> None:
        """A way to see items, and through the items that carry them, tags."""
        sums = self.applied.T @ expanded(vectors)
        self.views[f"{sources}/item.{name}"] = vectors
        sources = sources if sources.endswith("tags") else f"{sources}+tags"
        self.views[f"{sources}/tag.{name}"] = centred(sums)
        self.tables[f"{sources}/like_carriers.{name}"] = centroid_similarity(vectors, self.applied)
        # Unit vectors add up to a long one only if they point the same way.
        coherence = np.linalg.norm(sums, axis=1) / (self.applied.sum(axis=0) + 2)
        self.of_tags(f"{sources}/tag_coherence.{name}", coherence)

    def sparse_view(self, sources: str, name: str, matrix: csr_array) -> None:
        self.view(sources, name, centred(matrix @ main_axes(matrix, SPARSE_RANK)))

    def number_view(self, sources: str, name: str, values: np.ndarray, width: int) -> None:
        """A number becomes a bump at its place on a scale, so the cosine falls as two numbers move apart."""
        distances = (standard_scores(values).clip(-3, 3)[:, None] - np.linspace(-3, 3, width)) * width / 9
        self.view(sources, name, centred(np.exp(-(distances**2)) * ~np.isnan(values)[:, None]))


def standard_scores(values: np.ndarray) -> np.ndarray:
    """With 0 for NaN."""
    known = values[~np.isnan(values)]
    if not len(known):
        return np.zeros(len(values))
    return np.nan_to_num((values - known.mean()) / (known.std() + 1e-3))
