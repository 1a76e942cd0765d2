"""A Gaussian process over answers: like items get like answers for like tags, give or take the rater.

An answer is a trend that is linear in the features, plus these independent parts:
a smooth surface over items and tags; slopes of each tag's own; what is peculiar to the item, and to the
pair; the rater's offset, overall and for the tag; and noise. Kernels are of low rank, with what that
leaves of their diagonal kept apart, so the cost is linear in the answers and the result is a PairTable.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, hstack

from core.progress import Progress
from recommender.learning.relevance.evidence import Answers
from recommender.learning.relevance.features import Features
from recommender.learning.relevance.genome.params import GenomeParams
from recommender.learning.relevance.tables import PairTable, expanded
from recommender.learning.relevance.vectors import sparse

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


# Variances, in squared points, guided by marginal likelihood on the movies' training answers.
SURFACE, OWN_SURFACE = 0.365, 0.07
SLOPE, OWN_SLOPE = 0.0015, 0.001
ITEM, PAIR = 0.015, 0.02
RATER, RATER_TAG = 0.06, 0.125

PARTS = ("surface", "item", "pair")
PECULIAR_RANK, LEAST_UNUSUAL = 32, 0.05
MOST_STEPS, TOLERANCE = 200, 0.02


def _left_over(factors: np.ndarray) -> np.ndarray:
    """For each row, the part of the kernel's diagonal, which is 1, that its factors miss."""
    return (1 - (factors**2).sum(axis=1)).clip(0)


@dataclass(frozen=True)
class Posterior:
    """The answer expected from people at large is the sum of `tables`, the trend and the `slopes`' part."""

    tables: dict[str, PairTable]
    slopes: np.ndarray  # tags by features
    rater_tables: dict[str, PairTable]  # with raters in the place of items


