"""What reports and tunings need to know about testing one family of models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic

import numpy as np

import recommender
from catalog.models import Collection
from core.progress import Progress
from recommender.experiments.document import Record
from recommender.experiments.options import ReportOptions, TuningOptions
from recommender.families import Data, Family, Snapshot
from recommender.learning.evaluation.splits import is_reserved
from recommender.learning.model import Arrays, Params
from recommender.training import full_params
from runs.jobs import Child
from runs.models import Run

LIBRARIES = ["implicit", "numpy", "scikit-learn", "scipy", "sentence-transformers", "torch"]


@dataclass(frozen=True)
class Protocol(Generic[Data]):
    family: Family[Data]
    floors: list[str]  # models that every report includes
    # A report: its parts, and then what they found.
    plan: Callable[[Run, Data, ReportOptions, Progress], list[Child]]
    conclude: Callable[[list[Run], ReportOptions], dict[str, Any]]
    # A tuning: the data without the reserved items, and a model's score on one fold of it.
    development_data: Callable[[Run, Data, TuningOptions, Progress], Arrays]
    score_fold: Callable[[Arrays, int, Any, Params, TuningOptions, Progress], float]
    goal: Callable[[TuningOptions], tuple[str, int]]  # in words, and 1 if more is better or -1 if less is
    blocks: Sequence[str] = ()  # read whatever the models are

    def snapshot(self, run: Run, progress: Progress) -> Data:
        """Reads the collection for the run's models, and records what was read."""
        progress.step(0, "Reading the collection")
        params = {model: full_params(model, given) for model, given in run.spec["params"].items()}
        snapshot = self.family.snapshot(run.collection, params, progress.part(0, 0), self.blocks)
        progress.fact("record", _record_of(run, snapshot, params).model_dump())
        return snapshot


def reserved_among(collection: Collection, item_ids: np.ndarray) -> np.ndarray:
    """A mask over these primary keys: the items that reports test on, and tuning never sees."""
    names = dict(collection.items.values_list("pk", "external_id"))
    return is_reserved(names.get(pk, "") for pk in item_ids.tolist())


def code_version() -> str:
    """The release, and a digest of the source, which also tells apart the states between releases."""
    digest = sha256()
    for path in sorted(Path(recommender.__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return f"{version('tagsite')}+{digest.hexdigest()[:12]}"


def _record_of(run: Run, snapshot: Snapshot, params: dict[str, Params]) -> Record:
    return Record(
        data_fingerprint=snapshot.fingerprint(),
        data=snapshot.summary(),
        seed=run.spec["options"]["seed"],
        options=run.spec["options"],
        params={model: its.model_dump(mode="json") for model, its in params.items()},
        code_version=code_version(),
        libraries={name: version(name) for name in LIBRARIES},
    )
