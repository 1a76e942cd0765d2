"""What can be asked of a report. The command's options, the admin's form and the API all come from here."""

from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import Field

from recommender.learning.evaluation.preprocessing import Preprocessing
from recommender.learning.registry import SUGGESTERS
from tagsite.errors import Refusal

TEST_ITEMS, MOST_TEST_ITEMS = 2000, 20_000
SUGGESTION, RELEVANCE = "suggestion", "relevance"
POPULAR, RANDOM = "popular", "random"  # the floors of every suggestion report


class Options(Preprocessing):
    """What reports and tunings share."""

    # The options that mean something to only one family of models.
    only_for: ClassVar[dict[str, list[str]]]

    seed: int = Field(0, ge=0, lt=2**31, description="The same seed and data give the same figures.")
    train_on_kept: bool = Field(
        False, description="Test items take part in training with their kept tags, as in the thesis."
    )

    def trainings(self, percents: Sequence[int]) -> list[list[int]]:
        """The shares of kept tags, grouped by the model that answers them."""
        return [[percent] for percent in percents] if self.train_on_kept else [list(percents)]

    def for_family(self, family: str) -> dict[str, Any]:
        """As JSON, without the other family's options, which must not be set."""
        foreign = set(self.only_for[SUGGESTION if family == RELEVANCE else RELEVANCE])
        if misplaced := self.model_dump(include=foreign, exclude_defaults=True):
            raise Refusal(f"The option “{next(iter(misplaced))}” does not apply to {family} models.")
        return self.model_dump(mode="json", exclude=foreign)


class ReportOptions(Options):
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


def family_of(model: str) -> str:
    return SUGGESTION if model in SUGGESTERS else RELEVANCE
