"""Every kind of run.

A job is a function of `(run, progress)`. It returns the run's result, a JSON object, or else a list of
`Child`; when those are all done it is called again, and finds them in `run.children`. It may be cut
short at any point and called afresh, so it must be safe to repeat. A `Refusal` fails it with that message.
"""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Job:
    path: str
    label: str
    result_template: str = ""  # shown on the run's page once it has ended
    curves_by: str = "epoch"
    tidy: str = ""  # a function of the run, called once its end is recorded, so that a retry lacks nothing


@dataclass(frozen=True)
class Child:
    kind: str
    model: str = ""
    spec: dict[str, Any] = field(default_factory=dict)
    queue: str = "default"


IMPORT, TRAIN, EVALUATE, TUNE = "import", "train", "evaluate", "tune"
DISCARD_FROZEN = "recommender.reports.frozen:discard"
JOBS = {
    IMPORT: Job(
        "recommender.imports.job:run_import",
        "Import",
        "recommender/imported.html",
        tidy="recommender.imports.job:delete_upload",
    ),
    TRAIN: Job("recommender.training:train", "Train", "recommender/trained.html"),
    EVALUATE: Job(
        "recommender.reports.job:evaluate", "Evaluate", "recommender/evaluated.html", tidy=DISCARD_FROZEN
    ),
    "evaluate-suggester": Job("recommender.reports.suggestion.job:try_suggester", "Test"),
    "evaluate-fold": Job("recommender.reports.relevance.job:try_fold", "Fold of"),
    TUNE: Job(
        "recommender.tuning.job:tune",
        "Tune",
        "recommender/tuned.html",
        curves_by="trial",
        tidy=DISCARD_FROZEN,
    ),
    "tune-fold": Job("recommender.tuning.trials:try_fold", "Trial fold of"),
}
