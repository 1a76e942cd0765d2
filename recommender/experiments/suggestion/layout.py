"""A suggestion report's words, tables and charts."""

from typing import Any

from recommender.experiments.document import (
    Example,
    Line,
    Plot,
    Section,
    Table,
    ideal_line,
    number,
    p_value,
    reliability_line,
    table,
)
from recommender.experiments.options import RANDOM, ReportOptions
from recommender.experiments.suggestion.figures import THRESHOLDS
from recommender.learning.evaluation.suggesting import DEPTH, PERCENTS, Holdout

Figures = dict[str, Any]
SHARES = {f"p{percent}": f"p = {percent}%" for percent in PERCENTS}
FEW_TEST_ITEMS = 100


def summary(figures: Figures) -> str:
    best, second, *_ = figures["ranking"]
    half, cold = (figures["models"][best][share]["recall_at_10"]["value"] for share in ("p50", "p0"))
    lead = figures["lead_over"][second]["overall"]
    verdict = "is clear" if lead["significant"] and lead["value"] > 0 else "is too small to be sure of"
    return (
        f"Use {best}: its top ten find {half:.0%} of the missing tags when an item has half its tags, "
        f"and {cold:.0%} when it has none. Its lead over {second} {verdict}."
    )


def notices(holdout: Holdout) -> list[str]:
    items, found = holdout.corpus.items, []
    present = {"autotags": items["autotags"].nnz, "titles or descriptions": any(items["texts"])}
    if absent := [kind for kind, there in present.items() if not there]:
        found.append(f"The items have no {' and no '.join(absent)}, so the models did without them.")
    if len(holdout.test_rows) < FEW_TEST_ITEMS:
        found.append(f"There are only {len(holdout.test_rows)} test items, so the figures are rough.")
    return found


def sections(
    figures: Figures, seconds: dict[str, Any], examples: list[Example], options: ReportOptions
) -> list[Section]:
    models = {model: figures["models"][model] for model in figures["ranking"]}
    text = "Test items drawn at random, at p = 50%. A tick marks a suggestion that is a withheld tag."
    return [
        _recall(figures, models, options),
        _tests(figures),
        _quality(figures, models),
        _calibration(models),
        Section(title="Examples", text=text, examples=examples),
        _times(figures, seconds),
    ]


def _recall(figures: Figures, models: Figures, options: ReportOptions) -> Section:
    training = (
        "Test items took part in training with their kept tags, as in the thesis."
        if options.train_on_kept
        else "No model saw a test item in training."
    )
    recalls = {"recall_at_3": "Recall@3", "recall_at_10": "Recall@10"}
    return Section(
        title="Recall",
        text=f"Of {figures['items']:,} items with {figures['tags']:,} tags and {figures['autotags']:,} "
        f"autotags, {figures['test_items']:,} were tested. Each kept a share p of its tags, and "
        f"recall@M is the share of the withheld tags that the top M suggestions found. {training}",
        tables=[_by_share("Recall, with 99% bootstrap intervals", models, recalls)],
        plots=[*(_curves(models, share) for share in SHARES), _by_known_tags(models)],
    )


def _by_share(title: str, models: Figures, names: dict[str, str]) -> Table:
    columns = [(share, key) for share in SHARES for key in names]
    rows = [
        [model, *(number(its[share][key], symmetric=False) for share, key in columns)]
        for model, its in models.items()
    ]
    return table(title, ["Model", *(f"{SHARES[share]}: {names[key]}" for share, key in columns)], rows, max)


def _curves(models: Figures, share: str) -> Plot:
    depths = list(range(1, DEPTH + 1))
    lines = [Line(name=model, xs=depths, ys=its[share]["recall_curve"]) for model, its in models.items()]
    return Plot(
        title=f"Recall@M at {SHARES[share]}",
        x_label="M, the number of suggestions",
        y_label="Recall",
        series=lines,
    )


