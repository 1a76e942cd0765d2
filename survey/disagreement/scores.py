"""Answers as arrays, counted by pair."""

from functools import cached_property

import numpy as np

from core.arrays import read_numbers
from survey.models import NOT_SURE, SCALE, AnswerQuerySet

POINTS = np.array(list(SCALE))


class PairScores:
    """`rater`, `score` and `pair` have a row for each score; `item`, `tag` and `counts` for each pair."""

    def __init__(self, answers: AnswerQuerySet) -> None:
        rater, item, tag, score = read_numbers(answers, "rater", "item", "tag", "score").astype(np.int64)
        self.rater_keys, rater, self.answers_by_rater = np.unique(
            rater, return_inverse=True, return_counts=True
        )
        sure = score != NOT_SURE
        self.not_sure = int((~sure).sum())
        self.rater = rater[sure]
        self.score = score[sure]
        span = tag.max(initial=0) + 1
        pairs, self.pair = np.unique((item * span + tag)[sure], return_inverse=True)
        self.item, self.tag = np.divmod(pairs, span)
        cells = np.bincount(self.pair * len(POINTS) + self.score - 1, minlength=len(pairs) * len(POINTS))
        self.counts = cells.reshape(-1, len(POINTS))
        self.sizes = np.bincount(self.pair)
        self.means = np.bincount(self.pair, self.score) / self.sizes

    @cached_property
    def shared(self) -> np.ndarray:
        """The rows of the pairs that have more than one score. Disagreement is measured on these."""
        return np.flatnonzero(self.sizes > 1)

    @cached_property
    def squares(self) -> np.ndarray:
        """Each pair's sum of squares around its mean."""
        return np.bincount(self.pair, (self.score - self.means[self.pair]) ** 2)

    @cached_property
    def deviations(self) -> np.ndarray:
        """The sample standard deviation of each shared pair."""
        return np.sqrt(self.squares[self.shared] / (self.sizes[self.shared] - 1))

    def error_around_means(self) -> float:
        return float(np.abs(self.score - self.means[self.pair]).mean())

    def error_around_medians(self) -> float:
        # No guess has a smaller absolute error than the median, and some point of the scale does as well.
        errors = self.counts[self.shared] @ np.abs(POINTS[:, None] - POINTS)
        return float(errors.min(axis=1).sum() / len(self.score))
