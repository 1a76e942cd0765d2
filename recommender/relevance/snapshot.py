"""A collection and its survey as the relevance models see them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Window
from django.db.models.functions import DenseRank
from scipy.sparse import csr_array

from catalog.models import Collection, ItemAutotag, ItemTag, Review, StarRating
from core.arrays import fingerprint_of, positions, read_numbers, sparse_matrix
from core.errors import TooLarge
from core.progress import Progress
from recommender.learning.model import Arrays, nest
from recommender.learning.relevance.base import RelevanceModel
from recommender.learning.relevance.evidence import UNKNOWN, Answers, Evidence
from recommender.learning.relevance.features import Features, compute_features
from recommender.learning.relevance.navigator import fit_navigator
from recommender.learning.suggesters.matrices import row_sizes
from recommender.relevance.cache import StorageCache
from recommender.versions.files import Trained
from survey.labels import tag_kinds
from survey.models import Answer

REVIEWS_AT_ONCE = 500
APPLICATIONS_SAMPLED = 1000
# Items times surveyed tags. At two bytes each, that is a gigabyte in every web process.
MOST_GENOME_SCORES = 500_000_000


@dataclass(frozen=True)
class Reviews:
    """Reads the texts anew each time, a batch a query, so that no query stays open while a run writes."""

    ids: np.ndarray
    rows: np.ndarray  # of their items

    def __iter__(self) -> Iterator[tuple[int, str]]:
        for start in range(0, len(self.ids), REVIEWS_AT_ONCE):
            part = slice(start, start + REVIEWS_AT_ONCE)
            row_of = dict(zip(self.ids[part].tolist(), self.rows[part].tolist(), strict=True))
            texts = Review.objects.filter(pk__in=row_of).order_by("pk").values_list("pk", "text")
            yield from ((row_of[pk], text) for pk, text in texts)


@dataclass(frozen=True)
class RelevanceSnapshot:
    evidence: Evidence
    answers: Answers  # "not sure" included; raters are primary keys
    simulated_answers: int
    item_ids: np.ndarray  # the primary key of each row, rising
    tag_ids: np.ndarray  # and of each column
    tag_kinds: list[str]  # for each column: "subjective", "objective" or ""
    popularity: np.ndarray  # for each row
    reviews: Reviews
    cache: StorageCache

    def fingerprint(self) -> str:
        evidence = self.evidence
        return fingerprint_of(
            [
                *(self.item_ids, self.tag_ids, self.popularity, self.reviews.ids),
                *(evidence.titles, evidence.descriptions, evidence.tag_names, evidence.autotag_names),
                [json.dumps(extra, sort_keys=True) for extra in evidence.extras],
                *(evidence.applications, evidence.autotags, evidence.stars),
                *vars(self.answers).values(),
            ]
        )

    def summary(self) -> dict[str, int]:
        return {
            "items": len(self.item_ids),
            "tags": len(self.tag_ids),
            "answers": len(self.answers),
            **({"simulated answers": self.simulated_answers} if self.simulated_answers else {}),
            "user-tags on items": int(self.evidence.applications.nnz),
            "star ratings": int(self.evidence.stars.nnz),
            "reviews": len(self.reviews.ids),
        }

    def features(self, params: Iterable[Any], progress: Progress) -> Features:
        """For the models that have these parameters."""
        return compute_features(self.evidence, params, self.cache, progress)

    def train(self, model_class: Any, params: Any, progress: Progress) -> Trained:
        self._check_genome_size()
        features = self.features([params], progress.part(0, 0.5))
        model = model_class.train(features, self.answers, params, progress.part(0.5, 0.75))
        return Trained(model, context_of(model, self, progress.part(0.75, 1)))

    def _check_genome_size(self) -> None:
        items, tags = len(self.item_ids), len(np.unique(self.answers.tags))
        if items * tags > MOST_GENOME_SCORES:
            raise TooLarge(
                f"{items:,} items by {tags:,} surveyed tags make a genome of {items * tags:,} scores, and "
                f"the limit is {MOST_GENOME_SCORES:,}. Block some of those tags, or split the collection."
            )


def take(collection: Collection) -> RelevanceSnapshot:
    """Every item gets a row, and every tag in use a column."""
    items = collection.items.order_by("pk").values_list("pk", "popularity", "title", "description", "extra")
    item_ids, popularity, titles, descriptions, extras = _columns(items, 5)
    tag_ids, tag_names = _columns(collection.tags.in_use().order_by("pk").values_list("pk", "name"), 2)
    autotag_ids, autotag_names = _columns(collection.autotags.order_by("pk").values_list("pk", "name"), 2)
    rows, columns = np.array(item_ids, np.int64), np.array(tag_ids, np.int64)

    tagged = read_numbers(ItemTag.objects.filter(item__collection=collection), "item", "tag", "count")
    autotagged = read_numbers(
        ItemAutotag.objects.filter(item__collection=collection), "item", "autotag", "confidence"
    )
    reviews = _reviews(collection, rows)
    evidence = Evidence(
        titles=titles,
        descriptions=descriptions,
        extras=list(map(_read_part, extras)),
        tag_names=tag_names,
        applications=sparse_matrix(rows, columns, tagged),
        autotag_names=autotag_names,
        autotags=sparse_matrix(rows, np.array(autotag_ids, np.int64), autotagged),
        stars=_stars(collection, rows),
        reviews=reviews,
    )
    answers = _answers(collection, rows, columns)
    simulated = list(collection.raters.filter(simulated=True).values_list("pk", flat=True))
    kinds = tag_kinds(collection)
    return RelevanceSnapshot(
        evidence=evidence,
        answers=answers,
        simulated_answers=int(np.isin(answers.raters, simulated).sum()),
        item_ids=rows,
        tag_ids=columns,
        tag_kinds=[kinds.get(pk, "") for pk in tag_ids],
        popularity=np.array(popularity, np.int64),
        reviews=reviews,
        cache=StorageCache(collection.pk),
    )


def _read_part(extra: Any) -> dict[str, Any]:
    """The rest is whatever columns an import kept, which may be private."""
    names = ("avgRating", "directedBy", "starring") if isinstance(extra, dict) else ()
    return {name: extra[name] for name in names if name in extra}


def _columns(rows: Iterable[tuple], width: int) -> list[tuple]:
    return list(zip(*rows, strict=True)) or [()] * width


def _reviews(collection: Collection, item_ids: np.ndarray) -> Reviews:
    ids, items = read_numbers(Review.objects.filter(item__collection=collection), "pk", "item")
    rows = positions(item_ids, items)
    order = np.argsort(ids)
    known = order[rows[order] >= 0]
    return Reviews(ids[known].astype(np.int64), rows[known])


def _stars(collection: Collection, item_ids: np.ndarray) -> csr_array:
    ratings = StarRating.objects.filter(item__collection=collection)
    numbered = ratings.annotate(person=Window(DenseRank(), order_by="user"))
    cells = read_numbers(numbered, "item", "person", "stars")
    return sparse_matrix(item_ids, np.unique(cells[1]), cells)


def _answers(collection: Collection, item_ids: np.ndarray, tag_ids: np.ndarray) -> Answers:
    """In an order that does not depend on the database's, so that a seed gives the same folds."""
    counted = Answer.objects.counted(collection)
    items, tags, raters, scores = read_numbers(counted, "item", "tag", "rater", "score").astype(np.int64)
    answers = Answers(positions(item_ids, items), positions(tag_ids, tags), raters, scores)
    ordered = answers.take(np.lexsort((raters, tags, items)))
    return ordered.take((ordered.items >= 0) & (ordered.tags >= 0))


