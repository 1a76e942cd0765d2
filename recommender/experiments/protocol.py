"""What reports and tunings need to know about testing one family of models."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic

import numpy as np

from catalog.models import Collection
from core.progress import Progress
from recommender.experiments.options import ReportOptions, TuningOptions
from recommender.families import Data, Family
from recommender.learning.evaluation.splits import is_reserved
from recommender.learning.model import Params, State
from runs.jobs import Child
from runs.models import Run


@dataclass(frozen=True)
class Protocol(Generic[Data]):
    family: Family[Data]
    floors: list[str]  # models that every report includes
    # A report: its parts, and then what they found.
    plan: Callable[[Run, Data, ReportOptions, Progress], list[Child]]
    conclude: Callable[[list[Run], ReportOptions], dict[str, Any]]
    # A tuning: the data without the reserved items, and a model's score on one fold of it.
    development_data: Callable[[Run, Data, TuningOptions, Progress], State]
    score_fold: Callable[[State, int, Any, Params, TuningOptions, Progress], float]
    goal: Callable[[TuningOptions], tuple[str, int]]  # in words, and 1 if more is better or -1 if less is


def reserved_among(collection: Collection, item_ids: np.ndarray) -> np.ndarray:
    """A mask over these primary keys: the items that reports test on, and tuning never sees."""
    names = dict(collection.items.values_list("pk", "external_id"))
    return is_reserved(names.get(pk, "") for pk in item_ids.tolist())
