"""Features from an item's own details: its title, description, autotags and credits."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, hstack

from core.progress import Progress
from recommender.learning.relevance.evidence import Evidence
from recommender.learning.relevance.features.extended.builder import Builder, standard_scores
from recommender.learning.relevance.features.extended.tags import ridge
from recommender.learning.relevance.features.paper import MOST_STEMS
from recommender.learning.relevance.features.words import WordCounts, count_words
from recommender.learning.relevance.tables import Table
from recommender.learning.relevance.vectors import (
    binary,
    logged,
    most_held,
    scaled_columns,
    sparse,
    tf_idf,
    unit_rows,
)

YEAR = re.compile(r"\((\d{4})\)\s*$")


def add_details(builder: Builder, evidence: Evidence, body: WordCounts, progress: Progress) -> csr_array:
    """`body` counts the descriptions. Returns which tags each item's details mention."""
    headings = map(" ".join, zip(evidence.titles, autotag_lists(evidence), _credits(evidence), strict=True))
    heading = count_words(enumerate(headings), builder.items, evidence.tag_names, progress)
    in_body = binary(body.stemmed_mentions)
    mentioned = binary(in_body + heading.stemmed_mentions)
    named = np.unique(body.tag_stems.indices)
    builder.tables |= {
        "details/in_heading": Table.of_sparse(binary(heading.stemmed_mentions)),
        "details/in_description": Table.of_sparse(logged(body.stemmed_mentions)),
        # The share of the tag's words that the description has, in any order.
        "details/words_in_description": Table.product(
            binary(body.stems[:, named]), unit_rows(body.tag_stems[:, named]) ** 2
        ),
        "details+tags/ridge": ridge(
            builder.applied, hstack([evidence.autotags, mentioned / 2], format="csr")
        ),
    }
    builder.of_items("details/item_words", np.log1p(body.stems.sum(axis=1)))
    builder.of_tags("details/tag_descriptions", np.log1p(in_body.sum(axis=0)))
    builder.of_tags("details/tag_headings", np.log1p(heading.stemmed_mentions.sum(axis=0)))
    # How far a mention can be trusted: the share of them where the tag was also applied.
    confirmed = (in_body * binary(builder.applied)).sum(axis=0)
    builder.of_tags("details+tags/tag_confirmed", (confirmed + 0.1) / (in_body.sum(axis=0) + 2))

    builder.sparse_view("details", "words", tf_idf(body.stems[:, most_held(body.stems, MOST_STEMS)]))
    builder.sparse_view("details", "autotags", evidence.autotags)
    years = np.array([int(found[1]) if (found := YEAR.search(t)) else np.nan for t in evidence.titles])
    builder.of_items("details/item_year", standard_scores(years))
    builder.number_view("details", "year", years, width=24)
    return mentioned


def add_credits(builder: Builder, evidence: Evidence) -> None:
    """How many of the other items by the same people carry the tag."""
    credits = [
        (row, name.strip()) for row, names in enumerate(_credits(evidence)) for name in names.split(",")
    ]
    numbers: dict[str, int] = {}
    places = [(row, numbers.setdefault(name, len(numbers))) for row, name in credits if name]
    rows, people = np.array(places, np.int32).reshape(-1, 2).T
    works = binary(sparse(1, rows, people, (builder.items, len(numbers))))
    works = works[:, most_held(works, len(numbers))]
    shares, carried = scaled_columns(works, 1 / (works.sum(axis=0) + 1)), binary(builder.applied)
    all_items = Table.product(shares, csr_array(carried.T @ works))
    less_itself = Table.of_sparse(csr_array(carried * -shares.sum(axis=1)[:, None]))
    builder.tables["details+tags/same_people"] = all_items + less_itself


def autotag_lists(evidence: Evidence) -> list[str]:
    held = np.split(evidence.autotags.indices, evidence.autotags.indptr[1:-1])
    return [", ".join(sorted(evidence.autotag_names[column] for column in columns)) for columns in held]


def _credits(evidence: Evidence) -> list[str]:
    """Each item's people, between commas."""

    def listed(names: object) -> Sequence[object]:
        return names if isinstance(names, list) else [names] if names else []

    people = ([*listed(extra.get("directedBy")), *listed(extra.get("starring"))] for extra in evidence.extras)
    return [", ".join(map(str, names)) for names in people]
