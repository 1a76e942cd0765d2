"""Training, whether the admin, the API, the command or the schedule asked for it."""

from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import Any, Protocol

from pydantic import ValidationError

from catalog.models import Collection
from recommender.learning.model import Params
from recommender.learning.progress import Progress
from recommender.learning.registry import MODELS, SUGGESTERS, Entry
from recommender.models import ModelVersion, Run
from recommender.runs import queueing
from recommender.runs.jobs import TRAIN
from recommender.runs.recording import RunProgress
from recommender.versions.files import Trained
from recommender.versions.publishing import publish
from tagsite.errors import NotReady, Refusal, describe


class Snapshot(Protocol):
    """A collection's data as one family of models sees it."""

    def fingerprint(self) -> str:
        """The same for the same data."""

    def summary(self) -> dict[str, int]:
        """How much there is of what."""

    def train(self, model_class: Any, params: Any, progress: Progress) -> Trained: ...


def take_snapshot(collection: Collection, model: str) -> Any:
    collection.refresh_from_db(fields=["import_unfinished"])
    if collection.import_unfinished:
        raise NotReady(
            "The collection's last import did not finish. Import the same files again to complete it."
        )
    family = "suggestions" if model in SUGGESTERS else "relevance"
    return resolve_name(f"recommender.{family}.snapshot:take")(collection)


def entry_of(model: str) -> Entry:
    if model not in MODELS:
        raise Refusal(f"There is no model called “{model}”. Choose from {', '.join(MODELS)}.")
    return MODELS[model]


def params_type_of(model: str) -> type[Params]:
    return entry_of(model).model_class().params_type


def full_params(model: str, given: Mapping[str, Any]) -> Params:
    return params_type_of(model).model_validate(given)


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


def training_run(
    collection: Collection,
    model: str,
    params: Mapping[str, Any] | None = None,
    *,
    only_if_changed: bool = False,
) -> Run:
    spec = {"params": checked_params(model, params or {}), "only_if_changed": only_if_changed}
    return queueing.create(collection, TRAIN, model, spec, entry_of(model).queue)


def train(run: Run, progress: RunProgress) -> dict[str, Any]:
    # A worker that died just after publishing has left nothing more to do.
    if published := ModelVersion.objects.filter(run=run).first():
        return {"version": published.number}
    progress.step(0, "Reading the collection")
    snapshot: Snapshot = take_snapshot(run.collection, run.model)
    fingerprint = snapshot.fingerprint()
    live = run.collection.versions.filter(model=run.model, is_live=True)
    if run.spec["only_if_changed"] and live.filter(data_fingerprint=fingerprint).exists():
        progress.log("Skipped: the data has not changed.")
        return {"skipped": True}
    progress.fact("data", snapshot.summary())
    progress.log("Read " + ", ".join(f"{count:,} {name}" for name, count in snapshot.summary().items()) + ".")
    progress.step(0.05, f"Training {run.model}")
    params = full_params(run.model, run.spec["params"])
    trained = snapshot.train(entry_of(run.model).model_class(), params, progress.part(0.05, 0.97))
    progress.step(0.97, "Storing the model")
    version = ModelVersion(
        collection=run.collection,
        model=run.model,
        run=run,
        params=params.model_dump(mode="json"),
        facts=progress.facts,
        data_fingerprint=fingerprint,
    )
    publish(trained, version, progress)
    progress.log(f"{version} is live.")
    if run.model == "genome":
        resolve_name("recommender.relevance.priorities:store_priorities")(run.collection, trained, progress)
    return {"version": version.number}
