"""Testing suggesters. A report has a part for each model, or each model and share when test items train."""

from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from catalog.models import Collection
from catalog.names import fold
from core.progress import Progress
from recommender.experiments.options import (
    MOST_TEST_ITEMS,
    POPULAR,
    RANDOM,
    TEST_ITEMS,
    ExperimentOptions,
    ReportOptions,
    TuningOptions,
)
from recommender.experiments.parts import fetch, may_refuse, share
from recommender.experiments.protocol import Protocol, reserved_among
from recommender.experiments.suggestion import growth, layout
from recommender.experiments.suggestion.figures import EXAMPLES, examples, measure
from recommender.families import SUGGESTION, entry_of
from recommender.learning.evaluation.preprocessing import preprocess
from recommender.learning.evaluation.splits import at_most, deal_folds
from recommender.learning.evaluation.suggesting import PERCENTS, Holdout, Random, Ranking, is_testable
from recommender.learning.model import Arrays, NotEnoughData, Params, pack_json, unpack_json
from recommender.learning.suggesters.base import Corpus
from recommender.suggestions.snapshot import SuggestionSnapshot
from recommender.training import full_params
from runs.jobs import Child
from runs.models import Run

FEWEST_TEST_ITEMS = 5
DESCRIBED = ("autotags", "texts")  # blocks that preprocessing and the report itself read


def prepare(
    collection: Collection, snapshot: SuggestionSnapshot, options: ExperimentOptions
) -> tuple[Corpus, np.ndarray, np.ndarray]:
    """The items that preprocessing leaves, their primary keys, and a mask of the reserved ones."""
    corpus, rows = preprocess(snapshot.corpus, options, options.seed, fold)
    if len(snapshot.item_ids) and not len(rows):
        raise NotEnoughData(f"Preprocessing leaves none of the {len(snapshot.item_ids):,} items. Relax it.")
    return corpus, snapshot.item_ids[rows], reserved_among(collection, snapshot.item_ids[rows])


def plan(run: Run, snapshot: SuggestionSnapshot, options: ReportOptions, progress: Progress) -> list[Child]:
    corpus, item_ids, reserved = prepare(run.collection, snapshot, options)
    limit = options.test_items or (MOST_TEST_ITEMS if options.full else TEST_ITEMS)
    rng = np.random.default_rng(options.seed)
    test_rows = at_most(np.flatnonzero(reserved & is_testable(corpus.items)), limit, rng)
    if len(test_rows) < FEWEST_TEST_ITEMS:
        raise NotEnoughData(
            f"A report needs {FEWEST_TEST_ITEMS} test items and has {len(test_rows)}. They are about a fifth "
            "of the items that have two or more tags, so tag or import more items."
        )
    shown = rng.permutation(len(test_rows))[:EXAMPLES].tolist()
    items = run.collection.items.in_bulk(item_ids[test_rows[shown]].tolist())
    titles = [(n, str(items.get(item_ids[test_rows[n]], "A deleted item"))) for n in shown]
    data = share(run, corpus.save() | {"test_rows": test_rows, "titles": pack_json(titles)})

    shared = {"data": data, "seed": options.seed, "train_on_kept": options.train_on_kept}
    parts = [
        Child(
            "evaluate-suggester",
            model,
            {**shared, "percents": percents, "params": run.spec["params"].get(model)},
            "default" if model == RANDOM else entry_of(model).queue,
        )
        for model in dict.fromkeys([*run.spec["models"], POPULAR, RANDOM])
        for percents in options.trainings(PERCENTS)
    ]
    return parts + [
        Child(growth.KIND, model, {**shared, "params": run.spec["params"][model]}, entry_of(model).queue)
        for model in run.spec["models"]
        if not options.train_on_kept  # whose figures the smaller trainings could not be set beside
    ]


