"""One fold of one trial, for either family of models. Reserved items take no part."""

from dataclasses import replace
from typing import Any

import numpy as np
from django.utils import timezone

from recommender.learning.evaluation.rating import BY_ANSWER, Folds, guess
from recommender.learning.evaluation.splits import at_most, deal_folds
from recommender.learning.evaluation.suggesting import PERCENTS, Exam, is_testable, pack_corpus, unpack_corpus
from recommender.learning.model import NotEnoughData, Params, State
from recommender.learning.packing import nest, unnest
from recommender.learning.progress import Progress
from recommender.learning.relevance.base import Features
from recommender.models import Run
from recommender.reports import frozen
from recommender.reports.job import may_refuse
from recommender.reports.options import SUGGESTION, TEST_ITEMS, family_of
from recommender.reports.relevance.job import answers_in
from recommender.reports.reserved import reserved_among
from recommender.reports.suggestion.job import prepare
from recommender.training import entry_of, full_params
from recommender.tuning.starting import TuningOptions


def development_data(run: Run, snapshot: Any, options: TuningOptions, progress: Progress) -> State:
    if family_of(run.model) == SUGGESTION:
        corpus, _, reserved = prepare(run.collection, snapshot, options)
        items = corpus.items.take(np.flatnonzero(~reserved))
        if (testable := int(is_testable(items).sum())) < options.folds:
            raise NotEnoughData(
                f"{options.folds} folds need as many development items with two or more tags, "
                f"and there are {testable}. Tag or import more items."
            )
        return pack_corpus(replace(corpus, items=items))
    answers = snapshot.answers.take(
        ~reserved_among(run.collection, snapshot.item_ids)[snapshot.answers.items]
    )
    Folds.deal(answers, BY_ANSWER, options.folds, options.seed)  # refuses before the slow features
    features = snapshot.features([full_params(run.model, run.spec["params"][run.model])], progress)
    return nest("answers", vars(answers)) | nest("features", features.save())


def goal_of(model: str, options: TuningOptions) -> tuple[str, int]:
    """In words, and 1 if more is better or -1 if less is."""
    if family_of(model) != SUGGESTION:
        return "MAE", -1
    return ("recall@3 at p = 50%" if options.thesis_goal else "mean recall"), 1


@may_refuse
def try_fold(run: Run, progress: Progress) -> dict[str, Any]:
    spec = run.spec
    if spec["deadline"] and timezone.now().timestamp() > spec["deadline"]:
        return {"skipped": True}
    score = _recall if family_of(run.model) == SUGGESTION else _mae
    model_class, params = entry_of(run.model).model_class(), full_params(run.model, spec["params"])
    options = TuningOptions.model_validate(spec["options"])
    return {"score": score(frozen.thaw(spec["data"]), spec["fold"], model_class, params, options, progress)}


def _recall(
    data: State, fold: int, model_class: Any, params: Params, options: TuningOptions, progress: Progress
) -> float:
    corpus, rng = unpack_corpus(data), np.random.default_rng(options.seed)
    testable = is_testable(corpus.items)
    folds = deal_folds(np.arange(len(testable)), testable, options.folds, rng)
    exam = Exam(corpus, at_most(np.flatnonzero(testable & (folds == fold)), TEST_ITEMS, rng), options.seed)
    percents, depths = (PERCENTS[:1], [3]) if options.thesis_goal else (PERCENTS, [3, 10])
    recalls = []
    for group in options.trainings(percents):
        lessons = exam.lessons(group[0] if options.train_on_kept else None)
        model = model_class.train(lessons, params, progress.part(0, 0.9))
        rankings = [exam.rank(model, lessons, percent, progress.part(0.9, 1)) for percent in group]
        recalls += [ranking.recall(depth) for ranking in rankings for depth in depths]
    return float(np.mean(recalls))


def _mae(
    data: State, fold: int, model_class: Any, params: Params, options: TuningOptions, progress: Progress
) -> float:
    folds = Folds.deal(answers_in(data), BY_ANSWER, options.folds, options.seed)
    model = model_class.train(Features.load(unnest("features", data)), folds.training(fold), params, progress)
    asked = folds.test(fold)
    return float(np.abs(guess(model, asked)["rating"] - asked.scores).mean())
