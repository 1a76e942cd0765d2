"""Features from a sentence encoder's vectors. They reach even a tag that nothing carries or mentions."""

import numpy as np
from scipy.sparse import csr_array

from recommender.learning.relevance.evidence import Evidence
from recommender.learning.relevance.features.extended.builder import NEAREST, Builder
from recommender.learning.relevance.features.extended.details import autotag_lists
from recommender.learning.relevance.tables import Table, expanded
from recommender.learning.relevance.vectors import (
    centred,
    compact,
    cosines_without,
    main_axes,
    most_held,
    neighbours,
    unit_rows,
)

RANK = 128
MOST_CANDIDATES = 10_000


def texts_to_encode(evidence: Evidence) -> list[str]:
    """A text for each item, and then each tag's name."""
    parts = zip(evidence.titles, autotag_lists(evidence), evidence.descriptions, strict=True)
    return [*(". ".join(filter(None, texts)) for texts in parts), *evidence.tag_names]


def add_meanings(builder: Builder, encoded: np.ndarray, in_details: csr_array, in_reviews: csr_array) -> None:
    """The last two say which tags an item's details, and its reviews, mention."""
    applied = builder.applied
    texts, names = (expanded(centred(part)) for part in np.split(encoded, [builder.items]))
    axes = main_axes(np.vstack([texts, names, names]), RANK)
    texts, names = compact(texts @ axes), unit_rows(names @ axes)
    # With the blank tag, there is always a candidate.
    in_use = np.r_[most_held(applied + in_details, MOST_CANDIDATES), builder.tags - 1]
    alike = neighbours(names, in_use, NEAREST)
    # The higher the power of a cosine, the fewer tags count.
    similar, synonyms = alike.power(2), alike.power(6)
    name_to_tags = cosines_without(builder.distinctive @ names, builder.distinctive, names, names)
    # Its own factors, as arrays that several tables share are stored once.
    by_tags, by_name = name_to_tags.terms[0]
    builder.tables |= {
        "encoder+details/name_to_text": Table.product(texts, by_name),
        "encoder+tags/name_to_tags": name_to_tags,
        "encoder+tags/similar_applied": Table.product(applied, similar),
        "encoder+tags/synonym_applied": Table.product(applied, synonyms),
        "encoder+details/similar_mentioned": Table.product(in_details, similar),
        "encoder+reviews/similar_mentioned": Table.product(in_reviews, similar),
    }
    builder.views["encoder/tag.name"] = by_name
    builder.view("encoder+details", "text", texts)
    builder.view("encoder+tags", "tag_names", by_tags)
