"""A suggestion report has one part for each model, or for each model and share when test items train."""

from time import perf_counter
from typing import Any

import numpy as np

from catalog.models import Collection
from catalog.names import fold
from recommender.learning.evaluation.metrics import Ranking
from recommender.learning.evaluation.preprocessing import preprocess
from recommender.learning.evaluation.splits import at_most
from recommender.learning.evaluation.suggesting import (
    PERCENTS,
    Exam,
    Random,
    is_testable,
    pack_corpus,
    unpack_corpus,
)
from recommender.learning.model import NotEnoughData, Params, State
from recommender.learning.packing import pack_json, unpack_json
from recommender.learning.progress import Progress
from recommender.learning.suggesters.base import Corpus
from recommender.models import Run
from recommender.reports import frozen
from recommender.reports.job import may_refuse
from recommender.reports.options import MOST_TEST_ITEMS, POPULAR, RANDOM, TEST_ITEMS, Options, ReportOptions
from recommender.reports.reserved import reserved_among
from recommender.reports.suggestion import layout
from recommender.reports.suggestion.figures import EXAMPLES, examples, measure
from recommender.runs.jobs import Child
from recommender.suggestions.snapshot import SuggestionSnapshot
from recommender.training import entry_of, full_params

FEWEST_TEST_ITEMS = 5


def prepare(
    collection: Collection, snapshot: SuggestionSnapshot, options: Options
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
    data = frozen.freeze(run, pack_corpus(corpus) | {"test_rows": test_rows, "titles": pack_json(titles)})

    shared = {"data": data, "seed": options.seed, "train_on_kept": options.train_on_kept}
    return [
        Child(
            "evaluate-suggester",
            model,
            {**shared, "percents": percents, "params": run.spec["params"].get(model)},
            "default" if model == RANDOM else entry_of(model).queue,
        )
        for model in dict.fromkeys([*run.spec["models"], POPULAR, RANDOM])
        for percents in options.trainings(PERCENTS)
    ]


@may_refuse
def try_suggester(run: Run, progress: Progress) -> dict[str, Any]:
    spec = run.spec
    exam = _exam(frozen.thaw(spec["data"]), spec["seed"])
    lessons = exam.lessons(spec["percents"][0] if spec["train_on_kept"] else None)
    model_class = Random if run.model == RANDOM else entry_of(run.model).model_class()
    params = Params(seed=spec["seed"]) if run.model == RANDOM else full_params(run.model, spec["params"])
    started = perf_counter()
    model = model_class.train(lessons, params, progress.part(0, 0.9))
    trained = perf_counter()
    state: State = {}
    for percent in spec["percents"]:
        ranking = exam.rank(model, lessons, percent, progress.part(0.9, 1))
        state |= {f"columns{percent}": ranking.columns, f"scores{percent}": ranking.scores}
    seconds = {"train": trained - started, "predict": (perf_counter() - trained) / len(spec["percents"])}
    return {"file": frozen.freeze(run, state), "seconds": seconds}


def conclude(parts: list[Run], options: ReportOptions) -> dict[str, Any]:
    data = frozen.thaw(parts[0].spec["data"])
    exam = _exam(data, options.seed)
    withheld = {percent: exam.questions(percent)[1] for percent in PERCENTS}
    rankings: dict[str, dict[int, Ranking]] = {part.model: {} for part in parts}
    for part in parts:
        state = frozen.thaw(part.result["file"])
        for p in part.spec["percents"]:
            rankings[part.model][p] = Ranking(state[f"columns{p}"], state[f"scores{p}"], withheld[p])
    seconds = {
        model: {
            step: float(np.mean([part.result["seconds"][step] for part in parts if part.model == model]))
            for step in ("train", "predict")
        }
        for model in rankings
    }
    figures = measure(exam, rankings)
    shown = examples(exam, rankings, figures["ranking"], unpack_json(data["titles"]))
    return {
        "title": "Tag suggestion",
        "summary": layout.summary(figures),
        "notices": layout.notices(exam),
        "figures": figures,
        "seconds": seconds,
        "sections": layout.sections(figures, seconds, shown, options),
    }


def _exam(data: State, seed: int) -> Exam:
    return Exam(unpack_corpus(data), data["test_rows"], seed)
