"""A report: asking for it, handing out its parts and, when they are done, writing it up."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models.fields.json import KT

from catalog.models import Collection
from core.errors import Refusal
from recommender.experiments.document import Report
from recommender.experiments.options import ReportOptions
from recommender.experiments.protocols import protocol_of
from recommender.experiments.tuning import tuned_params
from recommender.families import family_of
from recommender.training import checked_params, params_by_model
from runs import queueing
from runs.jobs import EVALUATE, Child
from runs.models import Run, RunQuerySet, State
from runs.progress import RunProgress


def report_run(
    collection: Collection, models: Sequence[str], options: ReportOptions, settings: Mapping[str, Any]
) -> Run:
    """A setting's key is a parameter, for every model that has it, or `model.parameter`."""
    if len({family_of(model) for model in models}) != 1:
        raise Refusal("A report compares suggesters or relevance models. Choose models of one kind.")
    protocol, models = protocol_of(models[0]), list(dict.fromkeys(models))
    params = {}
    for model, given in _settings_by_model([*models, *protocol.floors], settings).items():
        tuned = tuned_params(collection, model) if options.tuned else {}
        params[model] = checked_params(model, {**tuned, "seed": options.seed, **given})
    # The names are a list of their own, since Postgres does not keep the order of an object's keys.
    spec = {"models": models, "params": params, "options": options.for_family(protocol.family)}
    return queueing.create(collection, EVALUATE, ", ".join(models), spec)


def _settings_by_model(models: list[str], settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    by_model = params_by_model(models, {key: value for key, value in settings.items() if "." not in key})
    for key, value in settings.items():
        model, dot, name = key.partition(".")
        if dot and model not in by_model:
            raise Refusal(f"“{key}” is for {model}, which is not in this report.")
        if dot:
            by_model[model][name] = value
    return by_model


def reports_of(collection: Collection) -> RunQuerySet:
    """A report is the result of its run."""
    return collection.runs.filter(kind=EVALUATE, state=State.DONE)


def listed(reports: RunQuerySet) -> Any:
    """Enough of each for a list."""
    words = {name: KT(f"result__{name}") for name in ("title", "summary")}
    return reports.values("id", "model", "finished", **words)


def evaluate(run: Run, progress: RunProgress) -> dict[str, Any] | list[Child]:
    protocol = protocol_of(run.spec["models"][0])
    options = ReportOptions.model_validate(run.spec["options"])
    parts = list(run.children.defer("log", "curves").order_by("pk"))
    if not parts:
        return protocol.plan(run, protocol.snapshot(run, progress), options, progress.part(0, 0.05))

    progress.step(run.progress, "Working out the figures")
    refusals = {part.model: part.result["refused"] for part in parts if "refused" in part.result}
    trained = [part for part in parts if part.model not in refusals]
    if not any(part.model in run.spec["models"] for part in trained):
        raise Refusal(refusals[run.spec["models"][0]])
    findings = protocol.conclude(trained, options)
    findings["notices"] += [f"Left out: {model}. {reason}" for model, reason in refusals.items()]
    return Report(**findings, record=run.facts["record"]).model_dump(mode="json")
