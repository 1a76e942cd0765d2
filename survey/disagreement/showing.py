"""The report in words, for the page and the terminal alike, and as the paper's figures 1a, 1b and 2."""

from core.charts import SIMULATED, Chart, Series
from survey.disagreement.shapes import Disagreement, Spread

DEVIATION = "Standard deviation (start of bin)"


def with_interval(spread: Disagreement | Spread) -> str:
    if spread.mean_sd is None:
        return "too few answers"
    return f"{spread.mean_sd:.3f}" + ("" if spread.mean_sd_ci99 is None else f" ± {spread.mean_sd_ci99:.3f}")


def headlines(report: Disagreement) -> list[tuple[str, str, str]]:
    """Each is a name, a figure and a note."""
    lines = [
        ("Answers", f"{report.answers:,}", f"{report.not_sure:,} “not sure”"),
        ("Raters", f"{report.raters:,}", ""),
        ("Item-tag pairs", f"{report.pairs:,}", f"{report.multi_rated_pairs:,} with more than one score"),
    ]
    if report.mean_sd is None:
        return lines
    interval = "" if report.mean_sd_ci99 is None else "99% interval"
    return [
        *lines,
        ("Mean standard deviation", with_interval(report), interval),
        ("Krippendorff’s ordinal alpha", *_alpha(report)),
        ("Same score", f"{report.exact_agreement:.1%}", f"{report.agreement_within_one:.1%} within a point"),
        ("MAE floor, mean", f"{report.mae_floor_mean:.3f}", "around each pair’s mean"),
        ("MAE floor, median", f"{report.mae_floor_median:.3f}", "the least for one guess a pair"),
    ]


def _alpha(report: Disagreement) -> tuple[str, str]:
    if report.alpha_ordinal is None:
        return "none", "all scores are the same"
    if report.alpha_ordinal_low99 is None:
        return f"{report.alpha_ordinal:.3f}", "too little to go on for an interval"
    low, high = report.alpha_ordinal_low99, report.alpha_ordinal_high99
    return f"{report.alpha_ordinal:.3f}", f"99% interval {low:.3f} to {high:.3f}"


def kind_verdict(report: Disagreement) -> str:
    test = report.kind_test
    if test is None:
        return "There are too few answers on tags of each kind to compare the two."
    figures = f"Welch’s t = {test.t:.2f}, p " + ("< 0.001" if test.p < 0.001 else f"= {test.p:.3f}")
    if test.p >= 0.01:
        return f"No difference between the kinds shows at the 1% level ({figures})."
    return f"Raters disagree more on {'subjective' if test.t > 0 else 'objective'} tags ({figures})."


def simulated_notice(report: Disagreement) -> str:
    if not report.simulated_answers:
        return ""
    share = "All" if report.simulated_answers == report.answers else f"{report.simulated_answers:,}"
    return f"{share} of these answers are simulated: a program made them up."


def charts(report: Disagreement) -> dict[str, Chart]:
    note = SIMULATED if report.simulated_answers else ""
    sizes, deviations = report.scores_histogram, report.sd_histogram
    found = {
        "sizes": (
            "Raters per pair",
            "Raters who scored the pair",
            "Pairs",
            [Series("Pairs", sizes.bins, sizes.pairs)],
        ),
        "deviations": (
            "Standard deviation of a pair",
            DEVIATION,
            "Pairs",
            [Series("Pairs", deviations.bins, deviations.pairs)],
        ),
    }
    kinds = [
        Series(
            kind.capitalize(), one.sd_histogram.bins, [100 * n / one.pairs for n in one.sd_histogram.pairs]
        )
        for kind, one in report.by_kind.items()
        if one.mean_sd is not None
    ]
    if len(kinds) > 1:  # one alone would have no legend to say which it is
        found["kinds"] = ("Subjective and objective tags", DEVIATION, "% of the kind’s pairs", kinds)
    return {
        name: Chart(title, x_label + note, y_label, series, bars=True)
        for name, (title, x_label, y_label, series) in found.items()
    }
