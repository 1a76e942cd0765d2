"""Turns the one score of `vig` or `tagdl` into both a rating and a relevance."""

import numpy as np
from pydantic import Field

from recommender.learning.model import Arrays
from recommender.learning.relevance.base import Prediction, RelevanceParams
from recommender.learning.relevance.features import Needs


class PaperParams(RelevanceParams):
    calibrate: bool = Field(
        True,
        description="Rate with the median answer at the model's score, and give the mean one as relevance. "
        "Off, both are the score itself, as in the paper.",
    )

    def needs(self) -> Needs:
        return Needs(paper=True)


def fit_readout(scores: np.ndarray, answers: np.ndarray, params: PaperParams) -> Arrays:
    """`scores` are about 0 to 1, one for each answer."""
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
