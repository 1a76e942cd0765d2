"""What can be asked of a report or a tuning. Commands, the admin's forms and the API all come from here."""

from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import Field

from core.errors import Refusal
from recommender.families import RELEVANCE, SUGGESTION, Family
from recommender.learning.evaluation.preprocessing import Preprocessing

TEST_ITEMS, MOST_TEST_ITEMS = 2000, 20_000
TRIALS, MOST_TRIALS = 30, 1000
POPULAR, RANDOM = "popular", "random"  # the floors of every suggestion report


class ExperimentOptions(Preprocessing):
    """What reports and tunings share."""

    # The options that mean something to only one family of models.
    only_for: ClassVar[dict[Family[Any], list[str]]]

    seed: int = Field(0, ge=0, lt=2**31, description="The same seed and data give the same figures.")
    train_on_kept: bool = Field(
        False, description="Test items take part in training with their kept tags, as in the thesis."
    )

    def trainings(self, percents: Sequence[int]) -> list[list[int]]:
        """The shares of kept tags, grouped by the model that answers them."""
        return [[percent] for percent in percents] if self.train_on_kept else [list(percents)]

    def for_family(self, family: Family[Any]) -> dict[str, Any]:
        """As JSON, without the other family's options, which must not be set."""
        foreign = {name for other, names in self.only_for.items() if other is not family for name in names}
        if misplaced := self.model_dump(include=foreign, exclude_defaults=True):
            raise Refusal(f"The option “{next(iter(misplaced))}” does not apply to {family.name} models.")
        return self.model_dump(mode="json", exclude=foreign)


class ReportOptions(ExperimentOptions):
    only_for = {
        SUGGESTION: ["test_items", "train_on_kept", *Preprocessing.model_fields],
        RELEVANCE: ["folds", "shuffled"],
    }

    tuned: bool = Field(False, description="Use each model's latest tuned parameters, where it has any.")
    full: bool = Field(
        False,
        description="For relevance, add folds by pair and by item, and what each group of features is worth. "
        f"For suggestion, test up to {MOST_TEST_ITEMS:,} items.",
    )
    test_items: int | None = Field(
        None, ge=10, le=MOST_TEST_ITEMS, description=f"The most items to test on, if not {TEST_ITEMS:,}."
    )
    folds: int = Field(10, ge=2, le=20, description="How many folds the answers are split into.")
    shuffled: bool = Field(
        False, description="Add the leak check: on shuffled answers, no model may beat the best constant."
    )


class TuningOptions(ExperimentOptions):
    only_for = {SUGGESTION: ["thesis_goal", "train_on_kept", *Preprocessing.model_fields], RELEVANCE: []}

    trials: int | None = Field(
        None, ge=1, le=MOST_TRIALS, description=f"The most trials: {TRIALS}, unless there is a limit of time."
    )
    minutes: float | None = Field(None, gt=0, le=10_080, description="Start no more work after this long.")
    folds: int = Field(5, ge=2, le=20, description="How many folds each trial is scored on.")
    at_once: int = Field(
        4, ge=1, le=64, description="Trials in a round; their folds spread over the workers."
    )
    thesis_goal: bool = Field(
        False, description="Raise recall@3 at p = 50% alone, and not recall@3 and @10 at all three shares."
    )

    @property
    def most_trials(self) -> int:
        return self.trials or (MOST_TRIALS if self.minutes else TRIALS)
