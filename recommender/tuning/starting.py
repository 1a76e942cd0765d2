"""Asking for a tuning, and using what it found."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from catalog.models import Collection
from recommender.learning.evaluation.preprocessing import Preprocessing
from recommender.learning.model import Search
from recommender.models import Run, State
from recommender.reports.options import RELEVANCE, SUGGESTION, Options, family_of
from recommender.runs import queueing
from recommender.runs.jobs import TUNE
from recommender.training import checked_params, params_type_of
from tagsite.errors import Refusal

TRIALS, MOST_TRIALS = 30, 1000


class TuningOptions(Options):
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


def searches(model: str) -> dict[str, Search]:
    fields = params_type_of(model).model_fields
    return {
        name: mark for name, field in fields.items() for mark in field.metadata if isinstance(mark, Search)
    }


def tuning_run(collection: Collection, model: str, options: TuningOptions, fixed: Mapping[str, Any]) -> Run:
    """The `fixed` parameters are not searched."""
    params = checked_params(model, {"seed": options.seed, **fixed})
    if not searches(model):
        raise Refusal(f"{model} has no parameters to tune.")
    if searches(model).keys() <= params.keys():
        raise Refusal(f"Every parameter of {model} that can be tuned is set, so there is nothing to search.")
    spec = {"params": {model: params}, "options": options.for_family(family_of(model))}
    return queueing.create(collection, TUNE, model, spec)


def tuned_params(collection: Collection, model: str) -> dict[str, Any]:
    """The best of the model's latest tuning; none if it has had none."""
    tunings = collection.runs.filter(kind=TUNE, model=model, state=State.DONE)
    return tunings.values_list("result__params", flat=True).first() or {}
