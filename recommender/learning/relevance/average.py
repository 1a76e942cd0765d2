"""The paper's floor: the mean answer, whatever the pair."""

import numpy as np

from core.progress import Progress
from recommender.learning.model import Arrays
from recommender.learning.relevance.base import Prediction, RelevanceModel, RelevanceParams
from recommender.learning.relevance.evidence import Answers
from recommender.learning.relevance.features import Features
from recommender.learning.relevance.tables import PairTable


class Average(RelevanceModel):
    @classmethod
    def fit(
        cls, features: Features, answers: Answers, params: RelevanceParams, progress: Progress
    ) -> tuple[dict[str, PairTable], Arrays]:
        return {}, {"mean": answers.scored().scores.mean(keepdims=True)}

    def read(self, values: np.ndarray, tags: np.ndarray, raters: np.ndarray | None) -> Prediction:
        rating = np.repeat(self.weights["mean"], len(tags))
        return Prediction(rating, (rating - 1) / 4)
