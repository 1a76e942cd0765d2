"""A tuning's run: rounds of trials, each fold of which is a part. The first trial is the defaults."""

from dataclasses import asdict, dataclass
from itertools import accumulate, groupby
from statistics import mean
from typing import Any

from django.utils import timezone

from recommender.models import Run
from recommender.reports import frozen
from recommender.reports.record import record_of
from recommender.runs.jobs import Child
from recommender.runs.recording import RunProgress
from recommender.training import entry_of, full_params, take_snapshot
from recommender.tuning.search import propose, space_of
from recommender.tuning.starting import TuningOptions
from recommender.tuning.trials import development_data, goal_of
from tagsite.errors import Refusal


@dataclass(frozen=True)
class Trial:
    number: int  # from 1
    params: dict[str, Any]
    score: float  # the mean over its folds


def tune(run: Run, progress: RunProgress) -> dict[str, Any] | list[Child]:
    options, fixed = TuningOptions.model_validate(run.spec["options"]), run.spec["params"][run.model]
    parts = list(run.children.order_by("pk").values_list("spec", "result"))
    data = parts[0][0]["data"] if parts else _freeze(run, options, progress)
    started, trials = len(parts) // options.folds, _finished(parts)
    if parts and not any(trial.number == 1 for trial in trials):
        raise Refusal(next(result["refused"] for _, result in parts if "refused" in result))

    goal, sign = goal_of(run.model, options)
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
            # The defaults are scored however little time there is, so that there is always a result.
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


def _freeze(run: Run, options: TuningOptions, progress: RunProgress) -> str:
    progress.step(0, "Reading the collection")
    snapshot = take_snapshot(run.collection, run.model)
    progress.fact("record", record_of(run, snapshot).model_dump())
    progress.fact("parts", options.most_trials * options.folds)
    return frozen.freeze(run, development_data(run, snapshot, options, progress.part(0, 0.02)))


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
    best, defaults = ranked[0], trials[0]
    tried = f"{len(trials)} trial{'s' * (len(trials) > 1)}"
    summary = (
        f"In {tried}, nothing beat the defaults of {run.model}, whose {goal} is {best.score:.4f}."
        if best is defaults
        else f"The best of {tried} takes the {goal} of {run.model} "
        f"from {defaults.score:.4f} to {best.score:.4f}."
    )
    return {
        "summary": summary,
        "goal": goal,
        "params": best.params,
        "score": best.score,
        "default_score": defaults.score,
        "trials": [asdict(trial) for trial in ranked],
        "record": run.facts["record"],
    }
