"""A relevance report's words, tables and charts."""

from typing import Any

from core.charts import SIMULATED
from recommender.experiments.document import (
    Line,
    Plot,
    Section,
    ideal_line,
    number,
    p_value,
    reliability_line,
    table,
)
from recommender.experiments.relevance.figures import GIVEN_RATER
from recommender.learning.evaluation.rating import BY_ANSWER, BY_ITEM, BY_PAIR
from survey.models import SCALE

Figures = dict[str, Any]
GROUPS = {
    "subjective": "Subjective tags",
    "objective": "Objective tags",
    "reserved": "Items that tuning never sees",
}


def summary(figures: Figures, simulated: bool) -> str:
    best, *others = (model for model in figures["ranking"] if not model.endswith(GIVEN_RATER))
    mae, constant = (
        figures["models"][best]["by_answer"]["mae"]["value"],
        figures["best_constant"]["mae"]["value"],
    )
    words = [
        f"Use {best}: its rating misses an answer by {mae:.2f} points on average, "
        f"where the best constant misses by {constant:.2f}."
        if mae < constant
        else f"No model beats a constant, which misses an answer by {constant:.2f} points on average; "
        f"{best} comes closest, at {mae:.2f}."
    ]
    if others:
        lead = next(test for test in figures["tests"] if (test["better"], test["worse"]) == (best, others[0]))
        words.append(
            f"Its lead over {others[0]} is {'clear' if lead['significant'] else 'too small to be sure of'}."
        )
    if leaking := [check["model"] for check in figures["leak_check"] if check["leaks"]]:
        words.insert(0, f"Do not trust this report: the leak check failed for {' and '.join(leaking)}.")
    return " ".join([*words, *["This rests on simulated answers."] * simulated])


def notices(answers: int, simulated: int, absent: list[str]) -> list[str]:
    found = []
    if simulated:
        share = "All" if simulated == answers else f"{simulated:,}"
        found.append(f"{share} of the {answers:,} answers are simulated: a program made them up.")
    if absent:
        found.append(f"The collection has no {' and no '.join(absent)}, so the models did without them.")
    return found


def sections(figures: Figures, seconds: dict[str, Any], simulated: bool) -> list[Section]:
    models = {model: figures["models"][model] for model in figures["ranking"]}
    found = [
        _errors(figures, models),
        _tests(figures),
        _groups(figures, models),
        _against_actual(models),
        _splits(models),
        _ablations(figures),
        _leak_check(figures),
        _times(models, seconds),
    ]
    shown = [section for section in found if section]
    if simulated:
        for plot in (plot for section in shown for plot in section.plots):
            plot.x_label += SIMULATED
    return shown


def _errors(figures: Figures, models: Figures) -> Section:
    errors = {model: its["by_answer"] for model, its in models.items()}
    rows = [
        [model, number(its["mae"]), number(its["rmse"])]
        for model, its in [*errors.items(), ("best constant", figures["best_constant"])]
    ]
    maes = [its["mae"] for its in errors.values()]
    bars = Line(
        name="MAE",
        xs=[model.replace(GIVEN_RATER, "+") for model in errors],
        ys=[mae["value"] for mae in maes],
        errors=[mae["high"] - mae["value"] for mae in maes],
    )
    personal = any(model.endswith(GIVEN_RATER) for model in errors)
    return Section(
        title="Error",
        text=f"The {figures['answers']:,} answers with a score were split into {figures['folds']} folds, and "
        "each fold was predicted from the others. Errors are in points of the 1–5 scale: MAE is that "
        "of the rating, and RMSE that of the expected answer.",
        tables=[
            table("Error in folds by answer, with 99% intervals", ["Model", "MAE", "RMSE"], rows, best=min)
        ],
        plots=[
            Plot(
                title="Mean absolute error",
                x_label="Model (+ is given the rater)" if personal else "Model",
                y_label="MAE, with 99% intervals",
                series=[bars],
                bars=True,
            )
        ],
    )


def _tests(figures: Figures) -> Section | None:
    rows = [
        [f"{test['better']} over {test['worse']}", number(test), p_value(test["p"])]
        for test in figures["tests"]
    ]
    if not rows:
        return None
    return Section(
        title="Paired tests",
        text="Paired t-tests over the folds." + _correction(len(rows)),
        tables=[table("Leads in MAE, with 99% intervals", ["Models", "Lead", "p-value"], rows)],
    )


