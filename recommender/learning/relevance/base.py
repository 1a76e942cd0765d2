"""What a relevance model learns from, and what it has to do.

    params = model_class.params_type(...)
    features = compute_features(evidence, [params], cache, progress)  # slow, and holds no answers
    model = model_class.train(features, answers, params, progress)    # once for each fold
    model.predict(items, tags, raters)
    model.genome(progress)                                            # items by `model.surveyed`

`features.save()` and `model.save()` give arrays, and `Features.load` and `model_class.load` take them
back. A loaded model needs neither the features nor the evidence, and neither torch nor the encoder.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from core.progress import Progress
from recommender.learning.model import Arrays, Model, NotEnoughData, Params, nest, unnest
from recommender.learning.relevance.evidence import Answers
from recommender.learning.relevance.features import Features, Needs
from recommender.learning.relevance.tables import (
    PairTable,
    pack_tables,
    unpack_tables,
    values_at,
    values_on_grid,
)

MIN_ANSWERS = 20
PAIRS_AT_ONCE = 65_536


class RelevanceParams(Params):
    def needs(self) -> Needs:
        """Which features `fit` finds in `features.tables`. By default, none."""
        return Needs()


@dataclass(frozen=True)
class Prediction:
    """Finite float32 arrays, one entry a pair."""

    rating: np.ndarray  # 1 to 5: the guess with the least absolute error
    relevance: np.ndarray  # 0 to 1: the expected answer; RMSE is measured on 1 + 4 * relevance
    disagreement: np.ndarray | None = None  # the standard deviation of an answer, in points
    distribution: np.ndarray | None = None  # pairs by five: the chance of each answer


@dataclass(frozen=True)
class RelevanceModel(Model):
    """Answers for every item and tag of the evidence, whether anyone rated it or not."""

    params_type: ClassVar[type[RelevanceParams]] = RelevanceParams
    personalises: ClassVar[bool] = False
    ranks_questions: ClassVar[bool] = False
    # For a report: a group of features in words, and the parameters that leave it out.
    ablations: ClassVar[dict[str, dict[str, Any]]] = {}

    shape: tuple[int, int]  # the evidence's numbers of items and tags
    surveyed: np.ndarray  # the tags that have an answer, even if only "not sure", in rising order
    tables: dict[str, PairTable]  # the model's inputs
    weights: Arrays  # what it makes of them

    @classmethod
    def train(cls, features: Features, answers: Answers, params: Any, progress: Progress) -> Self:
        """`params` is an instance of `params_type`. Pass the "not sure" answers too."""
        if (scored := len(answers.scored())) < MIN_ANSWERS:
            raise NotEnoughData(
                f"Training needs at least {MIN_ANSWERS} survey answers with a score, and there are {scored}. "
                "Run a study, or import answers."
            )
        progress.fact("absent", features.absent)
        tables, weights = cls.fit(features, answers, params, progress)
        return cls((features.items, features.tags), np.unique(answers.tags), tables, weights)

    @classmethod
    @abstractmethod
    def fit(
        cls, features: Features, answers: Answers, params: Any, progress: Progress
    ) -> tuple[dict[str, PairTable], Arrays]:
        """The model's `tables` and `weights`."""

    @abstractmethod
    def read(self, values: np.ndarray, tags: np.ndarray, raters: np.ndarray | None) -> Prediction:
        """The prediction for pairs that have these values, a column for each of `tables`."""

    def predict(self, items: np.ndarray, tags: np.ndarray, raters: np.ndarray | None = None) -> Prediction:
        """For any number of pairs. An item or a tag that is newer than the model goes in as UNKNOWN.

        A rater who is UNKNOWN, or gave no answer in training, gets the prediction for people at large,
        as does everyone unless the model `personalises`.
        """
        items, tags = np.asarray(items, np.int64), np.asarray(tags, np.int64)
        parts = []
        for start in range(0, max(len(items), 1), PAIRS_AT_ONCE):
            part = slice(start, start + PAIRS_AT_ONCE)
            values = values_at(self.tables, items[part], tags[part])
            parts.append(self.read(values, tags[part], None if raters is None else np.asarray(raters)[part]))
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return Prediction(*(None if f[0] is None else np.concatenate(f, dtype=np.float32) for f in fields))  # type: ignore[arg-type]

    def genome(self, progress: Progress, tags: np.ndarray | None = None) -> np.ndarray:
        """`predict`'s relevance, as float16, of every item against `tags`, by default `surveyed`.

        It is no part of the saved state: folds have no use for it, and it can be larger than the rest.
        """
        tags = self.surveyed if tags is None else np.asarray(tags, np.int64)
        genome = np.empty((self.shape[0], len(tags)), np.float16)
        height = max(1, 2 * PAIRS_AT_ONCE // max(len(tags), 1))
        for start in range(0, len(genome), height):
            progress.step(start / len(genome), "Scoring every item against every tag")
            items = np.arange(start, min(start + height, len(genome)))
            prediction = self.read(values_on_grid(self.tables, items, tags), np.tile(tags, len(items)), None)
            genome[items] = prediction.relevance.reshape(len(items), len(tags))
        return genome

    def priorities(self, items: np.ndarray, tags: np.ndarray) -> np.ndarray:
        """If it `ranks_questions`: for each pair, from 0 up, how much one more answer should teach it."""
        raise NotImplementedError

    def save(self) -> Arrays:
        state = {"shape": np.array(self.shape), "surveyed": self.surveyed}
        weights = {name: np.ascontiguousarray(array) for name, array in self.weights.items()}
        return state | nest("tables", pack_tables(self.tables)) | nest("weights", weights)

    @classmethod
    def load(cls, state: Arrays) -> Self:
        items, tags = state["shape"].tolist()
        tables = unpack_tables(unnest("tables", state))
        return cls((items, tags), state["surveyed"], tables, unnest("weights", state))


class PaperParams(RelevanceParams):
    calibrate: bool = Field(
        True,
        description="Rate with the median answer at the model's score, and give the mean one as relevance. "
        "Off, both are the score itself, as in the paper.",
    )

    def needs(self) -> Needs:
        return Needs(paper=True)


def fit_readout(scores: np.ndarray, answers: np.ndarray, params: PaperParams) -> Arrays:
    """How a model's one score gives a rating and a relevance. `scores` are about 0 to 1, one an answer."""
    if not params.calibrate:
        return {}
    order = np.argsort(scores, kind="stable")
    levels, starts = np.unique(scores[order], return_index=True)
    between = np.r_[-np.inf, (levels[1:] + levels[:-1]) / 2, np.inf]
    # Absolute error is the sum of four yes-or-no errors, so each step up has its own best cut.
    above = np.where(answers[order, None] > np.arange(1, 5), 1, -1)
    # Moving a cut past an answer adds an error if the answer is above the step, and else removes one.
    errors = np.vstack([np.zeros(4), np.add.reduceat(above, starts).cumsum(axis=0)])
    line = np.linalg.lstsq(np.c_[scores, np.ones(len(scores))], (answers - 1) / 4)[0]
    return {"cuts": between[errors.argmin(axis=0)], "line": line}


def read_out(scores: np.ndarray, weights: Arrays) -> Prediction:
    if "cuts" not in weights:
        relevance = scores.clip(0, 1)
        return Prediction(1 + 4 * relevance, relevance)
    slope, intercept = weights["line"]
    return Prediction(1 + np.searchsorted(weights["cuts"], scores), (slope * scores + intercept).clip(0, 1))