class Process:
    """`answers` are scored, in order of tag, with raters numbered from 0; `inputs` are their features."""

    def __init__(
        self, answers: Answers, inputs: np.ndarray, items: np.ndarray, tags: np.ndarray, raters: int
    ) -> None:
        self.answers, self.item_factors, self.raters = answers, items, raters
        self.tag_factors = tags.astype(np.float32)
        item_factors = items.astype(np.float32)
        self.rated, starts = np.unique(answers.tags, return_index=True)
        self.spans = [slice(*span) for span in pairwise([*starts, len(answers)])]

        # The surface and the slopes are both linear in `rows`, with coefficients for each tag. Of their
        # variance, `shared` is tied between like tags, and `own` is the tag's alone.
        self.rank, width = items.shape[1], inputs.shape[1]
        self.rows = np.hstack([item_factors[answers.items], inputs])
        self.shared = np.array([SURFACE] * self.rank + [SLOPE] * width, np.float32)
        own = np.array([OWN_SURFACE] * self.rank + [OWN_SLOPE] * width, np.float32)
        self.own = own + self.shared * _left_over(self.tag_factors[self.rated])[:, None]

        # What an item's factors miss is its own: a taste along the broadest tag factors, and an offset.
        broad = self.tag_factors[:, :PECULIAR_RANK]
        self.peculiar = np.c_[broad * SURFACE**0.5, np.full(len(tags), ITEM**0.5)].astype(np.float32)
        self.unusual = _left_over(item_factors) + LEAST_UNUSUAL
        self.pair_variance = PAIR + self.unusual[answers.items] * (
            OWN_SURFACE + SURFACE * _left_over(broad)[answers.tags]
        )
        # These parts, and the pair's and the rater's, have the covariance `design @ design.T`.
        self.design = hstack(
            [
                _by_group(
                    answers.items, self.peculiar[answers.tags] * self.unusual[answers.items, None] ** 0.5
                ),
                _by_group(answers.pairs()[2], self.pair_variance[:, None] ** 0.5),
                _by_group(answers.raters, np.full((len(answers), 1), RATER**0.5)),
                _by_group(
                    answers.raters * len(tags) + answers.tags, np.full((len(answers), 1), RATER_TAG**0.5)
                ),
            ],
            format="csr",
        )

    def posteriors(
        self, residuals: np.ndarray, seen: np.ndarray, noise: float, progress: Progress
    ) -> Iterator[Posterior]:
        """One for each column of `seen`, from just the answers that it marks. They are solved together."""
        mask = seen.astype(np.float32)
        weights = _solve(lambda v: mask * self.covariance(v) + noise * v, mask * residuals[:, None], progress)
        return map(self._posterior, weights.T)

    def _sums(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By tag, column of `weights` and feature: what tags share, along their factors, and their own."""
        sums = np.stack([weights[span].T @ self.rows[span] for span in self.spans])
        return np.tensordot(self.tag_factors[self.rated].T, sums, 1) * self.shared, sums * self.own[:, None]

    def covariance(self, weights: np.ndarray) -> np.ndarray:
        """The answers' covariance matrix, without the noise, times `weights`. The matrix is never built."""
        shared, by_tag = self._sums(weights)
        by_tag += np.tensordot(self.tag_factors[self.rated], shared, 1)
        surface = np.vstack([self.rows[span] @ tag.T for span, tag in zip(self.spans, by_tag, strict=True)])
        return surface + self.design @ (self.design.T @ weights)

    def _posterior(self, weights: np.ndarray) -> Posterior:
        """Each part's mean at a pair is its covariance with the answers, times the solved `weights`."""
        answers, shape = self.answers, (len(self.item_factors), len(self.tag_factors))
        shared, own = self._sums(weights[:, None])
        by_tag = self.tag_factors @ shared[:, 0]
        by_tag[self.rated] += own[:, 0]
        by_item = sparse(weights, answers.items, answers.tags, shape) @ self.peculiar * self.unusual[:, None]
        by_rater = sparse(weights, answers.raters, answers.tags, (self.raters, shape[1]))
        surface = PairTable.product(self.item_factors, by_tag[:, : self.rank].astype(np.float16))
        item = PairTable.product(by_item.astype(np.float16), self.peculiar.astype(np.float16))
        pair = PairTable.of_sparse(sparse(weights * self.pair_variance, answers.items, answers.tags, shape))
        tables = dict(zip(PARTS, (surface, item, pair), strict=True))
        rater_tables = {
            "offset": PairTable.of_items(RATER * by_rater.sum(axis=1), shape[1]),
            "tag_offset": PairTable.of_sparse(RATER_TAG * by_rater),
        }
        return Posterior(tables, by_tag[:, self.rank :], rater_tables)


def _by_group(keys: np.ndarray, values: np.ndarray) -> csr_array:
    """Each row's values, in columns that only rows with the same key share."""
    distinct, groups = np.unique(keys, return_inverse=True)
    rows, columns = np.indices(values.shape)
    columns += groups[:, None] * values.shape[1]
    return sparse(values.ravel(), rows.ravel(), columns.ravel(), (len(keys), len(distinct) * values.shape[1]))


def _solve(times: Callable[[np.ndarray], np.ndarray], targets: np.ndarray, progress: Progress) -> np.ndarray:
    """Conjugate gradients for many columns at once, which scipy's cannot do."""
    solution, residual, direction = np.zeros_like(targets), targets.copy(), targets.copy()
    first = size = (residual**2).sum(axis=0) + 1e-12
    for step in range(MOST_STEPS):
        progress.step(step / (step + 15), "Learning from like items and like tags")
        image = times(direction)
        length = size / ((direction * image).sum(axis=0) + 1e-12)
        solution += length * direction
        residual -= length * image
        previous, size = size, (residual**2).sum(axis=0) + 1e-12
        if (size <= TOLERANCE**2 * first + 1e-11).all():
            break
        direction = residual + size / previous * direction
    return solution