def _by_known_tags(models: Figures) -> Plot:
    lines = [
        Line(name=model, xs=list(PERCENTS), ys=[its[share]["recall_at_10"]["value"] for share in SHARES])
        for model, its in models.items()
    ]
    return Plot(
        title="Recall@10 by p", x_label="p, the percentage of tags kept", y_label="Recall", series=lines
    )


def _tests(figures: Figures) -> Section:
    best, *others = figures["ranking"]
    columns = {"overall": "Mean", **SHARES}
    header = [
        "Over",
        *(name for label in columns.values() for name in (f"{label}: Lead", f"{label}: p-value")),
    ]
    rows = [
        [other, *(cell for key in columns for cell in (number(lead[key]), p_value(lead[key]["p"])))]
        for other in others
        for lead in [figures["lead_over"][other]]
    ]
    return Section(
        title="Paired tests",
        text="Models are ranked by their mean recall@10 over the three shares. These are paired t-tests "
        f"over the test items, with p-values corrected for {figures['comparisons']} tests after Bonferroni.",
        tables=[table(f"The lead of {best} in recall@10, with 99% intervals", header, rows)],
    )


def _quality(figures: Figures, models: Figures) -> Section:
    precisions = {"precision_at_3": "P@3", "precision_at_10": "P@10", "ndcg_at_10": "NDCG@10"}
    return Section(
        title="Precision, order and rare tags",
        text=f"The {figures['rare_tags']:,} rare tags are those outside the most used fifth. Their recall "
        "counts them alone, and their coverage is the share of them that reach any item's top ten.",
        tables=[
            _by_share("Precision (P) and NDCG, with 99% bootstrap intervals", models, precisions),
            _by_share("Rare tags", models, {"rare_recall": "Recall@10", "rare_coverage": "Coverage"}),
        ],
    )


def _calibration(models: Figures) -> Section:
    models = {model: its for model, its in models.items() if model != RANDOM}
    best, shares = next(iter(models.items()))
    errors = [
        [model, *(number(its[s]["calibration_error"]) for s in SHARES)] for model, its in models.items()
    ]
    header = ["Threshold", *(f"{label}: {what}" for label in SHARES.values() for what in ("Offered", "Hits"))]
    thresholds = [
        [
            str(threshold),
            *(c for one in at for c in (number(one["suggestions"], 1), number(one["precision"], 2))),
        ]
        for threshold, *at in zip(THRESHOLDS, *(shares[s]["thresholds"] for s in SHARES), strict=True)
    ]
    lines = {
        f"Calibration of {best}": [reliability_line(SHARES[s], shares[s]["reliability"]) for s in SHARES],
        "Calibration at p = 50%": [
            reliability_line(m, its["p50"]["reliability"]) for m, its in models.items()
        ],
    }
    return Section(
        title="Calibration",
        text="Among top-ten suggestions, a calibrated score of 0.3 is a hit three times in ten. The error "
        "is the mean gap between score and share of hits. A good tag that nobody applied counts as a "
        "miss.",
        tables=[
            table("Calibration error", ["Model", *SHARES.values()], errors, best=min),
            table(f"Thresholds for {best}: tags offered, and the share that hit", header, thresholds),
        ],
        plots=[
            Plot(title=title, x_label="Score", y_label="Share of hits", series=[*series, ideal_line(0, 1)])
            for title, series in lines.items()
        ],
    )


def _times(figures: Figures, seconds: dict[str, Any]) -> Section:
    rows = [
        [
            model,
            number(its["train"], 2),
            number(its["predict"], 2),
            number(figures["test_items"] / its["predict"], 0),
        ]
        for model in figures["ranking"][:-1]
        for its in [seconds[model]]
    ]
    header = ["Model", "Seconds to train", "Seconds to predict", "Items a second"]
    return Section(title="Time", tables=[table("Time, on whichever worker ran the model", header, rows)])