def context_of(model: RelevanceModel, data: RelevanceSnapshot, progress: Progress) -> Arrays:
    """What a version stores beside its model, so that serving has little left to work out."""
    genome = model.genome(progress)
    applications = data.evidence.applications
    reviews = np.bincount(data.reviews.rows, minlength=len(genome))
    # An import may give the number of an item's star ratings, as its popularity, without the ratings.
    stars = np.maximum(data.popularity, row_sizes(data.evidence.stars))
    navigator = fit_navigator(
        genome, applications.sum(axis=0)[model.surveyed], applications.sum(axis=1) + stars + reviews
    )
    return {
        "item_ids": data.item_ids,
        "tag_ids": data.tag_ids,
        "rater_ids": np.unique(data.answers.scored().raters),
        "simulated_answers": np.array([data.simulated_answers]),
        "answers_by_tag": np.bincount(data.answers.tags, minlength=len(data.tag_ids)),
        "typical_application": _typical_application(model, *applications.nonzero()),
        "genome": genome,
        **nest("navigator", navigator),
    }


def _typical_application(model: RelevanceModel, items: np.ndarray, tags: np.ndarray) -> np.ndarray:
    """The item and tag of the application whose relevance is the median. It stands in for newer ones."""
    if not len(items):
        return np.array([UNKNOWN, UNKNOWN])
    sample = np.random.default_rng(0).permutation(len(items))[:APPLICATIONS_SAMPLED]
    middle = sample[np.argsort(model.predict(items[sample], tags[sample]).relevance)[len(sample) // 2]]
    return np.array([items[middle], tags[middle]])