@may_refuse
def try_suggester(run: Run, progress: Progress) -> dict[str, Any]:
    spec = run.spec
    data = fetch(spec["data"])
    holdout = Holdout(Corpus.load(data), data["test_rows"], spec["seed"])
    training = holdout.training_corpus(spec["percents"][0] if spec["train_on_kept"] else None)
    model_class = Random if run.model == RANDOM else entry_of(run.model).model_class()
    params = Params(seed=spec["seed"]) if run.model == RANDOM else full_params(run.model, spec["params"])
    started = perf_counter()
    model = model_class.train(training, params, progress.part(0, 0.9))
    trained = perf_counter()
    state: Arrays = {}
    for percent in spec["percents"]:
        ranking = holdout.rank(model, training, percent, progress.part(0.9, 1))
        state |= {f"columns{percent}": ranking.columns, f"scores{percent}": ranking.scores}
    seconds = {"train": trained - started, "predict": (perf_counter() - trained) / len(spec["percents"])}
    return {"file": share(run, state), "seconds": seconds}


def conclude(all_parts: list[Run], options: ReportOptions) -> dict[str, Any]:
    parts = [part for part in all_parts if part.kind != growth.KIND]
    data = fetch(parts[0].spec["data"])
    holdout = Holdout(Corpus.load(data), data["test_rows"], options.seed)
    withheld = {percent: holdout.questions(percent)[1] for percent in PERCENTS}
    rankings: dict[str, dict[int, Ranking]] = {part.model: {} for part in parts}
    for part in parts:
        state = fetch(part.result["file"])
        for p in part.spec["percents"]:
            rankings[part.model][p] = Ranking(state[f"columns{p}"], state[f"scores{p}"], withheld[p])
    seconds = {
        model: {
            step: float(np.mean([part.result["seconds"][step] for part in parts if part.model == model]))
            for step in ("train", "predict")
        }
        for model in rankings
    }
    figures = measure(holdout, rankings)
    shown = examples(holdout, rankings, figures["ranking"], unpack_json(data["titles"]))
    sections = layout.sections(figures, seconds, shown, options)
    figures["growth"] = growth.curves([part for part in all_parts if part not in parts], holdout, figures)
    if figures["growth"]:
        sections.insert(1, growth.section(figures["growth"], figures["ranking"]))
    return {
        "title": "Tag suggestion",
        "summary": layout.summary(figures),
        "notices": layout.notices(holdout),
        "figures": figures,
        "seconds": seconds,
        "sections": sections,
    }


def development_data(
    run: Run, snapshot: SuggestionSnapshot, options: TuningOptions, progress: Progress
) -> Arrays:
    corpus, _, reserved = prepare(run.collection, snapshot, options)
    items = corpus.items.take(np.flatnonzero(~reserved))
    if (testable := int(is_testable(items).sum())) < options.folds:
        raise NotEnoughData(
            f"{options.folds} folds need as many development items with two or more tags, "
            f"and there are {testable}. Tag or import more items."
        )
    return replace(corpus, items=items).save()


def recall_on_fold(
    data: Arrays, fold: int, model_class: Any, params: Params, options: TuningOptions, progress: Progress
) -> float:
    corpus, rng = Corpus.load(data), np.random.default_rng(options.seed)
    testable = is_testable(corpus.items)
    folds = deal_folds(np.arange(len(testable)), testable, options.folds, rng)
    holdout = Holdout(
        corpus, at_most(np.flatnonzero(testable & (folds == fold)), TEST_ITEMS, rng), options.seed
    )
    percents, depths = (PERCENTS[:1], [3]) if options.thesis_goal else (PERCENTS, [3, 10])
    recalls = []
    for group in options.trainings(percents):
        training = holdout.training_corpus(group[0] if options.train_on_kept else None)
        model = model_class.train(training, params, progress.part(0, 0.9))
        rankings = [holdout.rank(model, training, percent, progress.part(0.9, 1)) for percent in group]
        recalls += [ranking.recall(depth) for ranking in rankings for depth in depths]
    return float(np.mean(recalls))


def goal(options: TuningOptions) -> tuple[str, int]:
    return ("recall@3 at p = 50%" if options.thesis_goal else "mean recall"), 1


PROTOCOL = Protocol(SUGGESTION, [POPULAR], plan, conclude, development_data, recall_on_fold, goal, DESCRIBED)
