"""The distribution of a pair's answers, from the evidence, from other answers, and from who is asked.

A linear trend in the evidence's features, a Gaussian process on what that leaves, and tallies of nearby
answers all go, with the features themselves, into small networks.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from core.progress import Progress
from recommender.learning.model import Arrays, nest, unnest
from recommender.learning.relevance.base import Prediction, RelevanceModel
from recommender.learning.relevance.evidence import NOT_SURE, UNKNOWN, Answers
from recommender.learning.relevance.features import Features
from recommender.learning.relevance.genome.network import distribution, train_networks
from recommender.learning.relevance.genome.params import GenomeParams
from recommender.learning.relevance.genome.process import PARTS, Process, item_factors, tag_factors
from recommender.learning.relevance.genome.tallies import Tallies, answer_counts, rater_tallies
from recommender.learning.relevance.tables import PairTable, pack_tables, unpack_tables, values_at
from recommender.learning.relevance.vectors import softened, standardiser

INNER_FOLDS = 10
TREND_RIDGE = 30
UNASKED_AN_ANSWER = 0.2  # random pairs that are drawn; `unasked_weight` says how much they count
# In a survey a rater has nearly always answered for the tag before; in use, mostly not.
NEW_TAG_SHARE = 0.2
POINTS = np.arange(1, 6, dtype=np.float32)


class Genome(RelevanceModel):
    params_type = GenomeParams
    personalises = ranks_questions = True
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
    ) -> tuple[dict[str, PairTable], Arrays]:
        random = np.random.default_rng(params.seed)
        # The process wants raters numbered from 0, and answers in order of tag.
        raters, numbers = np.unique(answers.raters, return_inverse=True)
        answers = replace(answers, raters=numbers).take(np.argsort(answers.tags, kind="stable"))
        scored, unsure = answers.scored(), answers.take(answers.scores == NOT_SURE)
        made_up = int(len(scored) * UNASKED_AN_ANSWER) if params.unasked_weight else 0
        examples = scored + _unasked(features, answers, made_up, random)
        real = np.arange(len(examples)) < len(scored)

        progress.step(0, "Comparing items, and tags")
        evidence_tables = {name: table for name, table in features.tables.items() if params.uses(name)}
        values = values_at(evidence_tables, examples.items, examples.tags)
        evidence_scaling = standardiser(values[real])
        evidence = _evidence_inputs(values, evidence_scaling)
        trend = _ridge(evidence[real], scored.scores)
        items, tags = item_factors(features, params, scored), tag_factors(features, params, scored)
        tallies = Tallies(items, tags, answers)

        # The networks learn from inputs that never saw the answer in question, as will be so in use.
        # One more round, the last, holds nothing out.
        folds = random.permutation(len(examples)) % INNER_FOLDS
        seen = folds[real, None] != np.arange(INNER_FOLDS + 1)
        posteriors = Process(scored, evidence[real], items, tags, len(raters)).posteriors(
            (scored.scores - evidence[real] @ trend).astype(np.float32),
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
            rater_tags = np.where(random.random(len(held)) < NEW_TAG_SHARE, UNKNOWN, held.tags)
            inputs = _inputs(evidence[folds == fold], learnt, trend, posterior.slopes[held.tags])
            by_fold.append((inputs, values_at(rater_tables, held.raters, rater_tags)))

        # The loop's last round has left in `tables`, `rater_tables` and `posterior` what the model keeps.
        unsorted = np.argsort(np.argsort(folds, kind="stable"))  # from the folds' order to the examples'
        general, personal = (np.vstack(parts)[unsorted] for parts in zip(*by_fold, strict=True))
        scaling, rater_scaling = standardiser(general[real]), standardiser(personal[real])
        weights = train_networks(
            softened(general, scaling),
            softened(personal, rater_scaling),
            examples.scores,
            np.where(real, 1, params.unasked_weight / UNASKED_AN_ANSWER),
            params,
            progress.part(0.56, 1),
        )
        weights |= {"evidence_scaling": evidence_scaling, "scaling": scaling, "rater_scaling": rater_scaling}
        weights |= {"trend": trend, "slopes": posterior.slopes, "raters": raters}
        return evidence_tables | tables, weights | nest("by_rater", pack_tables(rater_tables))

    @cached_property
    def rater_tables(self) -> dict[str, PairTable]:
        return unpack_tables(unnest("by_rater", self.weights))

    def priorities(self, items: np.ndarray, tags: np.ndarray) -> np.ndarray:
        """About the standard error of the pair's mean: high where the model is torn and few have answered."""
        disagreement = self.predict(items, tags).disagreement
        assert disagreement is not None
        return disagreement / np.sqrt(1 + answer_counts(self.tables, items, tags))

    def read(self, values: np.ndarray, tags: np.ndarray, raters: np.ndarray | None) -> Prediction:
        weights = self.weights
        evidence, learnt = np.hsplit(values, [weights["evidence_scaling"].shape[1]])
        evidence = _evidence_inputs(evidence, weights["evidence_scaling"])
        inputs = _inputs(evidence, learnt, weights["trend"], weights["slopes"][tags])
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


def _evidence_inputs(values: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    """The evidence's features, and last a constant."""
    return np.vstack([softened(values, scaling).T, np.ones(len(values), np.float32)]).T


def _ridge(evidence: np.ndarray, scores: np.ndarray) -> np.ndarray:
    penalty = np.diag([TREND_RIDGE] * (evidence.shape[1] - 1) + [0])
    return np.linalg.solve(evidence.T @ evidence + penalty, evidence.T @ scores).astype(np.float32)


def _inputs(evidence: np.ndarray, learnt: np.ndarray, trend: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """`learnt` holds the process's PARTS and then the tallies, unless other answers are left out."""
    linear = evidence @ trend
    if not learnt.shape[1]:
        return np.vstack([evidence.T, linear]).T
    sloped = np.einsum("nf,nf->n", evidence, slopes)
    return np.vstack(
        [evidence.T, learnt.T, linear, sloped, linear + sloped + learnt[:, : len(PARTS)].sum(axis=1)]
    ).T


def _unasked(features: Features, answers: Answers, count: int, random: np.random.Generator) -> Answers:
    """Random pairs that nobody was asked about, nor applied, as if answered "not at all"."""
    items = random.integers(features.items, size=count)
    tags = random.choice(np.unique(answers.tags), count)
    drawn = Answers(items, tags, random.choice(answers.raters, count), np.ones(count, int))
    applied = features.tables["tag_applied"].at(items, tags) > 0
    return drawn.take(~np.isin(drawn.pair_keys(), answers.pair_keys()) & ~applied)
