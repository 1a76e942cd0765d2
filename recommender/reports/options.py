"""What can be asked of a report. The command's options, the admin's form and the API all come from here."""

from collections.abc import Iterable, Sequence

from pydantic import Field

from recommender.learning.evaluation.preprocessing import Preprocessing
from recommender.learning.registry import SUGGESTERS
from tagsite.errors import Refusal

TEST_ITEMS, MOST_TEST_ITEMS = 2000, 20_000
SUGGESTION, RELEVANCE = "suggestion", "relevance"
POPULAR, RANDOM = "popular", "random"  # the floors of every suggestion report
# The options that mean something to only one family of models.
ONLY_FOR = {
    SUGGESTION: [*Preprocessing.model_fields, "test_items", "train_on_kept", "thesis_goal"],
    RELEVANCE: ["shuffled"],
}


class Options(Preprocessing):
    """What reports and tunings share."""

    seed: int = Field(0, ge=0, lt=2**31, description="The same seed and data give the same figures.")
    train_on_kept: bool = Field(
        False, description="Test items take part in training with their kept tags, as in the thesis."
    )

    def trainings(self, percents: Sequence[int]) -> list[list[int]]:
        """The shares of kept tags, grouped by the model that answers them."""
        return [[percent] for percent in percents] if self.train_on_kept else [list(percents)]

    def refuse_if_set(self, names: Iterable[str], family: str) -> None:
        changed = self.model_dump(exclude_defaults=True)
        if name := next((name for name in names if name in changed), None):
            raise Refusal(f"The option “{name}” does not apply to {family} models.")

    def check_fits(self, family: str) -> None:
        self.refuse_if_set(ONLY_FOR[RELEVANCE if family == SUGGESTION else SUGGESTION], family)


class ReportOptions(Options):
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

    def check_fits(self, family: str) -> None:
        super().check_fits(family)
        self.refuse_if_set(["folds"] if family == SUGGESTION else [], family)


def family_of(model: str) -> str:
    return SUGGESTION if model in SUGGESTERS else RELEVANCE
