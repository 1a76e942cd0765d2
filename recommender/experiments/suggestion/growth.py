"""What more tagging would buy: each model is also trained on fewer of the tagged items."""

from typing import Any

from core.progress import Progress
from recommender.experiments.document import Line, Plot, Section, number, table
from recommender.experiments.parts import fetch
from recommender.families import entry_of
from recommender.learning.evaluation.suggesting import Holdout
from recommender.learning.model import NotEnoughData
from recommender.learning.suggesters.base import Corpus
from recommender.training import full_params
from runs.models import Run

KIND = "evaluate-growth"
# Each training has a quarter of the one before, so all of them add a third to the work.
FACTOR, STEPS, FEWEST_TAGGED = 4, 4, 20
DEPTH = 10

Curves = dict[str, list[dict[str, Any]]]  # by model: `tagged_items` and `recall_at_10`, rising


def try_fewer(run: Run, progress: Progress) -> dict[str, Any]:
    data = fetch(run.spec["data"])
    holdout = Holdout(Corpus.load(data), data["test_rows"], run.spec["seed"])
    model_class, params = entry_of(run.model).model_class(), full_params(run.model, run.spec["params"])
    tagged = len(holdout.tagged_rows())
    sizes = [size for step in range(STEPS, 0, -1) if (size := tagged // FACTOR**step) >= FEWEST_TAGGED]
    points = []
    for step, size in enumerate(sizes):
        part, training = progress.part(step / len(sizes), (step + 1) / len(sizes)), holdout.sample(size)
        try:
            model = model_class.train(training, params, part.part(0, 0.9))
        except NotEnoughData:
            continue
        recall = holdout.rank(model, training, 0, part.part(0.9, 1)).recall(DEPTH)
        points.append({"tagged_items": size, "recall_at_10": recall})
    return {"points": points}


def curves(parts: list[Run], holdout: Holdout, figures: dict[str, Any]) -> Curves:
    """Each ends in the report's own figure, which is for all the tagged items."""
    tagged = len(holdout.tagged_rows())
    return {
        part.model: [*points, {"tagged_items": tagged, "recall_at_10": whole["value"]}]
        for part in parts
        if (points := part.result["points"])
        for whole in [figures["models"][part.model]["p0"]["recall_at_10"]]
    }


def section(found: Curves, ranking: list[str]) -> Section:
    models = [model for model in ranking if model in found]
    recalls = {model: {one["tagged_items"]: one["recall_at_10"] for one in found[model]} for model in models}
    sizes = sorted({size for its in recalls.values() for size in its})
    rows = [[model, *(number(its.get(size)) for size in sizes)] for model, its in recalls.items()]
    (fewer, before), (tagged, now) = list(recalls[models[0]].items())[-2:]
    return Section(
        title="What more tagging would buy",
        text=f"For an item with no tags, the top ten of {models[0]} find {now:.0%} of its tags after "
        f"learning from {tagged:,} tagged items, and {before:.0%} after {fewer:,}. While a line still rises, "
        "tagging more helps. The test items are the same throughout.",
        tables=[
            table("Recall@10 at p = 0%, by tagged items", ["Model", *(f"{n:,}" for n in sizes)], rows, max)
        ],
        plots=[
            Plot(
                title="Recall@10 by the number of tagged items",
                x_label="Tagged items in training",
                y_label="Recall at p = 0%",
                series=[
                    Line(name=model, xs=list(its), ys=list(its.values())) for model, its in recalls.items()
                ],
            )
        ],
    )
