"""A tuning: rounds of trials, each fold of which is a part. The first trial searches nothing."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import accumulate, groupby
from statistics import mean
from typing import Any

from django.utils import timezone

from catalog.models import Collection
from core.errors import Refusal
from core.progress import Progress
from recommender.experiments.options import TuningOptions
from recommender.experiments.parts import fetch, may_refuse, share
from recommender.experiments.protocols import protocol_of
from recommender.families import entry_of, family_of
from recommender.training import checked_params, full_params, searches
from runs import queueing
from runs.jobs import TUNE, Child
from runs.models import Run, State
from runs.progress import RunProgress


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


def starting_point(tuning: Run) -> str:
    """What its first trial is called: a fixed parameter may make that something else than the defaults."""
    fixed = full_params(tuning.model, tuning.spec["params"][tuning.model])
    return "defaults" if fixed == full_params(tuning.model, {"seed": fixed.seed}) else "given parameters"


@dataclass(frozen=True)
class Trial:
    number: int  # from 1
    params: dict[str, Any]
    score: float  # the mean over its folds


def tune(run: Run, progress: RunProgress) -> dict[str, Any] | list[Child]:
    from recommender.experiments.search import propose, space_of  # Optuna is slow to import

    options, fixed = TuningOptions.model_validate(run.spec["options"]), run.spec["params"][run.model]
    parts = list(run.children.order_by("pk").values_list("spec", "result"))
    data = parts[0][0]["data"] if parts else _share_data(run, options, progress)
    started, trials = len(parts) // options.folds, _finished(parts)
    if parts and not any(trial.number == 1 for trial in trials):
        raise Refusal(next(result["refused"] for _, result in parts if "refused" in result))

    goal, sign = protocol_of(run.model).goal(options)
    bests = accumulate((sign * trial.score for trial in trials), max)
    if trials:
        progress.curves[f"best {goal}"] = [
            [t.number, sign * best] for t, best in zip(trials, bests, strict=True)
        ]
    began, now = (run.started or timezone.now()).timestamp(), timezone.now().timestamp()
    deadline = began + 60 * options.minutes if options.minutes else None
    if started >= options.most_trials or (parts and deadline and now > deadline):
        return _result(run, trials, goal, sign)
    if options.minutes:
        progress.step(max(progress.done, (now - began) / (60 * options.minutes)))

    proposals: list[dict[str, Any]] = [] if parts else [{}]
    count = min(options.at_once, options.most_trials - started) - len(proposals)
    gains = [(full_params(run.model, trial.params).model_dump(), sign * trial.score) for trial in trials]
    proposals += propose(space_of(run.model, fixed), gains, count, options.seed + started)
    shared = {"data": data, "options": run.spec["options"]}
    return [
        Child(
            "tune-fold",
            run.model,
            # The first is scored however little time there is, so that there is always a result.
            {
                **shared,
                "trial": n,
                "fold": fold,
                "params": fixed | params,
                "deadline": deadline if n > 1 else None,
            },
            entry_of(run.model).queue,
        )
        for n, params in enumerate(proposals, started + 1)
        for fold in range(options.folds)
    ]


def _share_data(run: Run, options: TuningOptions, progress: RunProgress) -> str:
    protocol = protocol_of(run.model)
    snapshot = protocol.snapshot(run, progress)
    progress.fact("parts", options.most_trials * options.folds)
    return share(run, protocol.development_data(run, snapshot, options, progress.part(0, 0.02)))


def _finished(parts: list[tuple[dict[str, Any], dict[str, Any]]]) -> list[Trial]:
    """A trial counts only if every one of its folds has a score."""
    trials = []
    for number, its in groupby(parts, key=lambda part: part[0]["trial"]):
        specs, results = zip(*its, strict=True)
        if all("score" in result for result in results):
            trials.append(Trial(number, specs[0]["params"], mean(result["score"] for result in results)))
    return trials


def _result(run: Run, trials: list[Trial], goal: str, sign: int) -> dict[str, Any]:
    ranked = sorted(trials, key=lambda trial: -sign * trial.score)
    best, first = ranked[0], trials[0]
    tried = f"{len(trials)} trial{'s' * (len(trials) > 1)}"
    summary = (
        f"In {tried}, nothing beat the {starting_point(run)} of {run.model}, "
        f"whose {goal} is {best.score:.4f}."
        if best is first
        else f"The best of {tried} takes the {goal} of {run.model} "
        f"from {first.score:.4f} to {best.score:.4f}."
    )
    return {
        "summary": summary,
        "goal": goal,
        "params": best.params,
        "score": best.score,
        "default_score": first.score,
        "trials": [asdict(trial) for trial in ranked],
        "record": run.facts["record"],
    }


@may_refuse
def try_fold(run: Run, progress: Progress) -> dict[str, Any]:
    spec = run.spec
    if spec["deadline"] and timezone.now().timestamp() > spec["deadline"]:
        return {"skipped": True}
    score = protocol_of(run.model).score_fold
    model_class, params = entry_of(run.model).model_class(), full_params(run.model, spec["params"])
    options = TuningOptions.model_validate(spec["options"])
    return {"score": score(fetch(spec["data"]), spec["fold"], model_class, params, options, progress)}
