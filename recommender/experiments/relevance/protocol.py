"""Testing relevance models. A report has a part for each model, way of splitting and fold."""

from collections import defaultdict
from time import perf_counter
from typing import Any

import numpy as np

from core.progress import Progress
from recommender.experiments.options import ReportOptions, TuningOptions
from recommender.experiments.parts import fetch, may_refuse, share
from recommender.experiments.protocol import Protocol, reserved_among
from recommender.experiments.relevance import layout
from recommender.experiments.relevance.figures import GIVEN_RATER, Variant, measure
from recommender.families import RELEVANCE, entry_of
from recommender.learning.evaluation.rating import (
    BY_ANSWER,
    BY_ITEM,
    BY_PAIR,
    SHUFFLED,
    Folds,
    Guesses,
    guess,
)
from recommender.learning.model import Arrays, NotEnoughData, Params, nest, pack_json, unnest, unpack_json
from recommender.learning.relevance.evidence import Answers
from recommender.learning.relevance.features import Features
from recommender.relevance.snapshot import RelevanceSnapshot
from recommender.training import full_params
from runs.jobs import Child
from runs.models import Run


def plan(run: Run, snapshot: RelevanceSnapshot, options: ReportOptions, progress: Progress) -> list[Child]:
    answers = snapshot.answers
    splits, notices = _splits(answers, options)
    variants = []
    for model in run.spec["models"]:
        params = run.spec["params"][model]
        variants += [(Variant(model, split), params) for split in splits]
        ablations = entry_of(model).model_class().ablations if options.full else {}
        variants += [
            (Variant(model, BY_ANSWER, group), params | changes)
            for group, changes in ablations.items()
            if full_params(model, params | changes) != full_params(model, params)
        ]

    started = perf_counter()
    features = snapshot.features(
        [full_params(variant.model, params) for variant, params in variants], progress
    )
    about = {
        "seconds": perf_counter() - started,
        "kinds": snapshot.tag_kinds,
        "simulated": snapshot.simulated_answers > 0,
        "notices": [*layout.notices(len(answers), snapshot.simulated_answers, features.absent), *notices],
    }
    reserved = reserved_among(run.collection, snapshot.item_ids)
    shared = {
        "survey": share(
            run, nest("answers", vars(answers)) | {"reserved": reserved, "about": pack_json(about)}
        ),
        "features": share(run, features.save()),
        "seed": options.seed,
        "folds": options.folds,
    }
    return [
        Child(
            "evaluate-fold",
            variant.model,
            {**shared, "split": variant.split, "without": variant.without, "params": params, "fold": fold},
            entry_of(variant.model).queue,
        )
        for variant, params in variants
        if variant.without not in features.absent  # its worth would be noise alone
        for fold in range(options.folds)
    ]


def _splits(answers: Answers, options: ReportOptions) -> tuple[list[str], list[str]]:
    """Those that the answers allow, and why they do not allow the others."""
    splits, notices = [], []
    for split in [BY_ANSWER, *[BY_PAIR, BY_ITEM] * options.full, *[SHUFFLED] * options.shuffled]:
        try:
            Folds.deal(answers, split, options.folds, options.seed)
            splits.append(split)
        except NotEnoughData as error:
            if split == BY_ANSWER:
                raise
            notices.append(f"Left out: folds by {split}. {error}")
    return splits, notices


def answers_in(survey: Arrays) -> Answers:
    return Answers(**unnest("answers", survey))


@may_refuse
def try_fold(run: Run, progress: Progress) -> dict[str, Any]:
    spec = run.spec
    folds = Folds.deal(answers_in(fetch(spec["survey"])), spec["split"], spec["folds"], spec["seed"])
    features, asked = Features.load(fetch(spec["features"])), folds.test(spec["fold"])
    model_class, params = entry_of(run.model).model_class(), full_params(run.model, spec["params"])
    started = perf_counter()
    model = model_class.train(features, folds.training(spec["fold"]), params, progress)
    trained = perf_counter()
    state = nest("anyone", guess(model, asked))
    seconds = {"train": trained - started, "predict": perf_counter() - trained}
    if model.personalises:
        state |= nest("rater", guess(model, asked, given_rater=True))
    return {"file": share(run, state), "seconds": seconds}


def conclude(parts: list[Run], options: ReportOptions) -> dict[str, Any]:
    survey = fetch(parts[0].spec["survey"])
    about, answers = unpack_json(survey["about"]), answers_in(survey)
    by_fold, times = defaultdict(list), defaultdict(list)
    for part in parts:
        state, split, without = fetch(part.result["file"]), part.spec["split"], part.spec["without"]
        by_fold[Variant(part.model, split, without)].append(unnest("anyone", state))
        if (personal := unnest("rater", state)) and not without:
            by_fold[Variant(part.model + GIVEN_RATER, split)].append(personal)
        if split == BY_ANSWER and not without:
            times[part.model].append(part.result["seconds"])
    splits = {variant.split for variant in by_fold}
    folds = {split: Folds.deal(answers, split, options.folds, options.seed) for split in splits}
    guesses = {variant: Guesses(folds[variant.split], states) for variant, states in by_fold.items()}
    figures = measure(guesses, np.array(about["kinds"]), survey["reserved"])
    seconds = {
        model: {step: float(np.median([one[step] for one in its])) for step in its[0]}
        for model, its in times.items()
    }
    seconds["features"] = {"compute": about["seconds"]}
    return {
        "title": "Tag relevance",
        "summary": layout.summary(figures, about["simulated"]),
        "notices": about["notices"],
        "figures": figures,
        "seconds": seconds,
        "sections": layout.sections(figures, seconds, about["simulated"]),
    }


def development_data(
    run: Run, snapshot: RelevanceSnapshot, options: TuningOptions, progress: Progress
) -> Arrays:
    answers = snapshot.answers.take(
        ~reserved_among(run.collection, snapshot.item_ids)[snapshot.answers.items]
    )
    Folds.deal(answers, BY_ANSWER, options.folds, options.seed)  # refuses before the slow features
    features = snapshot.features([full_params(run.model, run.spec["params"][run.model])], progress)
    return nest("answers", vars(answers)) | nest("features", features.save())


def mae_on_fold(
    data: Arrays, fold: int, model_class: Any, params: Params, options: TuningOptions, progress: Progress
) -> float:
    folds = Folds.deal(answers_in(data), BY_ANSWER, options.folds, options.seed)
    model = model_class.train(Features.load(unnest("features", data)), folds.training(fold), params, progress)
    asked = folds.test(fold)
    return float(np.abs(guess(model, asked)["rating"] - asked.scores).mean())


PROTOCOL = Protocol(RELEVANCE, [], plan, conclude, development_data, mae_on_fold, lambda options: ("MAE", -1))
