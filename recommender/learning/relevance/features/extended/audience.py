"""Features from star ratings and reviews."""

import numpy as np
from scipy.sparse import csr_array

from recommender.learning.relevance.evidence import Evidence
from recommender.learning.relevance.features.extended.builder import Builder, standard_scores
from recommender.learning.relevance.features.paper import PaperFeatures, text_lsi
from recommender.learning.relevance.features.words import WordCounts
from recommender.learning.relevance.tables import Table
from recommender.learning.relevance.vectors import logged
from recommender.learning.suggesters.matrices import row_sizes


def add_stars(builder: Builder, evidence: Evidence, paper: PaperFeatures) -> None:
    applied, average = builder.applied, paper.tables["avg_rating"]
    builder.tables |= {"stars/average": average, "stars+tags/like_carriers": paper.tables["rating_sim"]}
    audience = np.log1p(row_sizes(evidence.stars))
    averages = average.grid(np.arange(builder.items), np.zeros(1, int))[:, 0]
    builder.of_items("stars/item_audience", audience)
    for name, values in {"audience": audience, "average": averages}.items():
        among_carriers = standard_scores(values) @ applied / (applied.sum(axis=0) + 2)
        builder.of_tags(f"stars+tags/tag_{name}", among_carriers)
    builder.views["stars/item.audience"] = paper.by_stars
    builder.number_view("stars", "average", averages, width=10)


def add_reviews(builder: Builder, reviews: WordCounts) -> csr_array:
    """Returns how much each item's reviews mention each tag."""
    mentions = Table.of_sparse(logged(reviews.stemmed_mentions))
    builder.tables |= {"reviews/mentions": mentions, "reviews/lsi": text_lsi(reviews)}
    builder.of_items("reviews/item_words", np.log1p(reviews.stems.sum(axis=1)))
    builder.of_tags("reviews/tag_mentions", np.log1p(reviews.stemmed_mentions.sum(axis=0)))
    return mentions.terms[0][0]
