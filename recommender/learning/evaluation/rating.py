"""The paper's protocol: cross-validation over the survey's answers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from recommender.learning.evaluation.splits import deal_folds
from recommender.learning.evaluation.statistics import Difference, paired_test
from recommender.learning.model import Arrays, NotEnoughData
from recommender.learning.relevance.evidence import NOT_SURE, Answers

BY_ANSWER, BY_PAIR, BY_ITEM, SHUFFLED = "answer", "pair", "item", "shuffled"


@dataclass(frozen=True)
class Folds:
    answers: Answers
    of_answer: np.ndarray
    count: int

    @classmethod
    def deal(cls, answers: Answers, split: str, count: int, seed: int) -> "Folds":
        """SHUFFLED is by answer, after the scores have been dealt to the answers at random."""
        rng = np.random.default_rng(seed)
        if split == SHUFFLED:
            answers = replace(answers, scores=rng.permutation(answers.scores))
        groups = {BY_PAIR: answers.pairs()[2], BY_ITEM: answers.items}.get(split, np.arange(len(answers)))
        scored = answers.scores != NOT_SURE
        if (found := len(np.unique(groups[scored]))) < count:
            unit = BY_ANSWER if split == SHUFFLED else split
            raise NotEnoughData(
                f"{count} folds by {unit} need {count} {unit}s with a score, and there are {found}. "
                "Run a study, or import answers."
            )
        return cls(answers, deal_folds(groups, scored, count, rng), count)

    def training(self, fold: int) -> Answers:
        return self.answers.take(self.of_answer != fold)

    def test_rows(self, fold: int) -> np.ndarray:
        return np.flatnonzero((self.of_answer == fold) & (self.answers.scores != NOT_SURE))

    def test(self, fold: int) -> Answers:
        return self.answers.take(self.test_rows(fold))


def guess(model: Any, asked: Answers, given_rater: bool = False) -> Arrays:
    """The two figures that errors are measured on, both on the scale of the answers."""
    prediction = model.predict(asked.items, asked.tags, asked.raters if given_rater else None)
    return {"rating": prediction.rating, "expected": 1 + 4 * prediction.relevance}


@dataclass(frozen=True)
class Guesses:
    """A guess for every scored answer, each made by a model that had not seen its fold."""

    folds: Folds
    by_fold: list[Arrays]

    def rows(self) -> np.ndarray:
        return np.concatenate([self.folds.test_rows(fold) for fold in range(self.folds.count)])

    def joined(self, figure: str) -> np.ndarray:
        """In the order of `rows`."""
        return np.concatenate([guesses[figure] for guesses in self.by_fold]).astype(float)

    def mae(self) -> np.ndarray:
        return np.array([np.abs(errors).mean() for errors in self._errors("rating")])

    def rmse(self) -> np.ndarray:
        return np.sqrt([np.square(errors).mean() for errors in self._errors("expected")])

    def _errors(self, figure: str) -> list[np.ndarray]:
        return [
            guesses[figure].astype(float) - self.folds.test(fold).scores
            for fold, guesses in enumerate(self.by_fold)
        ]


def best_constant(folds: Folds) -> Guesses:
    """The median and the mean of all the answers: no guess that ignores the question does better."""
    scores = folds.answers.scored().scores
    sizes = [len(folds.test_rows(fold)) for fold in range(folds.count)]
    return Guesses(
        folds,
        [{"rating": np.full(n, np.median(scores)), "expected": np.full(n, scores.mean())} for n in sizes],
    )


def leak_tests(shuffled: Guesses, models: int) -> dict[str, Difference]:
    """A model's errors on shuffled answers, less the best constant's."""
    constant = best_constant(shuffled.folds)
    return {
        "mae": paired_test(shuffled.mae(), constant.mae(), 2 * models),
        "rmse": paired_test(shuffled.rmse(), constant.rmse(), 2 * models),
    }


def leaks(tests: dict[str, Difference]) -> bool:
    return any(test["significant"] and test["value"] < 0 for test in tests.values())
