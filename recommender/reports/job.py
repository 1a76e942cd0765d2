"""A report's run: freeze the data and hand out the parts; then, when they are done, write it up."""

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

from recommender.learning.model import NotEnoughData
from recommender.models import Run
from recommender.reports.document import Report
from recommender.reports.options import ReportOptions
from recommender.reports.record import record_of
from recommender.runs.jobs import Child
from recommender.runs.recording import RunProgress
from recommender.training import take_snapshot
from tagsite.errors import Refusal

Part = Callable[[Run, RunProgress], dict[str, Any]]


def evaluate(run: Run, progress: RunProgress) -> dict[str, Any] | list[Child]:
    family = import_module(f"recommender.reports.{run.spec['family']}.job")
    options = ReportOptions.model_validate(run.spec["options"])
    parts = list(run.children.defer("log", "curves").order_by("pk"))
    if not parts:
        progress.step(0, "Reading the collection")
        snapshot = take_snapshot(run.collection, run.spec["models"][0])
        progress.fact("record", record_of(run, snapshot).model_dump())
        return family.plan(run, snapshot, options, progress.part(0, 0.05))

    progress.step(run.progress, "Working out the figures")
    refusals = {part.model: part.result["refused"] for part in parts if "refused" in part.result}
    trained = [part for part in parts if part.model not in refusals]
    if not any(part.model in run.spec["models"] for part in trained):
        raise Refusal(refusals[run.spec["models"][0]])
    findings = family.conclude(trained, options)
    findings["notices"] += [f"Left out: {model}. {reason}" for model, reason in refusals.items()]
    return Report(**findings, record=run.facts["record"]).model_dump(mode="json")


def may_refuse(part: Part) -> Part:
    """A model that cannot train on the data does not fail the others."""

    @wraps(part)
    def guarded(run: Run, progress: RunProgress) -> dict[str, Any]:
        try:
            return part(run, progress)
        except NotEnoughData as error:
            return {"refused": str(error)}

    return guarded
