"""The distribution of a pair's answers, from the evidence, from other answers, and from who is asked."""

from dataclasses import replace
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from recommender.learning.model import Search, State
from recommender.learning.packing import nest, unnest
from recommender.learning.progress import Progress
from recommender.learning.relevance import kernel
from recommender.learning.relevance.base import (
    NOT_SURE,
    Answers,
    Features,
    Prediction,
    RelevanceModel,
    RelevanceParams,
)
from recommender.learning.relevance.encoder import DEFAULT_ENCODER
from recommender.learning.relevance.features import Needs
from recommender.learning.relevance.network import distribution, train_networks
from recommender.learning.relevance.tables import Table, pack_tables, unpack_tables, values_at
from recommender.learning.relevance.tallies import Tallies, rater_tallies
from recommender.learning.relevance.vectors import softened, standardiser

INNER_FOLDS = 10
# How much each view counts when items, or tags, are compared; and how fast likeness then falls off.
ITEM_VIEWS = {
    "autotags": 57,
    "tag_names": 44,
    "audience": 25,
    "tags": 15,
    "text": 10,
    "words": 8,
    "average": 2,
}
TAG_VIEWS = {"tag_names": 115, "autotags": 75, "name": 45, "tags": 6}
ITEM_SHARPNESS, TAG_SHARPNESS = 1.6, 2.4
# Real raters are mostly met on tags that they have not rated, and a survey's mostly are not.
NEW_TAG_SHARE = 0.2
POINTS = np.arange(1, 6, dtype=np.float32)