def _correction(tests: int) -> str:
    words = f" P-values have Bonferroni’s correction for {tests} tests, and the intervals have none."
    return words if tests > 1 else ""


def _groups(figures: Figures, models: Figures) -> Section:
    groups = [name for name in GROUPS if name in figures["groups"]]
    header = ["Model", *(f"{GROUPS[name]} ({figures['groups'][name]:,} answers)" for name in groups)]
    rows = [[model, *(number(its["mae_by_group"][name]) for name in groups)] for model, its in models.items()]
    labelled = "subjective" in groups or "objective" in groups
    return Section(
        title="Error by group",
        text="" if labelled else "Too few of the answers are about tags labelled subjective or objective.",
        tables=[table("MAE by group, with 99% intervals over answers", header, rows, best=min)]
        if groups
        else [],
    )


def _against_actual(models: Figures) -> Section:
    ideal = ideal_line(min(SCALE), max(SCALE))
    by_guess = [reliability_line(_short(model), its["reliability"]) for model, its in models.items()]
    by_answer = [
        Line(name=_short(model), xs=[one["answer"] for one in points], ys=[one["expected"] for one in points])
        for model, its in models.items()
        for points in [its["expected_by_answer"]]
    ]
    return Section(
        title="Predicted against actual",
        text="The prediction is the expected answer. A model on the ideal line in the first chart means "
        "what it says; the steeper it is in the second, the better it tells answers apart.",
        plots=[
            Plot(
                title="Answers, by prediction",
                x_label="Prediction",
                y_label="Mean answer",
                series=[*by_guess, ideal],
            ),
            Plot(
                title="Predictions, by answer",
                x_label="Answer",
                y_label="Mean prediction",
                series=[*by_answer, ideal],
            ),
        ],
    )


def _short(model: str) -> str:
    return model.replace(GIVEN_RATER, " + rater")


def _splits(models: Figures) -> Section | None:
    splits = [
        split for split in (BY_ANSWER, BY_PAIR, BY_ITEM) if f"by_{split}" in next(iter(models.values()))
    ]
    if len(splits) == 1:
        return None
    columns = [(split, error) for error in ("mae", "rmse") for split in splits]
    header = ["Model", *(f"{error.upper()}: By {split}" for split, error in columns)]
    rows = [
        [model, *(number(its[f"by_{s}"][error]) for s, error in columns)] for model, its in models.items()
    ]
    return Section(
        title="Pairs and items that nobody rated",
        text="In folds by answer, other raters’ answers to a test pair may be in training. Folds by pair "
        "keep all of them out, and folds by item all the answers about the item.",
        tables=[table("Error by kind of fold, with 99% intervals", header, rows, best=min)],
    )


def _ablations(figures: Figures) -> Section | None:
    rows = [
        [f"{one['model']} without {one['without']}", number(one["mae"]), number(worth), p_value(worth["p"])]
        for one in figures["ablations"]
        for worth in [one["worth"]]
    ]
    if not rows:
        return None
    return Section(
        title="What each group of features is worth",
        text="The rise in MAE when a model trains without the group, in the same folds by answer. Groups "
        "overlap, so one that the others can stand in for shows little worth." + _correction(len(rows)),
        tables=[table("Worth of features, with 99% intervals", ["Model", "MAE", "Rise", "p-value"], rows)],
    )


def _leak_check(figures: Figures) -> Section | None:
    rows = [
        [one["model"], number(above["mae"]), number(above["rmse"]), "leaks" if one["leaks"] else "no leak"]
        for one in figures["leak_check"]
        for above in [one["above_constant"]]
    ]
    if not rows:
        return None
    return Section(
        title="Leak check",
        text="With the scores shuffled among the answers there is nothing to learn. A model whose error is "
        "then significantly below the best constant’s has seen its test answers.",
        tables=[
            table(
                "Error above the best constant's, on shuffled answers",
                ["Model", "MAE", "RMSE", "Verdict"],
                rows,
            )
        ],
    )


def _times(models: Figures, seconds: dict[str, Any]) -> Section:
    rows = [
        [model, number(seconds[model]["train"], 2), number(seconds[model]["predict"], 2)]
        for model in models
        if model in seconds
    ]
    return Section(
        title="Time",
        text=f"The features, which all folds share, took {seconds['features']['compute']:.1f} s more.",
        tables=[table("Median time for one fold", ["Model", "Seconds to train", "Seconds to predict"], rows)],
    )
