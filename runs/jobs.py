"""What a kind of run is. `JOBS` in the settings lists them.

A job is a function of `(run, progress)`. It returns the run's result, a JSON object, or else a list of
`Child`; when those are all done it is called again, and finds them in `run.children`. It may be cut
short at any point and called afresh, so it must be safe to repeat. A `Refusal` fails it with that message.
"""

from dataclasses import dataclass, field
from typing import Any

IMPORT, TRAIN, EVALUATE, TUNE = "import", "train", "evaluate", "tune"
TASK = "tagsite.execute_run"  # Celery's name for its one task


@dataclass(frozen=True)
class Job:
    path: str
    label: str
    result_template: str = ""  # shown on the run's page once it has ended
    curves_by: str = "epoch"
    tidy: str = ""  # a function of the run, called once its end is recorded, so that a retry lacks nothing
    is_owed: bool = False  # it keeps a promise to someone, so nobody may cancel it


@dataclass(frozen=True)
class Child:
    kind: str
    model: str = ""
    spec: dict[str, Any] = field(default_factory=dict)
    queue: str = "default"
