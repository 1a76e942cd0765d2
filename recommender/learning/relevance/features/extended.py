"""What `genome` draws from the evidence, beyond the paper's features.

Each table and view is named `sources/what`, such as `encoder+tags/name_to_tags`, so that it can be left out
along with any of its sources. Views are the vectors by which `genome` compares items, and tags.
"""

import re
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from core.progress import Progress
from recommender.learning.relevance.evidence import Evidence
from recommender.learning.relevance.features.paper import MOST_STEMS, PaperFeatures, text_lsi
from recommender.learning.relevance.features.words import WordCounts, count_words
from recommender.learning.relevance.tables import PairTable, expanded
from recommender.learning.relevance.vectors import (
    binary,
    centred,
    centroid_similarity,
    compact,
    cosines_without,
    logged,
    main_axes,
    most_held,
    neighbours,
    scaled_columns,
    sparse,
    strongest,
    tf_idf,
    unit_rows,
)
from recommender.learning.suggesters.matrices import row_sizes

SPARSE_RANK = 64
NEAREST = 30  # related tags that are kept for each tag


class Builder:
    """A small number added to a count, here and in the features, keeps a rare tag's ratio near zero."""

    def __init__(self, evidence: Evidence) -> None:
        self.tables: dict[str, PairTable] = {}
        self.views: dict[str, np.ndarray] = {}
        self.items, self.tags = evidence.applications.shape
        self.applied = logged(evidence.applications)
        self.distinctive = tf_idf(evidence.applications)

    def of_items(self, name: str, values: np.ndarray) -> None:
        self.tables[name] = PairTable.of_items(values, self.tags)

    def of_tags(self, name: str, values: np.ndarray) -> None:
        self.tables[name] = PairTable.of_tags(values, self.items)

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


MOST_PREDICTORS, RIDGE = 2500, 100


def add_tags(builder: Builder, evidence: Evidence, paper: PaperFeatures) -> None:
    applied, tags = builder.applied, builder.tags
    carried = binary(applied)
    holders = carried.sum(axis=0)
    together = csr_array(carried.T @ carried)
    together = together - diags_array(together.diagonal())
    damped = (holders + 3) ** -0.5
    # For each tag: the chance of it given another tag, and its cosine with that other.
    given = strongest(lambda rows: together[rows].toarray() / (holders + 5), tags, NEAREST)
    alike = strongest(lambda rows: together[rows].toarray() * damped * damped[rows, None], tags, NEAREST)
    builder.tables |= {
        "tags/applied": paper.tables["tag_applied"],
        "tags/lsi": paper.tables["tag_lsi_sim"],
        "tags/count": PairTable.of_sparse(applied),
        "tags/ridge": ridge(applied, applied, inputs_are_tags=True),
        "tags/implied": PairTable.product(applied, given.power(2)),
        "tags/companions": PairTable.product(builder.distinctive, alike),
    }
    builder.of_items("tags/item_tags", np.log1p(carried.sum(axis=1)))
    builder.of_items("tags/item_total", np.log1p(evidence.applications.sum(axis=1)))
    builder.of_tags("tags/tag_items", np.log1p(holders))
    builder.of_tags("tags/tag_repeats", np.log((evidence.applications.sum(axis=0) + 1) / (holders + 1)))
    builder.sparse_view("tags", "tags", builder.distinctive)


def ridge(applied: csr_array, inputs: csr_array, inputs_are_tags: bool = False) -> PairTable:
    """Each tag regressed on the commonest inputs (EASE), in units of the tag's own spread."""
    items, tags = applied.shape
    used = most_held(inputs, MOST_PREDICTORS)
    inputs = inputs[:, used].astype(np.float32)
    gram = (inputs.T @ inputs).toarray()
    inverse = np.linalg.inv(gram + RIDGE * np.eye(len(used), dtype=np.float32))
    together = csr_array(applied.T @ inputs)

    def weights_of(some_tags: np.ndarray) -> np.ndarray:
        weights = together[some_tags] @ inverse
        if inputs_are_tags:
            # No tag may predict itself. Its row of the inverse gives its regression on all the others.
            rows, own = np.nonzero(some_tags[:, None] == used)
            weights[rows] = -inverse[own] / inverse[own, own][:, None]
        return weights

    weights = strongest(weights_of, tags, 2 * NEAREST)
    spread = np.sqrt((weights * (weights @ gram)).sum(axis=1) / items)
    return PairTable.product(inputs, csr_array(weights * (1 / (spread + 1e-3))[:, None]))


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
    mentions = PairTable.of_sparse(logged(reviews.stemmed_mentions))
    builder.tables |= {"reviews/mentions": mentions, "reviews/lsi": text_lsi(reviews)}
    builder.of_items("reviews/item_words", np.log1p(reviews.stems.sum(axis=1)))
    builder.of_tags("reviews/tag_mentions", np.log1p(reviews.stemmed_mentions.sum(axis=0)))
    return mentions.terms[0][0]


YEAR = re.compile(r"\((\d{4})\)\s*$")


def add_details(builder: Builder, evidence: Evidence, body: WordCounts, progress: Progress) -> csr_array:
    """`body` counts the descriptions. Returns which tags each item's details mention."""
    headings = map(" ".join, zip(evidence.titles, autotag_lists(evidence), _credits(evidence), strict=True))
    heading = count_words(enumerate(headings), builder.items, evidence.tag_names, progress)
    in_body = binary(body.stemmed_mentions)
    mentioned = binary(in_body + heading.stemmed_mentions)
    named = np.unique(body.tag_stems.indices)
    builder.tables |= {
        "details/in_heading": PairTable.of_sparse(binary(heading.stemmed_mentions)),
        "details/in_description": PairTable.of_sparse(logged(body.stemmed_mentions)),
        # The share of the tag's words that the description has, in any order.
        "details/words_in_description": PairTable.product(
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
    all_items = PairTable.product(shares, csr_array(carried.T @ works))
    less_itself = PairTable.of_sparse(csr_array(carried * -shares.sum(axis=1)[:, None]))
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
        "encoder+details/name_to_text": PairTable.product(texts, by_name),
        "encoder+tags/name_to_tags": name_to_tags,
        "encoder+tags/similar_applied": PairTable.product(applied, similar),
        "encoder+tags/synonym_applied": PairTable.product(applied, synonyms),
        "encoder+details/similar_mentioned": PairTable.product(in_details, similar),
        "encoder+reviews/similar_mentioned": PairTable.product(in_reviews, similar),
    }
    builder.views["encoder/tag.name"] = by_name
    builder.view("encoder+details", "text", texts)
    builder.view("encoder+tags", "tag_names", by_tags)
