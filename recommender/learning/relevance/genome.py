"""The distribution of a pair's answers, from the evidence, from other answers, and from who is asked.

A linear trend in the evidence's features, a Gaussian process on what that leaves, and tallies of nearby
answers all go, with the features themselves, into small networks.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from recommender.learning.model import State
from recommender.learning.packing import nest, unnest
from recommender.learning.progress import Progress
from recommender.learning.relevance.base import (
    NOT_SURE,
    UNKNOWN,
    Answers,
    Features,
    Prediction,
    RelevanceModel,
)
from recommender.learning.relevance.genome_params import GenomeParams
from recommender.learning.relevance.kernel import PARTS, Process
from recommender.learning.relevance.likeness import item_factors, tag_factors
from recommender.learning.relevance.network import distribution, train_networks
from recommender.learning.relevance.tables import Table, pack_tables, unpack_tables, values_at
from recommender.learning.relevance.tallies import Tallies, rater_tallies
from recommender.learning.relevance.vectors import softened, standardiser

INNER_FOLDS = 10
TREND_RIDGE = 30
UNASKED_AN_ANSWER = 0.2
# In a survey a rater has nearly always answered for the tag before; in use, mostly not.
NEW_TAG_SHARE = 0.2
POINTS = np.arange(1, 6, dtype=np.float32)


class Genome(RelevanceModel):
    params_type = GenomeParams
    personalises = True
    ablations = {
        "text encoder": {"use_encoder": False},
        "tag applications": {"use_tags": False},
        "titles, descriptions, autotags and credits": {"use_details": False},
        "reviews": {"use_reviews": False},
        "star ratings": {"use_stars": False},
        "other answers": {"use_other_answers": False},
    }

    @classmethod
    def fit(
        cls, features: Features, answers: Answers, params: GenomeParams, progress: Progress
    ) -> tuple[dict[str, Table], State]:
        random = np.random.default_rng(params.seed)
        raters, numbers = np.unique(answers.raters, return_inverse=True)
        answers = replace(answers, raters=numbers).take(np.argsort(answers.tags, kind="stable"))
        scored, unsure = answers.scored(), answers.take(answers.scores == NOT_SURE)
        made_up = int(len(scored) * UNASKED_AN_ANSWER) if params.unasked else 0
        examples = scored + _unasked(features, answers, made_up, random)
        real = np.arange(len(examples)) < len(scored)

        progress.step(0, "Comparing items, and tags")
        own_tables = {name: table for name, table in features.tables.items() if params.uses(name)}
        values = values_at(own_tables, examples.items, examples.tags)
        own_scaling = standardiser(values[real])
        own = _own_inputs(values, own_scaling)
        trend = _ridge(own[real], scored.scores)
        items, tags = item_factors(features, params, scored), tag_factors(features, params, scored)
        tallies = Tallies(items, tags, answers)

        # The networks learn from inputs that never saw the answer in question, as will be so in use.
        # The last round holds nothing out, and what it learns is what the model keeps.
        folds = random.permutation(len(examples)) % INNER_FOLDS
        seen = folds[real, None] != np.arange(INNER_FOLDS + 1)
        posteriors = Process(scored, own[real], items, tags, len(raters)).posteriors(
            (scored.scores - own[real] @ trend).astype(np.float32),
            seen,
            params.noise,
            progress.part(0.1, 0.4),
        )
        by_fold = []
        for fold, posterior in enumerate(posteriors):
            progress.step(0.4 + 0.15 * fold / INNER_FOLDS, "Counting answers")
            known, held = scored.take(seen[:, fold]) + unsure, examples.take(folds == fold)
            tables = posterior.tables | tallies.tables(known) if params.use_other_answers else {}
            rater_tables = posterior.rater_tables | rater_tallies(known, len(raters), len(tags))
            learnt = values_at(tables, held.items, held.tags)
            rated = np.where(random.random(len(held)) < NEW_TAG_SHARE, UNKNOWN, held.tags)
            inputs = _inputs(own[folds == fold], learnt, trend, posterior.slopes[held.tags])
            by_fold.append((inputs, values_at(rater_tables, held.raters, rated)))

        unsorted = np.argsort(np.argsort(folds, kind="stable"))
        general, personal = (np.vstack(parts)[unsorted] for parts in zip(*by_fold, strict=True))
        scaling, rater_scaling = standardiser(general[real]), standardiser(personal[real])
        weights = train_networks(
            softened(general, scaling),
            softened(personal, rater_scaling),
            examples.scores,
            np.where(real, 1, params.unasked / UNASKED_AN_ANSWER),
            params,
            progress.part(0.56, 1),
        )
        weights |= {"own_scaling": own_scaling, "scaling": scaling, "rater_scaling": rater_scaling}
        weights |= {"trend": trend, "slopes": posterior.slopes, "raters": raters}
        return own_tables | tables, weights | nest("by_rater", pack_tables(rater_tables))

    @cached_property
    def rater_tables(self) -> dict[str, Table]:
        return unpack_tables(unnest("by_rater", self.weights))

    def read(self, values: np.ndarray, tags: np.ndarray, raters: np.ndarray | None) -> Prediction:
        weights = self.weights
        own, learnt = np.hsplit(values, [weights["own_scaling"].shape[1]])
        inputs = _inputs(
            _own_inputs(own, weights["own_scaling"]), learnt, weights["trend"], weights["slopes"][tags]
        )
        inputs = softened(inputs, weights["scaling"])
        chances = distribution(weights, inputs, None)
        if raters is not None and (known := np.isin(raters, weights["raters"])).any():
            personal = values_at(
                self.rater_tables, np.searchsorted(weights["raters"], raters[known]), tags[known]
            )
            chances[known] = distribution(
                weights, inputs[known], softened(personal, weights["rater_scaling"])
            )
        mean = chances @ POINTS
        median = 1 + (chances.cumsum(axis=1)[:, :4] < 0.5).sum(axis=1)
        spread = np.sqrt((chances @ POINTS**2 - mean**2).clip(0))
        return Prediction(median, ((mean - 1) / 4).clip(0, 1), spread, chances)


def _own_inputs(values: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    """The evidence's features, and last a constant."""
    return np.vstack([softened(values, scaling).T, np.ones(len(values), np.float32)]).T


def _ridge(own: np.ndarray, scores: np.ndarray) -> np.ndarray:
    penalty = np.diag([TREND_RIDGE] * (own.shape[1] - 1) + [0])
    return np.linalg.solve(own.T @ own + penalty, own.T @ scores).astype(np.float32)


def _inputs(own: np.ndarray, learnt: np.ndarray, trend: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """`learnt` holds the process's PARTS and then the tallies, unless other answers are left out."""
    linear = own @ trend
    if not learnt.shape[1]:
        return np.vstack([own.T, linear]).T
    sloped = np.einsum("nf,nf->n", own, slopes)
    return np.vstack(
        [own.T, learnt.T, linear, sloped, linear + sloped + learnt[:, : len(PARTS)].sum(axis=1)]
    ).T


def _unasked(features: Features, answers: Answers, count: int, random: np.random.Generator) -> Answers:
    """Random pairs that nobody was asked about, nor applied, as if answered "not at all"."""
    items = random.integers(features.items, size=count)
    tags = random.choice(np.unique(answers.tags), count)
    asked = np.isin(
        items * features.tags + tags, answers.items.astype(np.int64) * features.tags + answers.tags
    )
    applied = features.tables["tag_applied"].at(items, tags) > 0
    return Answers(items, tags, random.choice(answers.raters, count), np.ones(count, int)).take(
        ~asked & ~applied
    )
