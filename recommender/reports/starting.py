"""Asking for a report, and finding the finished ones."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models.fields.json import KT

from catalog.models import Collection
from recommender.models import Run, RunQuerySet, State
from recommender.reports.options import POPULAR, SUGGESTION, ReportOptions, family_of
from recommender.runs import queueing
from recommender.runs.jobs import EVALUATE
from recommender.training import checked_params, entry_of, params_by_model
from recommender.tuning.starting import tuned_params
from tagsite.errors import Refusal


def report_run(
    collection: Collection, models: Sequence[str], options: ReportOptions, settings: Mapping[str, Any]
) -> Run:
    """A setting's key is a parameter, for every model that has it, or `model.parameter`."""
    for model in models:
        entry_of(model)
    families = {family_of(model) for model in models}
    if len(families) != 1:
        raise Refusal("A report compares suggesters or relevance models. Choose models of one kind.")
    (family,) = families
    models = list(dict.fromkeys(models))
    floors = [POPULAR] if family == SUGGESTION else []
    params = {}
    for model, given in _settings_by_model([*models, *floors], settings).items():
        tuned = tuned_params(collection, model) if options.tuned else {}
        params[model] = checked_params(model, {**tuned, "seed": options.seed, **given})
    # The names are a list of their own, since Postgres does not keep the order of an object's keys.
    spec = {"family": family, "models": models, "params": params, "options": options.for_family(family)}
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