class GenomeParams(RelevanceParams):
    encoder: str = Field(
        DEFAULT_ENCODER, min_length=1, max_length=500, description="A sentence encoder's name, or its folder."
    )
    use_encoder: bool = Field(True, description="Compare the meanings of tags and texts, with the encoder.")
    use_tags: bool = Field(True, description="Use the tags that people applied.")
    use_details: bool = Field(True, description="Use titles, descriptions, autotags and credits.")
    use_reviews: bool = Field(True, description="Use reviews.")
    use_stars: bool = Field(True, description="Use star ratings.")
    use_other_answers: bool = Field(True, description="Use the answers for this and for like items and tags.")
    unasked: float = Field(
        0.05,
        ge=0,
        le=1,
        description="The weight, against all answers, of random pairs taken as 'not at all'. A survey asks "
        "about likely pairs, so with none, tags seem to apply to items of which little is known.",
    )
    noise: Annotated[float, Search(0.3, 3, log=True)] = Field(
        0.74, ge=0.05, le=100, description="The variance of one answer; more trusts each answer less."
    )
    members: int = Field(6, ge=1, le=32, description="Networks whose predictions are averaged.")
    hidden: Annotated[int, Search(16, 128, log=True)] = Field(
        64, ge=4, le=512, description="Units in a network's first layer."
    )
    epochs: Annotated[int, Search(4, 30)] = Field(10, ge=1, le=200, description="Passes over the answers.")
    learning_rate: Annotated[float, Search(1e-3, 2e-2, log=True)] = Field(
        4e-3, gt=0, le=0.1, description="AdamW's highest rate."
    )
    weight_decay: Annotated[float, Search(0.02, 3, log=True)] = Field(
        0.5, ge=0, le=10, description="AdamW's pull of the weights towards zero."
    )

    def needs(self) -> Needs:
        return Needs(extended=True, encoder=self.encoder if self.use_encoder else "")

    def uses(self, name: str) -> bool:
        """Whether all the sources of an extended feature are in use."""
        sources, found, _ = name.partition("/")
        return bool(found) and all(getattr(self, f"use_{source}") for source in sources.split("+"))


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
        examples = scored + _unasked(features, answers, len(scored) // 4 if params.unasked else 0, random)
        real = slice(len(scored))

        progress.step(0, "Comparing items, and tags")
        own = {name: table for name, table in features.tables.items() if params.uses(name)}
        values = values_at(own, examples.items, examples.tags)
        weights = {"raters": raters, "own_scaling": standardiser(values[real])}
        inputs = _with_constant(softened(values, weights["own_scaling"]))
        weights["trend"] = _ridge(inputs[real], scored.scores)
        items = _factors(features, params, "item", scored.items)
        tags = _factors(features, params, "tag", scored.tags)
        tallies = Tallies(items, tags, answers)

        # The networks learn from features that never saw the answer in question, as will be so in use.
        folds = random.permutation(len(examples)) % INNER_FOLDS
        seen = folds[real, None] != np.arange(INNER_FOLDS + 1)
        process = kernel.Process(scored, inputs[real], items, tags, len(raters))
        residuals = (scored.scores - inputs[real] @ weights["trend"]).astype(np.float32)
        posteriors = process.posteriors(residuals, seen, params.noise, progress.part(0.1, 0.4))
        general, personal = [], []
        for fold, posterior in enumerate(posteriors):
            progress.step(0.4 + 0.015 * fold, "Counting answers")
            known = scored.take(seen[:, fold]) + unsure
            tables = posterior.tables | tallies.tables(known) if params.use_other_answers else {}
            rater_tables = posterior.rater_tables | rater_tallies(known, len(raters), len(tags))
            weights["slopes"] = posterior.slopes
            held = examples.take(folds == fold)  # none in the last round, which sees every answer
            learnt = values_at(tables, held.items, held.tags)
            general.append(_inputs(inputs[folds == fold], learnt, held.tags, weights))
            new = random.random(len(held)) < NEW_TAG_SHARE
            personal.append(values_at(rater_tables, held.raters, np.where(new, -1, held.tags)))

        order = np.argsort(folds, kind="stable")
        is_real = order < len(scored)
        importance = np.where(is_real, 1, 4 * params.unasked)
        general, personal = np.vstack(general), np.vstack(personal)
        weights |= {
            "scaling": standardiser(general[is_real]),
            "rater_scaling": standardiser(personal[is_real]),
        }
        networks = train_networks(
            softened(general, weights["scaling"]),
            softened(personal, weights["rater_scaling"]),
            examples.scores[order],
            importance,
            params,
            progress.part(0.57, 1),
        )
        return own | tables, weights | networks | nest("by_rater", pack_tables(rater_tables))

    @cached_property
    def rater_tables(self) -> dict[str, Table]:
        return unpack_tables(unnest("by_rater", self.weights))

    def read(self, values: np.ndarray, tags: np.ndarray, raters: np.ndarray | None) -> Prediction:
        weights = self.weights
        own, learnt = np.hsplit(values, [weights["own_scaling"].shape[1]])
        inputs = _inputs(_with_constant(softened(own, weights["own_scaling"])), learnt, tags, weights)
        inputs = softened(inputs, weights["scaling"])
        chances = distribution(weights, inputs, None)
        if raters is not None:
            known = np.isin(raters, weights["raters"])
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


def _with_constant(inputs: np.ndarray) -> np.ndarray:
    return np.vstack([inputs.T, np.ones(len(inputs), np.float32)]).T


def _ridge(inputs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    penalty = np.diag([kernel.TREND_RIDGE] * (inputs.shape[1] - 1) + [0])
    return np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ scores).astype(np.float32)


def _inputs(own: np.ndarray, learnt: np.ndarray, tags: np.ndarray, weights: State) -> np.ndarray:
    trend = own @ weights["trend"]
    if not learnt.shape[1]:
        return np.vstack([own.T, trend]).T
    sloped = np.einsum("nf,nf->n", own, weights["slopes"][tags])
    return np.vstack([own.T, learnt.T, trend, sloped, trend + sloped + learnt[:, :3].sum(axis=1)]).T


def _factors(features: Features, params: GenomeParams, side: str, rated: np.ndarray) -> np.ndarray:
    shares, sharpness, rank, height = {
        "item": (ITEM_VIEWS, ITEM_SHARPNESS, kernel.ITEM_RANK, features.items + 1),
        "tag": (TAG_VIEWS, TAG_SHARPNESS, kernel.TAG_RANK, features.tags + 1),
    }[side]
    views = [
        (view, share)
        for name, view in features.views.items()
        if params.uses(name) and view.any() and (share := shares.get(name.partition(f"/{side}.")[2]))
    ]
    total = sum(share for _, share in views)
    parts = [view.astype(np.float32) * (sharpness * share / total) ** 0.5 for view, share in views]
    return kernel.kernel_factors(np.hstack([np.zeros((height, 1), np.float32), *parts]), rated, rank)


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
