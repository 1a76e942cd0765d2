"""Training, whether the admin, the API, the command or the schedule asked for it."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from catalog.models import Collection
from core.errors import Refusal, describe
from core.progress import Progress
from recommender.families import Snapshot, entry_of, family_of
from recommender.learning.model import Params, Search
from recommender.models import ModelVersion
from recommender.vectors.encoding import slices_to_encode
from recommender.versions.publishing import Held, check_not_held, publish
from runs import queueing
from runs.jobs import TRAIN, Child
from runs.models import Run
from runs.progress import RunProgress


def params_type_of(model: str) -> type[Params]:
    return entry_of(model).model_class().params_type


def full_params(model: str, given: Mapping[str, Any]) -> Params:
    return params_type_of(model).model_validate(given)


def searches(model: str) -> dict[str, Search]:
    fields = params_type_of(model).model_fields
    return {
        name: mark for name, field in fields.items() for mark in field.metadata if isinstance(mark, Search)
    }


def parse_settings(texts: Sequence[str]) -> dict[str, str]:
    """Parameters as people type them."""
    if wrong := [text for text in texts if "=" not in text]:
        raise Refusal(f"“{wrong[0]}” is not KEY=VALUE.")
    return {key.strip(): value.strip() for key, value in (text.split("=", 1) for text in texts)}


def checked_params(model: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Only what was given, with its proper type, so that a preset can still fill in the rest."""
    params_type = params_type_of(model)
    if unknown := sorted(set(given) - set(params_type.model_fields)):
        raise Refusal(
            f"{model} has no parameter “{unknown[0]}”. It has {', '.join(params_type.model_fields)}."
        )
    try:
        return params_type.model_validate(given).model_dump(mode="json", include=set(given))
    except ValidationError as error:
        raise Refusal(f"{model}: {describe(error)}") from error


def params_by_model(models: Sequence[str], given: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Gives each of several models those of the parameters that it has."""
    fields = {model: set(params_type_of(model).model_fields) for model in models}
    unknown = set(given).difference(*fields.values())
    return {
        model: checked_params(model, {key: given[key] for key in given if key in names | unknown})
        for model, names in fields.items()
    }


def chosen_params(collection: Collection, model: str) -> dict[str, Any]:
    """Those that were set or tuned for the live version. The others follow the model's defaults."""
    live = collection.versions.filter(model=model, is_live=True)
    chosen, known = live.values_list("chosen_params", flat=True).first(), params_type_of(model).model_fields
    return {name: value for name, value in (chosen or {}).items() if name in known and value is not None}


def training_run(
    collection: Collection,
    model: str,
    params: Mapping[str, Any] | None = None,
    *,
    keep_params: bool = False,
    only_if_changed: bool = False,
) -> Run:
    """`only_if_changed` is for runs that nobody asked for, which also leave a restored version alone."""
    kept = chosen_params(collection, model) if keep_params else {}
    spec = {"params": checked_params(model, {**kept, **(params or {})}), "only_if_changed": only_if_changed}
    return queueing.create(collection, TRAIN, model, spec, entry_of(model).queue)


def train(run: Run, progress: RunProgress) -> dict[str, Any] | list[Child]:
    """Workers first share out the encoding, if there is much to do."""
    slices = slices_to_encode(run, Progress()) if family_of(run.model).reads_vectors(run.model) else []
    return slices or train_here(run, progress)


def train_here(run: Run, progress: RunProgress) -> dict[str, Any]:
    # A worker that died just after publishing has left nothing more to do.
    if published := ModelVersion.objects.filter(run=run).first():
        return {"version": published.number}
    try:
        return _train(run, progress)
    except Held as held:
        progress.log(f"Skipped: {held}")
        return {"skipped": True, "held": True}


def _train(run: Run, progress: RunProgress) -> dict[str, Any]:
    is_automatic = run.spec["only_if_changed"]
    if is_automatic:
        check_not_held(run.collection, run.model)
    progress.step(0, "Reading the collection")
    family, params = family_of(run.model), full_params(run.model, run.spec["params"])
    snapshot: Snapshot = family.snapshot(run.collection, {run.model: params}, progress.part(0, 0.05))
    fingerprint = snapshot.fingerprint()
    live = run.collection.versions.filter(model=run.model, is_live=True)
    if is_automatic and live.filter(data_fingerprint=fingerprint).exists():
        progress.log("Skipped: the data has not changed.")
        return {"skipped": True}
    progress.fact("data", snapshot.summary())
    progress.log("Read " + ", ".join(f"{count:,} {name}" for name, count in snapshot.summary().items()) + ".")
    for name, value in chosen_params(run.collection, run.model).items():
        if name not in run.spec["params"]:
            progress.log(f"The live version has {name}={value}. This run does not set {name}.")
    progress.step(0.05, f"Training {run.model}")
    trained = snapshot.train(entry_of(run.model).model_class(), params, progress.part(0.05, 0.97))
    progress.step(0.97, "Storing the model")
    version = ModelVersion(
        collection=run.collection,
        model=run.model,
        run=run,
        params=params.model_dump(mode="json"),
        chosen_params=run.spec["params"],
        facts=progress.facts,
        data_fingerprint=fingerprint,
    )
    publish(trained, version, progress, is_automatic=is_automatic)
    progress.log(f"{version} is live.")
    family.went_live(run.collection, trained, progress)
    return {"version": version.number}
