"""Vig, Sen and Riedl's multilevel regression: each tag's coefficients, pooled towards shared ones."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from core.progress import Progress
from recommender.learning.model import Arrays
from recommender.learning.relevance.base import PaperParams, Prediction, RelevanceModel, fit_readout, read_out
from recommender.learning.relevance.evidence import Answers
from recommender.learning.relevance.features import Features
from recommender.learning.relevance.features.paper import PAPER_FEATURES
from recommender.learning.relevance.tables import PairTable, values_at
from recommender.learning.relevance.vectors import standardised, standardiser

# Weak priors that keep the fit finite when there are few tags, or the answers are all alike.
PRIOR_TAGS, PRIOR_VARIANCE = 2, 0.02
SHARED_RIDGE = 0.1
LEAST_DISPERSION = 0.01


class VigParams(PaperParams):
    rounds: int = Field(60, ge=1, le=1000, description="Rounds of expectation-maximisation.")


class Vig(RelevanceModel):
    params_type = VigParams

    @classmethod
    def fit(
        cls, features: Features, answers: Answers, params: VigParams, progress: Progress
    ) -> tuple[dict[str, PairTable], Arrays]:
        answers = answers.scored()
        tables = {name: features.tables[name] for name in PAPER_FEATURES}
        values = values_at(tables, answers.items, answers.tags)
        scaling = standardiser(values)
        inputs = _inputs(values, scaling)
        rated, groups = np.unique(answers.tags, return_inverse=True)
        fit = fit_multilevel(inputs, (answers.scores - 1) / 4, groups, params.rounds, progress)
        coefficients = np.tile(fit.shared, (features.tags + 1, 1)).astype(np.float32)
        coefficients[rated] = fit.by_group
        readout = fit_readout(_scores(inputs, coefficients[answers.tags]), answers.scores, params)
        return tables, {"scaling": scaling, "coefficients": coefficients} | readout

    def read(self, values: np.ndarray, tags: np.ndarray, raters: np.ndarray | None) -> Prediction:
        inputs = _inputs(values, self.weights["scaling"])
        return read_out(_scores(inputs, self.weights["coefficients"][tags]), self.weights)


def _inputs(values: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    return np.c_[np.ones(len(values), np.float32), standardised(values, scaling)]


def _scores(inputs: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """The logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(np.einsum("nf,nf->n", inputs, coefficients) / 2)


@dataclass(frozen=True)
class Multilevel:
    shared: np.ndarray  # the mean of the groups' coefficients
    covariance: np.ndarray  # how they vary around it, which decides how much a group is pooled
    by_group: np.ndarray


def fit_multilevel(
    inputs: np.ndarray, targets: np.ndarray, groups: np.ndarray, rounds: int, progress: Progress
) -> Multilevel:
    """Penalised quasi-likelihood with a logistic link, for targets from 0 to 1.

    A round takes one Newton step in all the coefficients, then re-estimates the covariance and the noise.
    """
    rows, width = inputs.shape
    inputs = inputs.astype(np.float64)
    members = csr_array((np.ones(rows), (groups, np.arange(rows))))
    squares = np.einsum("nf,ng->nfg", inputs, inputs).reshape(rows, -1)
    identity, count = np.eye(width), members.shape[0]
    by_group, covariance, dispersion = np.zeros((count, width)), 0.1 * identity, 0.5
    for done in range(rounds):
        progress.step(done / rounds, "Fitting the multilevel regression")
        # Near its present coefficients b, a group's log likelihood is pull·b - b·information·b / 2.
        means = _scores(inputs, by_group[groups])
        variances = np.maximum(means * (1 - means), 1e-3)
        information = ((members * variances) @ squares).reshape(count, width, width) / dispersion
        pull = (members * (targets - means)) @ inputs / dispersion + np.matvec(information, by_group)

        # The shared coefficients first, with each group's own integrated out; then those, given these.
        precision = np.linalg.inv(covariance)
        posterior = np.linalg.inv(information + precision)
        gain = precision @ posterior
        shared = np.linalg.solve(
            (gain @ information).sum(axis=0) + SHARED_RIDGE * identity, np.matvec(gain, pull).sum(axis=0)
        )
        by_group = np.matvec(posterior, pull + precision @ shared)

        # The covariance counts how unsure the groups still are, or it would shrink to nothing.
        offsets = by_group - shared
        scatter = offsets.T @ offsets + posterior.sum(axis=0) + PRIOR_TAGS * PRIOR_VARIANCE * identity
        covariance = scatter / (count + PRIOR_TAGS)
        freedom = max(rows - width - np.einsum("gij,gji->", posterior, information), 1)
        dispersion = max(((targets - means) ** 2).sum() / variances.mean() / freedom, LEAST_DISPERSION)
    return Multilevel(shared, covariance, by_group)
