"""What `genome` draws from the evidence, beyond the paper's features.

A table or a view is named `sources/what`, such as `encoder+tags/name_to_tags`, so that it can be left
out along with any of its sources. Views are the vectors that its kernels compare.
"""

import re
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from recommender.learning.progress import Progress
from recommender.learning.relevance.evidence import Evidence
from recommender.learning.relevance.paper_features import MOST_STEMS, PaperFeatures, text_lsi
from recommender.learning.relevance.tables import Table, expanded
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
from recommender.learning.relevance.words import WordCounts, count_words

TEXT_RANK, SPARSE_RANK = 128, 64
MOST_PREDICTORS, RIDGE = 2500, 100
MOST_CANDIDATES, NEAREST = 10_000, 30
YEAR = re.compile(r"\((\d{4})\)\s*$")


def texts_to_encode(evidence: Evidence) -> list[str]:
    """A text for each item, and then each tag's name."""
    parts = zip(evidence.titles, _autotag_lists(evidence), evidence.descriptions, strict=True)
    return [*(". ".join(filter(None, texts)) for texts in parts), *evidence.tag_names]


class ExtendedFeatures:
    def __init__(
        self,
        evidence: Evidence,
        reviews: WordCounts,
        descriptions: WordCounts,
        paper: PaperFeatures,
        encoded: np.ndarray | None,
        progress: Progress,
    ) -> None:
        self.tables: dict[str, Table] = {}
        self.views: dict[str, np.ndarray] = {}
        self.items, self.tags = evidence.applications.shape
        self.applied = logged(evidence.applications)
        self.distinctive = tf_idf(evidence.applications)

        progress.step(0, "Relating tags to each other")
        self._add_tags(evidence, paper)
        self._add_stars(evidence, paper)
        self._add_reviews(reviews)
        progress.step(0.3, "Relating tags to titles and descriptions")
        mentioned = self._add_details(evidence, descriptions, progress.part(0.3, 0.5))
        self._add_credits(evidence)
        if encoded is not None:
            progress.step(0.8, "Relating tags to the meaning of texts")
            self._add_meanings(encoded[: self.items], encoded[self.items :], mentioned)

    def _add_tags(self, evidence: Evidence, paper: PaperFeatures) -> None:
        carried = binary(self.applied)
        holders = carried.sum(axis=0)
        self.tables |= {
            "tags/applied": paper.tables["tag_applied"],
            "tags/lsi": paper.tables["tag_lsi_sim"],
            "tags/count": Table.of_sparse(self.applied),
            "tags/ridge": self._ridge(self.applied, holds_tags=True),
        }
        together = csr_array(carried.T @ carried)
        together = together - diags_array(together.diagonal())
        damped = (holders + 3) ** -0.5
        given = strongest(lambda tags: together[tags].toarray() / (holders + 5), self.tags, NEAREST)
        alike = strongest(
            lambda tags: together[tags].toarray() * damped * damped[tags, None], self.tags, NEAREST
        )
        self.tables["tags/implied"] = Table.product(self.applied, given.power(2))
        self.tables["tags/companions"] = Table.product(self.distinctive, alike)
        self._of_items("tags/item_tags", np.log1p(carried.sum(axis=1)))
        self._of_items("tags/item_total", np.log1p(evidence.applications.sum(axis=1)))
        self._of_tags("tags/tag_items", np.log1p(holders))
        self._of_tags("tags/tag_repeats", np.log((evidence.applications.sum(axis=0) + 1) / (holders + 1)))
        self._view("tags", "tags", centred(self.distinctive @ main_axes(self.distinctive, SPARSE_RANK)))

    def _add_stars(self, evidence: Evidence, paper: PaperFeatures) -> None:
        average = paper.tables["avg_rating"]
        self.tables |= {"stars/average": average, "stars+tags/like_carriers": paper.tables["rating_sim"]}
        audience = np.log1p(np.diff(evidence.stars.indptr))
        averages = average.grid(np.arange(self.items), np.zeros(1, int))[:, 0]
        self._of_items("stars/item_audience", audience)
        for name, values in {"audience": audience, "average": averages}.items():
            self._of_tags(
                f"stars+tags/tag_{name}", _scores(values) @ self.applied / (self.applied.sum(axis=0) + 2)
            )
        self.views["stars/item.audience"] = paper.by_stars
        self._view("stars", "average", _bumps(averages, 10))

    def _add_reviews(self, reviews: WordCounts) -> None:
        self.tables["reviews/mentions"] = Table.of_sparse(logged(reviews.stemmed_mentions))
        self.tables["reviews/lsi"] = text_lsi(reviews)
        self._of_items("reviews/item_words", np.log1p(reviews.stems.sum(axis=1)))
        self._of_tags("reviews/tag_mentions", np.log1p(reviews.stemmed_mentions.sum(axis=0)))

    def _add_details(self, evidence: Evidence, body: WordCounts, progress: Progress) -> csr_array:
        """Returns which tags each item's own texts mention."""
        headings = map(
            " ".join, zip(evidence.titles, _autotag_lists(evidence), _credits(evidence), strict=True)
        )
        heading = count_words(enumerate(headings), self.items, evidence.tag_names, progress)
        in_body = binary(body.stemmed_mentions)
        mentioned = binary(in_body + heading.stemmed_mentions)
        named = np.unique(body.tag_stems.indices)
        self.tables |= {
            "details/in_heading": Table.of_sparse(binary(heading.stemmed_mentions)),
            "details/in_description": Table.of_sparse(logged(body.stemmed_mentions)),
            "details/words_in_description": Table.product(
                binary(body.stems[:, named]), unit_rows(body.tag_stems[:, named]) ** 2
            ),
            "details+tags/ridge": self._ridge(hstack([evidence.autotags, mentioned / 2], format="csr")),
        }
        self._of_items("details/item_words", np.log1p(body.stems.sum(axis=1)))
        self._of_tags("details/tag_descriptions", np.log1p(in_body.sum(axis=0)))
        self._of_tags("details/tag_headings", np.log1p(heading.stemmed_mentions.sum(axis=0)))
        confirmed = (in_body * binary(self.applied)).sum(axis=0)
        self._of_tags("details+tags/tag_confirmed", (confirmed + 0.1) / (in_body.sum(axis=0) + 2))

        words = tf_idf(body.stems[:, most_held(body.stems, MOST_STEMS)])
        self._view("details", "words", centred(words @ main_axes(words, SPARSE_RANK)))
        self._view(
            "details", "autotags", centred(evidence.autotags @ main_axes(evidence.autotags, SPARSE_RANK))
        )
        years = np.array([int(found[1]) if (found := YEAR.search(t)) else np.nan for t in evidence.titles])
        self._of_items("details/item_year", _scores(years))
        self._view("details", "year", _bumps(years, 24))
        return mentioned

    def _add_credits(self, evidence: Evidence) -> None:
        """How many of the other items by the same people carry the tag."""
        credits = [
            (row, name.strip()) for row, names in enumerate(_credits(evidence)) for name in names.split(",")
        ]
        numbers: dict[str, int] = {}
        places = [(row, numbers.setdefault(name, len(numbers))) for row, name in credits if name]
        rows, people = np.array(places, np.int32).reshape(-1, 2).T
        works = binary(sparse(1, rows, people, (self.items, len(numbers))))
        works = works[:, most_held(works, len(numbers))]
        shares, carried = scaled_columns(works, 1 / (works.sum(axis=0) + 1)), binary(self.applied)
        own = Table.of_sparse(csr_array(carried * -shares.sum(axis=1)[:, None]))
        self.tables["details+tags/same_people"] = Table.product(shares, csr_array(carried.T @ works)) + own

    def _add_meanings(self, texts: np.ndarray, names: np.ndarray, mentioned: csr_array) -> None:
        texts, names = expanded(centred(texts)), expanded(centred(names))
        axes = main_axes(np.vstack([texts, names, names]), TEXT_RANK)
        texts, names = compact(texts @ axes), unit_rows(names @ axes)
        of_tags = self.distinctive @ names
        # With the blank tag, there is always a candidate.
        in_use = np.r_[most_held(self.applied + mentioned, MOST_CANDIDATES), self.tags - 1]
        alike = neighbours(names, in_use, NEAREST)
        similar = alike.power(2)
        name_to_tags = cosines_without(of_tags, self.distinctive, names, names)
        by_tags, by_name = name_to_tags.terms[0]
        self.tables |= {
            "encoder+details/name_to_text": Table.product(texts, by_name),
            "encoder+tags/name_to_tags": name_to_tags,
            "encoder+tags/similar_applied": Table.product(self.applied, similar),
            "encoder+tags/synonym_applied": Table.product(self.applied, alike.power(6)),
            "encoder+details/similar_mentioned": Table.product(mentioned, similar),
            "encoder+reviews/similar_mentioned": Table.product(
                self.tables["reviews/mentions"].terms[0][0], similar
            ),
        }
        self.views["encoder/tag.name"] = by_name
        self._view("encoder+details", "text", texts)
        self._view("encoder+tags", "tag_names", by_tags)

    def _view(self, sources: str, name: str, vectors: np.ndarray) -> None:
        """A way to see items, and through the items that carry them, tags."""
        sums = self.applied.T @ expanded(vectors)
        self.views[f"{sources}/item.{name}"] = vectors
        sources = sources if sources.endswith("tags") else f"{sources}+tags"
        self.views[f"{sources}/tag.{name}"] = centred(sums)
        self.tables[f"{sources}/like_carriers.{name}"] = centroid_similarity(vectors, self.applied)
        coherence = np.linalg.norm(sums, axis=1) / (self.applied.sum(axis=0) + 2)
        self._of_tags(f"{sources}/tag_coherence.{name}", coherence)

    def _ridge(self, inputs: csr_array, holds_tags: bool = False) -> Table:
        """Each tag regressed on the commonest inputs (EASE), in units of the tag's own spread."""
        used = most_held(inputs, MOST_PREDICTORS)
        inputs = inputs[:, used].astype(np.float32)
        gram = (inputs.T @ inputs).toarray()
        inverse = np.linalg.inv(gram + RIDGE * np.eye(len(used), dtype=np.float32))
        together = csr_array(self.applied.T @ inputs)

        def weights_of(tags: np.ndarray) -> np.ndarray:
            weights = together[tags] @ inverse
            if holds_tags:  # No tag may predict itself.
                rows, own = np.nonzero(tags[:, None] == used)
                weights[rows] = -inverse[own] / inverse[own, own][:, None]
            return weights

        weights = strongest(weights_of, self.tags, 2 * NEAREST)
        spread = np.sqrt((weights * (weights @ gram)).sum(axis=1) / self.items)
        return Table.product(inputs, csr_array(weights * (1 / (spread + 1e-3))[:, None]))

    def _of_items(self, name: str, values: np.ndarray) -> None:
        self.tables[name] = Table.of_items(values, self.tags)

    def _of_tags(self, name: str, values: np.ndarray) -> None:
        self.tables[name] = Table.of_tags(values, self.items)


def _autotag_lists(evidence: Evidence) -> list[str]:
    held = np.split(evidence.autotags.indices, evidence.autotags.indptr[1:-1])
    return [", ".join(sorted(evidence.autotag_names[column] for column in columns)) for columns in held]


def _credits(evidence: Evidence) -> list[str]:
    """Each item's people, between commas."""

    def listed(names: object) -> Sequence[object]:
        return names if isinstance(names, list) else [names] if names else []

    people = ([*listed(extra.get("directedBy")), *listed(extra.get("starring"))] for extra in evidence.extras)
    return [", ".join(map(str, names)) for names in people]


def _scores(values: np.ndarray) -> np.ndarray:
    """Standard scores, with 0 for NaN."""
    known = values[~np.isnan(values)]
    return (
        np.nan_to_num((values - known.mean()) / (known.std() + 1e-3)) if len(known) else np.zeros(len(values))
    )


def _bumps(values: np.ndarray, count: int) -> np.ndarray:
    """Numbers as vectors, whose cosine falls as the numbers move apart."""
    distances = (_scores(values).clip(-3, 3)[:, None] - np.linspace(-3, 3, count)) * count / 9
    return centred(np.exp(-(distances**2)) * ~np.isnan(values)[:, None])
