"""Everything that is drawn from the evidence alone: computed once, for all folds and all models."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from scipy.sparse import eye_array

from core.progress import Progress
from recommender.learning.encoders.hub import EncoderUnavailable
from recommender.learning.model import Arrays, NotEnoughData, nest, pack_json, unnest, unpack_json
from recommender.learning.relevance.evidence import Evidence
from recommender.learning.relevance.features.encoder import DEFAULT_ENCODER, Cache, embed
from recommender.learning.relevance.features.extended import extended_features, texts_to_encode
from recommender.learning.relevance.features.paper import paper_features
from recommender.learning.relevance.features.words import WordCounts, count_words
from recommender.learning.relevance.tables import PairTable, pack_tables, unpack_tables

VIEW = "view:"


@dataclass(frozen=True)
class Needs:
    """The features that a model, with its parameters, asks for."""

    paper: bool = False  # the eight tables that `paper.PAPER_FEATURES` names
    extended: bool = False  # those, and the tables and views of `extended`
    encoder: str = ""  # a name or a folder; "" for none


@dataclass(frozen=True)
class Features:
    """Tables and views have a last, blank row beyond the evidence's, which UNKNOWN indexes."""

    items: int
    tags: int
    absent: list[str]  # kinds of evidence that the collection lacks, in words for a report
    tables: dict[str, PairTable]
    views: dict[str, np.ndarray]  # vectors of items or of tags

    def save(self) -> Arrays:
        about = pack_json({"items": self.items, "tags": self.tags, "absent": self.absent})
        # Most views are factors of tables too, and packed along with them they are stored once.
        views = {VIEW + name: PairTable.product(view, view) for name, view in self.views.items()}
        return {"about": about} | nest("tables", pack_tables(self.tables | views))

    @classmethod
    def load(cls, state: Arrays) -> "Features":
        tables = unpack_tables(unnest("tables", state))
        names = [name for name in tables if name.startswith(VIEW)]
        views = {name.removeprefix(VIEW): tables.pop(name).terms[0][0] for name in names}
        return cls(**unpack_json(state["about"]), tables=tables, views=views)


def compute_features(
    evidence: Evidence, params: Iterable[Any], cache: Cache | None, progress: Progress
) -> Features:
    """`params` holds the RelevanceParams of each model that is to be trained on the result.

    Only what they need is computed. The same evidence gives the same features, whatever the seeds.
    """
    needs: list[Needs] = [each.needs() for each in params]
    items, tags = evidence.applications.shape
    if not items or not tags:
        raise NotEnoughData("Relevance needs items and tags. Import some first.")
    if not any(need.paper or need.extended for need in needs):
        return Features(items, tags, [], {}, {})

    encoders = {need.encoder for need in needs if need.encoder}
    if len(encoders) > 1:
        raise ValueError("Models that share their features must share their text encoder.")

    evidence = evidence.with_blanks()
    # The encoder goes first: if it cannot be loaded, that is known before the reviews are read.
    vectors = None
    if encoders:
        vectors = _meanings(evidence, encoders.pop(), cache, progress.part(0, 0.8))
        progress = progress.part(0.8, 1)
    reviews, descriptions, both = _read_texts(evidence, progress.part(0, 0.4))
    paper = paper_features(evidence, both, progress.part(0.4, 0.6))
    tables, views = dict(paper.tables), {}
    if any(need.extended for need in needs):
        extended = extended_features(evidence, reviews, descriptions, paper, vectors, progress.part(0.6, 1))
        tables, views = tables | extended.tables, extended.views
    return Features(items, tags, _absent(evidence, reviews), tables, views)


def _meanings(evidence: Evidence, encoder: str, cache: Cache | None, progress: Progress) -> np.ndarray | None:
    try:
        return embed(texts_to_encode(evidence), encoder, cache, progress)
    except EncoderUnavailable as error:
        if encoder != DEFAULT_ENCODER:  # it was asked for by name
            raise NotEnoughData(f"{error} Or train without one: `--set use_encoder=false`.") from error
        error.report(progress)
        return None


def _read_texts(evidence: Evidence, progress: Progress) -> list[WordCounts]:
    """The words of the reviews, of the descriptions, and of both, in one vocabulary."""
    items = len(evidence.descriptions)
    # Reviews are counted in the upper half of the rows, and descriptions in the lower.
    texts = chain(evidence.reviews, enumerate(evidence.descriptions, start=items))
    counts = count_words(texts, 2 * items, evidence.tag_names, progress)
    upper, lower = (eye_array(items, 2 * items, k=start, dtype="f4", format="csr") for start in (0, items))
    return [counts.regrouped(groups) for groups in (upper, lower, upper + lower)]


def _absent(evidence: Evidence, reviews: WordCounts) -> list[str]:
    present = {
        "tag applications": evidence.applications.nnz,
        "reviews": reviews.stems.nnz,
        "star ratings": evidence.stars.nnz,
        "descriptions": any(evidence.descriptions),
        "autotags": evidence.autotags.nnz,
    }
    return [kind for kind, found in present.items() if not found]
