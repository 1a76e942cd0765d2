"""The eight features of Vig, Sen and Riedl (2012), as Kotkov, Maslov and Neovius (2021) list them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.relevance.evidence import Evidence
from recommender.learning.relevance.features.words import WordCounts
from recommender.learning.relevance.tables import PairTable, expanded, values_at
from recommender.learning.relevance.vectors import (
    binary,
    centred,
    centroid_similarity,
    compact,
    cosines_without,
    logged,
    main_axes,
    most_held,
    rarity,
    standardised,
    standardiser,
    tf_idf,
    unit_rows,
)
from recommender.learning.suggesters.matrices import row_sizes

PAPER_FEATURES = (
    "tag_applied",
    "tag_lsi_sim",
    "text_freq",
    "text_freq_stemmed",
    "text_lsi_sim",
    "avg_rating",
    "rating_sim",
    "regress_tag",
)
TAG_RANK, TEXT_RANK, STAR_RANK = 75, 175, 64
MOST_STEMS = 20_000
MOST_EXAMPLES = 200_000


@dataclass(frozen=True)
class PaperFeatures:
    tables: dict[str, PairTable]
    by_stars: np.ndarray  # a vector an item


def paper_features(evidence: Evidence, texts: WordCounts, progress: Progress) -> PaperFeatures:
    """`texts` are the reviews, with an item's description as one more."""
    applied = binary(evidence.applications)
    progress.step(0, "Comparing items by their tags")
    tag_similarity = _tag_lsi(evidence.applications)
    progress.step(0.2, "Comparing items by their texts")
    text_similarity = text_lsi(texts)
    progress.step(0.6, "Comparing items by their star ratings")
    stars = unit_rows(evidence.stars)
    by_stars = centred(stars @ main_axes(stars, STAR_RANK), applied.sum(axis=1))
    tables = {
        "tag_applied": PairTable.of_sparse(applied),
        "tag_lsi_sim": tag_similarity,
        "text_freq": PairTable.of_sparse(logged(texts.mentions)),
        "text_freq_stemmed": PairTable.of_sparse(logged(texts.stemmed_mentions)),
        "text_lsi_sim": text_similarity,
        "avg_rating": PairTable.of_items(_average_stars(evidence), applied.shape[1]),
        "rating_sim": centroid_similarity(by_stars, applied),
    }
    progress.step(0.8, "Estimating which tags get applied")
    tables["regress_tag"] = _regress_tag(tables, evidence.applications) + PairTable.of_sparse(
        logged(evidence.applications)
    )
    return PaperFeatures(tables, by_stars)


def _tag_lsi(applications: csr_array) -> PairTable:
    """Where the tag was applied, it is taken out of the item's document: `regress_tag` must not see it."""
    documents = logged(applications)
    axes = main_axes(documents, TAG_RANK)
    items = documents @ axes
    tags = unit_rows(axes * np.linalg.norm(items, axis=0))
    return cosines_without(items, documents, axes, tags)


def text_lsi(counts: WordCounts) -> PairTable:
    """A tag is a query made of its words."""
    common = most_held(counts.stems, MOST_STEMS)
    documents = tf_idf(counts.stems[:, common])
    axes = main_axes(documents, TEXT_RANK)
    queries = counts.tag_stems[:, common] @ (unit_rows(axes) * rarity(documents)[:, None])
    return PairTable.product(compact(documents @ axes), compact(queries))


def _stated_average(extra: Mapping[str, Any]) -> float:
    """NaN where the item has none. The published data writes 0 for that."""
    try:
        average = float(extra.get("avgRating") or "nan")
    except (TypeError, ValueError):
        return np.nan
    return average if 0 < average <= 100 else np.nan


def _average_stars(evidence: Evidence) -> np.ndarray:
    """The item's stated average, else that of its star ratings, else that of the other items."""
    averages = np.array([_stated_average(extra) for extra in evidence.extras])
    counts = row_sizes(evidence.stars)
    counted = np.isnan(averages) & (counts > 0)
    averages[counted] = evidence.stars.sum(axis=1)[counted] / counts[counted]
    known = ~np.isnan(averages)
    return np.where(known, averages, averages[known].mean() if known.any() else 0)


def _regress_tag(tables: dict[str, PairTable], applications: csr_array) -> PairTable:
    """The log odds that the tag is applied, against as many pairs drawn at random.

    A pair's own number of applications would give the target away, so here it only weighs the
    example, and the caller adds its logarithm to the result.
    """
    from sklearn.linear_model import LogisticRegression

    items, tags = applications.shape
    if not applications.nnz:
        return PairTable.of_items(np.zeros(items), tags)
    inputs = {name: table for name, table in tables.items() if name != "tag_applied"}
    inputs["item_total"] = PairTable.of_items(np.log1p(applications.sum(axis=1)), tags)
    inputs["tag_total"] = PairTable.of_tags(np.log1p(applications.sum(axis=0)), items)

    random = np.random.default_rng(0)
    pairs = applications.tocoo()
    chosen = random.permutation(pairs.nnz)[:MOST_EXAMPLES]
    # Shuffled applications, and the blank item and tag, so that some pair is surely not applied.
    rows = np.r_[pairs.row[chosen], random.choice(pairs.row, len(chosen)), items - 1]
    columns = np.r_[pairs.col[chosen], random.choice(pairs.col, len(chosen)), tags - 1]
    counts = applications[rows, columns]
    values = values_at(inputs, rows, columns)
    scaling = standardiser(values)
    regression = LogisticRegression().fit(
        standardised(values, scaling), counts > 0, sample_weight=1 + np.log(np.maximum(counts, 1))
    )
    # A weighted sum of tables is a table, once the standardising is folded into the weights.
    weights = regression.coef_[0] * scaling[1]
    constant = PairTable.of_items(np.full(items, regression.intercept_[0] - weights @ scaling[0]), tags)
    weighted = zip(weights.tolist(), inputs.values(), strict=True)
    return constant + PairTable(
        [(left, expanded(right) * weight) for weight, table in weighted for left, right in table.terms]
    )
