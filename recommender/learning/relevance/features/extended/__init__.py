"""What `genome` draws from the evidence, beyond the paper's features."""

import numpy as np

from core.progress import Progress
from recommender.learning.relevance.evidence import Evidence
from recommender.learning.relevance.features.extended.audience import add_reviews, add_stars
from recommender.learning.relevance.features.extended.builder import Builder
from recommender.learning.relevance.features.extended.details import add_credits, add_details
from recommender.learning.relevance.features.extended.meanings import add_meanings
from recommender.learning.relevance.features.extended.tags import add_tags
from recommender.learning.relevance.features.paper import PaperFeatures
from recommender.learning.relevance.features.words import WordCounts


def extended_features(
    evidence: Evidence,
    reviews: WordCounts,
    descriptions: WordCounts,
    paper: PaperFeatures,
    encoded: np.ndarray | None,
    progress: Progress,
) -> Builder:
    """`encoded` holds the vectors of `texts_to_encode`, if there is an encoder."""
    builder = Builder(evidence)
    progress.step(0, "Relating tags to each other")
    add_tags(builder, evidence, paper)
    add_stars(builder, evidence, paper)
    in_reviews = add_reviews(builder, reviews)
    progress.step(0.3, "Relating tags to titles and descriptions")
    in_details = add_details(builder, evidence, descriptions, progress.part(0.3, 0.5))
    add_credits(builder, evidence)
    if encoded is not None:
        progress.step(0.8, "Relating tags to the meaning of texts")
        add_meanings(builder, encoded, in_details, in_reviews)
    return builder
